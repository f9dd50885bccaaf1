"""Borderline calls, half-samples, early stopping and planned rows, on the same data sets."""
