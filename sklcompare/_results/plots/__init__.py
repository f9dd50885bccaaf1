"""Plots, in the manner of scikit-learn's Displays."""
