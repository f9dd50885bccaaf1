"""Saved files: the archive, its layout, and the upgrades of older formats. It knows no result."""
