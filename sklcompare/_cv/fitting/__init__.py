"""Runs the fits that it is given."""
