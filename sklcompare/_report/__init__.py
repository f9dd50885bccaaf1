"""The blocks of a report, the four formats that render them, and what plots share.

Nothing here knows a result. Each result's own wording turns it into blocks.
"""
