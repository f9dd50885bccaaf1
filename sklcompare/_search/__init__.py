"""Hyperparameter searches: testing the candidates of a finished one, and racing those of a new one.

A finished search becomes a leaderboard of `_cv`:

compare
    `compare_search` and `refit_simplest`.
results
    Reads ``cv_results_``, live or saved, as columns, scores, parameters and names.
candidates
    Chooses the metric, and the candidates that can be compared on it.
splitters
    Works out how the search split its data.
recording
    Joins the candidates and the splits in a record.
several
    Joins several searches, once they are shown to share their metric, splits and data.

A race runs its fits through `_cv.fitting`, and gives a winner:

racing
    The two search estimators. `docstrings` holds the text that they share.
race
    The rule that drops candidates, and `Race` and its plot, which tell what it did.
race_checks
    Refuses, or warns of, what would withhold a comparison's answer.
course
    What it keeps of its splits and its data, for a later test.
picking
    The pick of `refit_simplest`, and the score to expect of it.
"""
