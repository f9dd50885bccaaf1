"""Scores and their variances, on folds and on held-out rows: closed forms and the bootstrap."""
