"""The blocks of a report, the four formats that render them, and what plots share.

Nothing here knows a result. Each result's own wording turns it into blocks, and the methods in
`_results/result.py` hand those to a format. See docs/reports.md.

- `blocks.py`: the pieces of a report, in plain text.
- `text.py`, `markdown.py`, `html.py`, `latex.py`: the formats, each with a ``render``.
- `hints.py`: takes the advice on Python calls out of a page or a paper.
- `data.py`: JSON data, flat metrics and data frames.
- `display.py`, `figure.py`: the base of the Displays, and the figure that they draw on.
- `progress.py`: the progress bar of long work.
- `extras.py`: the late import of matplotlib and pandas.

The widths and limits of the layout are judgements of what reads well, unless a comment gives
another reason.
"""
