"""Hyperparameter searches: testing the candidates of a finished one, and racing those of a new one.

A finished search becomes a leaderboard of `_cv`, with no fit:

compare
    `compare_search` and `refit_simplest`, which also work out how the search split its data.
results
    Reads ``cv_results_``, live or saved, as columns, scores, parameters and names.
candidates
    Chooses the metric, and the candidates that can be compared on it.

A race runs its fits through `_cv.fitting`, and gives a winner but no test:

racing
    The two search estimators. `docstrings` holds the text that they share.
race
    The rule that drops candidates, and `Race` and its plot, which tell what it did.
race_checks
    Refuses, or warns of, what would withhold a comparison's answer.
"""
