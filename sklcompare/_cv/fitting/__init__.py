"""Fits and scores models on given splits, for a cross-validation or a racing search.

Nothing here chooses which fits to run, or tests their scores.

routing
    Decides which fit parameters reach each estimator, scorer and splitter.
fit
    Fits and scores one model on one split.
segments
    Scores one fit in each segment.
outputs
    Keeps a classifier's probabilities and decision scores, and cuts them at a threshold.
seeding
    Fits a seeded clone, and keeps the members of a wrapper from sharing one seed.
runner
    Runs batches of such fits in parallel, and shows the progress.
cache
    Keeps finished fits on disk, for ``memory``.
code
    Tells the cache when the user's classes and functions have changed.
cluster
    Sends the fits to Dask, where that is joblib's backend.
"""
