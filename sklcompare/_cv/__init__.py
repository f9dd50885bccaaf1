"""Models compared by cross-validation: from estimators or fold scores to a result.

A run passes through the modules in this order.

comparator, scores
    The public entry points, for estimators and for fold scores that already exist.
    `score_table` reads tables of such scores, and `docstrings` holds shared parameter text.
setup, target
    Check the estimators, the data and the parameters, and settle the task and the metrics.
experiment
    Plans the fits and gathers their results. `splits`, `backtests` and `halves` draw the splits,
    `stopping` may end the repeats early, and the subpackage `fitting` runs the fits.
record
    What a run leaves behind and a file stores: scores, splits and the models' outputs, which
    `outputs` gathers. `rescoring` scores those again for a ``retest``.
evidence
    Turns a record into estimates of differences, for `_decision` to judge.
checks, duplicates, row_losses
    Look for reasons to doubt the answer, which become its diagnostics.
comparison, leaderboard
    The results that users hold. `wording` writes their reports, `plots` draws them, and
    `frames` and `curves` make their tables and curves.
"""
