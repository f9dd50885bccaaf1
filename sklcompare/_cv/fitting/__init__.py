"""Fits and scores models on given splits, for a cross-validation or a racing search.

Nothing here chooses which fits to run, or tests their scores.

routing
    Decides which fit parameters reach each estimator, scorer and splitter.
fit
    Fits and scores one model on one split.
runner
    Runs batches of such fits in parallel, and shows the progress.
cache
    Keeps finished fits on disk, for ``memory``.
cluster
    Sends the fits to Dask, where that is joblib's backend.
"""
