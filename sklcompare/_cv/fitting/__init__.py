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
batches
    Finds the fits whose pipelines begin with equal steps, and deals them to the workers.
stages
    Fits such steps once for the fits of a batch.
snapshots
    Tells two steps equal, and copies their outputs exactly.
runner
    Runs such fits in parallel, and shows the progress.
cache
    Keeps finished fits on disk, for ``memory``.
code
    Tells the cache when the user's classes and functions have changed.
cluster
    Sends the fits to Dask, where that is joblib's backend.
"""
