"""Validation, labels, frames, scorers and text, which every front door reads its input with."""
