"""`correlated_ttest` and `compare_scores`: the entry points for fold scores that already exist.

With no estimators to refit, both give the corrected t-test as published: "The correlated t-test" in
docs/methods.md. `compare_search` shares their checks of what the user says about the splits.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._decision.catalogue import Case, Findings
from .._decision.checks import of_noise
from .._decision.diagnostics import announce, diagnose, warn_of_unsafe, withholding
from .._decision.options import bare_losses, check_options
from .._decision.pair import A_MINUS_B
from .._decision.ttest import TTestResult, decide, withhold
from .._docstrings import fill_docstring
from .._input.long_tables import as_list
from .._input.reading import Reading
from .._input.scorers import UNNAMED
from .._input.tables import read_fold_scores
from .._input.validation import check_choice, check_int, check_names, check_real, check_rope
from .._metrics.corrected import corrected
from .._results.rows import RowKey
from .._typing import Alternative, Array
from .evidence import CVEvidence, CVTests
from .leaderboard import CVLeaderboard
from .record import CVRecord, Design
from .score_table import check_folds_per_repeat, read_long_scores, read_score_table

# More repeats than this suggest that the scores are not those of folds at all, but of single
# examples, say. The value is a judgement.
MAX_LIKELY_REPEATS = 200
PER_EXAMPLE = "For scores on single examples of a held-out set, use compare_per_example."


@fill_docstring()
def correlated_ttest(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    n_folds: int | None = None,
    test_train_ratio: float | None = None,
    rope: float = 0.0,
    alternative: Alternative = "two-sided",
    greater_is_better: bool | None = None,
    confidence_level: float = 0.95,
    names: Sequence[str] = ("A", "B"),
    accept: Collection[str] = (),
) -> TTestResult:
    """Compare two models' scores on the same cross-validation splits.

    Splits share training rows, so their scores are correlated and a plain paired t-test
    is far too sure. This test widens the variance by the test-to-train ratio (Nadeau and
    Bengio 2003) and reads the result as a posterior (Corani and Benavoli 2015).

    Parameters
    ----------
    scores_a, scores_b : array-like of shape (n_splits,)
        Each model's score on each split, in the same order.
    %(n_folds)s
    %(test_train_ratio)s
    %(one_rope)s
    %(alternative)s
    %(greater_is_better)s
    confidence_level : float, default=0.95
        The level of the interval that gives the verdict.
    names : pair of str, default=("A", "B")
        What the printout calls the models.
    %(accept)s

    Returns
    -------
    TTestResult
        The verdict on A minus B, with its interval, p-value and posterior probabilities.

    Raises
    ------
    ValueError
        If not exactly one of `n_folds` and `test_train_ratio` is given, or if a score is missing.

    Warns
    -----
    ComparisonWarning
        If an unsafe diagnostic withholds the answer, as when the scores may be undeclared losses,
        or differ by the same amount on every split. The verdict is then "inconclusive".
    UserWarning
        If rows were left out, since they sum up the others or repeat them.

    See Also
    --------
    compare_scores : The same test for more than two models.
    ModelComparator : Runs the cross-validation too.
    compare_per_example : For scores on independent examples rather than on folds.

    References
    ----------
    C. Nadeau and Y. Bengio, "Inference for the generalization error", 2003.

    R. Bouckaert and E. Frank, "Evaluating the replicability of significance tests for
    comparing learning algorithms", 2004.

    G. Corani and A. Benavoli, "A Bayesian approach for comparing cross-validated
    algorithms on multiple data sets", 2015.

    Examples
    --------
    >>> from sklcompare import correlated_ttest
    >>> a = [0.82, 0.85, 0.81, 0.86, 0.83, 0.84]
    >>> b = [0.80, 0.82, 0.81, 0.82, 0.82, 0.81]
    >>> result = correlated_ttest(a, b, n_folds=3)
    >>> result.verdict, round(result.prob_a_better, 3)
    ('inconclusive', 0.934)
    """
    reading = Reading()
    (a, b), labels = read_fold_scores({"scores_a": scores_a, "scores_b": scores_b}, reading)
    n_folds, ratio = check_design(len(a), n_folds, test_train_ratio)
    check_folds_per_repeat(n_folds, labels, getattr(labels, "names", ()))
    options = check_options(
        rope=check_rope(rope),
        relative_rope=False,
        confidence_level=confidence_level,
        alternative=alternative,
        accept=accept,
        losses=bare_losses(greater_is_better),
    )
    case = Case(names=check_names(names), metric=UNNAMED, metrics=[UNNAMED], options=options)
    table = np.array([a, b])
    findings = reading.findings(case.names, table.T, greater_is_better)
    findings |= of_repeats(len(a), n_folds)
    kept, n_dropped = distinct_splits(table, n_folds)
    a, b = a[kept], b[kept]
    if n_dropped:
        findings["repeated_folds"] = {"n_dropped": n_dropped}
    estimate = corrected(a, b, n_folds=n_folds, test_train_ratio=ratio)
    # The baseline serves only a relative ROPE, which this function does not take.
    criterion = options.criterion(UNNAMED, main=UNNAMED, baseline=0.0)
    (test,) = decide(estimate, criterion, [check_names(names)])
    case = replace(case, ttests={UNNAMED: {A_MINUS_B: test}})
    diagnostics = diagnose(case, findings | of_noise(case))
    announce(diagnostics, options.accept)
    return withhold(test) if withholding(diagnostics, options.accept) else test


@fill_docstring()
def compare_scores(
    scores: Any,
    *,
    model: Any = None,
    split: Any = None,
    score: Any = None,
    n_folds: int | None = None,
    test_train_ratio: float | None = None,
    baseline: RowKey | None = None,
    rope: float = 0.0,
    relative_rope: bool = False,
    greater_is_better: bool | None = None,
    confidence_level: float = 0.95,
    ttest_method: Literal["auto", "corrected"] = "auto",
    accept: Collection[str] = (),
) -> CVLeaderboard:
    """Rank models by their scores on the same cross-validation splits.

    Each model is tested against the leader, allowing for the leader having been picked as the
    best. Scores alone cannot show whether a model is unstable, so by default the variance of the
    corrected t-test is tripled. :func:`compare_estimators` measures it instead.

    Parameters
    ----------
    scores : dict of {name: array-like}, or data frame
        One entry or column for each model, with a score for each split. Or a long table, with
        a row for each model and split. A row such as "Mean" is left out if its values show that it
        sums up the others.
    model, split, score : str, optional
        The columns of a long table that hold each row's model, split and score. `model` and
        `split` may be lists of columns, such as ``split=["repeat", "fold"]``.
    %(n_folds)s
    %(test_train_ratio)s
    %(baseline)s
    %(one_rope)s
    %(relative_rope_of_leader)s
    %(greater_is_better)s
    %(confidence_level_of_ranking)s
    ttest_method : {"auto", "corrected"}, default="auto"
        "auto" widens the intervals to allow for unstable models. "corrected" is the published
        test of :func:`correlated_ttest`, which such models mislead.
    %(accept)s

    Returns
    -------
    Leaderboard
        A row for each model, best first. Its contenders are the models that are not shown to
        trail the leader by more than the ROPE.

    Raises
    ------
    ValueError
        If not exactly one of `n_folds` and `test_train_ratio` is given, if the splits' labels
        contradict `n_folds`, or if a score is missing or is no number.

    Warns
    -----
    ComparisonWarning
        If an unsafe diagnostic withholds the answer.

    See Also
    --------
    compare_search : The same for a search, or its saved results.
    correlated_ttest : The test of two models' scores.

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> scores = {"a": [0.91, 0.94, 0.92], "b": [0.92, 0.92, 0.91], "c": [0.6, 0.62, 0.59]}
    >>> [row.name for row in compare_scores(scores, n_folds=3).contenders]
    ['a', 'b']
    """
    options = check_options(
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        accept=accept,
        losses=bare_losses(greater_is_better),
    )
    reading = Reading()
    if model is None and split is None and score is None:
        names, table, labels = read_score_table(scores, reading)
    else:
        names, table, labels = read_long_scores(
            scores, reading, model=model, split=split, score=score
        )
    n_folds, ratio = check_design(table.shape[1], n_folds, test_train_ratio)
    check_folds_per_repeat(n_folds, labels, getattr(labels, "names", as_list(split)))
    reading.check_models(names, table.T)
    findings = reading.findings(names, table.T, greater_is_better)
    findings |= of_repeats(table.shape[1], n_folds)
    kept, n_dropped = distinct_splits(table, n_folds)
    design = Design(n_folds=n_folds, n_dropped_repeats=n_dropped)
    record = CVRecord(
        names, {UNNAMED: table.take(kept, axis=1)}, ratio, design=design, findings=findings
    )
    tests = CVTests(ttest_method=check_choice("ttest_method", ttest_method, ("auto", "corrected")))
    board = CVLeaderboard.from_evidence(
        CVEvidence(record, tests), UNNAMED, options, baseline=baseline
    )
    warn_of_unsafe(board.diagnostics, known=options.accept)
    return board


def check_design(
    n_splits: int, n_folds: int | None, test_train_ratio: float | None
) -> tuple[int | None, float]:
    """Check what the user says of the splits, and return `n_folds` and the test-to-train ratio.

    `n_folds` stays None where the ratio was given instead.
    """
    if n_splits < 2:
        raise ValueError(f"The test needs scores from at least two splits; got {n_splits}.")
    if (n_folds is None) == (test_train_ratio is None):
        raise ValueError(
            "Give exactly one of n_folds (the folds per repeat: 5 for five repeats of five "
            "folds) and test_train_ratio (test rows over training rows, for other splits). "
            f"{PER_EXAMPLE}"
        )
    if n_folds is None:
        ratio = check_real("test_train_ratio", test_train_ratio)
        if not 0 < ratio < math.inf:
            raise ValueError(f"test_train_ratio must be positive and finite; got {ratio}.")
        return None, ratio
    n_folds = check_int("n_folds", n_folds, 2)
    if n_splits % n_folds:
        raise ValueError(
            f"n_folds={n_folds} does not divide the {n_splits} scores into whole repeats. "
            "It counts the folds per repeat; for other splits, give test_train_ratio. In a table "
            "with a column for each model, every row is a split."
        )
    return n_folds, 1 / (n_folds - 1)


def distinct_splits(scores: Array, n_folds: int | None) -> tuple[Array, int]:
    """Return the splits to keep of (n_models, n_splits) scores, and how many copies of them go.

    A loop over one fixed splitter repeats every split's scores equally often, and in step. Scores
    that merely tie do not, and are kept.
    """
    n_splits, step = scores.shape[1], n_folds or 1
    _, codes, counts = np.unique(scores, axis=1, return_inverse=True, return_counts=True)
    codes = codes.ravel()
    for n_copies in range(math.gcd(n_splits // step, *counts.tolist()), 1, -1):
        if len(counts) == 1 or n_splits % (step * n_copies):
            continue
        # Either the whole list comes again and again, or each split does before the next.
        if (codes.reshape(n_copies, -1) == codes[: n_splits // n_copies]).all():
            return np.arange(n_splits // n_copies), n_copies - 1
        if (np.ptp(codes.reshape(-1, n_copies), axis=1) == 0).all() and len(counts) > 2:
            return np.arange(0, n_splits, n_copies), n_copies - 1
    return np.arange(n_splits), 0


def of_repeats(n_splits: int, n_folds: int | None) -> Findings:
    """Find that `n_folds` would make an implausible number of repeats of the scores."""
    if n_folds and n_splits // n_folds > MAX_LIKELY_REPEATS:
        return {"many_repeats": {"n_folds": n_folds, "n_splits": n_splits}}
    return {}
