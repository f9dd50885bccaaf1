"""Estimators in, a record of their cross-validation out."""
