"""The F-score permutation test."""
