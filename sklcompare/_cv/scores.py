"""The front doors for fold scores that already exist."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._decision.catalogue import Case, Findings
from .._decision.checks import of_noise
from .._decision.diagnostics import diagnose, warn_of_unsafe
from .._decision.options import bare_losses, check_options
from .._decision.pair import A_MINUS_B
from .._decision.ttest import TTestResult, decide, withhold
from .._input.scorers import UNNAMED
from .._input.tables import check_fold_scores, inspect_scores
from .._input.validation import check_int, check_names, check_real, check_rope
from .._metrics.corrected import corrected
from .._typing import Alternative
from .evidence import CVEvidence
from .leaderboard import CVLeaderboard
from .record import CVRecord, Design
from .score_table import read_long_scores, read_score_table

MAX_LIKELY_REPEATS = 200
PER_EXAMPLE = "For scores on single examples of a held-out set, use compare_per_example."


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
) -> TTestResult:
    """Compare two models' scores on the same cross-validation splits.

    Splits share training rows, so their scores are correlated and a plain paired t-test
    is far too sure. This test widens the variance by the test-to-train ratio (Nadeau and
    Bengio 2003) and reads the result as a posterior (Corani and Benavoli 2015).

    Parameters
    ----------
    scores_a, scores_b : array-like of shape (n_splits,)
        Each model's score on each split, in the same order.
    n_folds : int, optional
        The folds **per repeat**: 5, not 25, for five repeats of five folds.
    test_train_ratio : float, optional
        Test rows over training rows, for splits that are not folds. Give exactly one of
        `n_folds` and `test_train_ratio`.
    rope : float, default=0.0
        The region of practical equivalence: differences up to this size do not matter.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        What the p-value tests about A minus B. It changes nothing else.
    greater_is_better : bool, optional
        False for a loss. Left out, higher is better, unless the scores look like losses.
    confidence_level : float, default=0.95
        The level of the interval that gives the verdict.
    names : pair of str, default=("A", "B")
        What the printout calls the models.

    Returns
    -------
    TTestResult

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
    a, b = check_fold_scores({"scores_a": scores_a, "scores_b": scores_b})
    n_folds, ratio = check_design(len(a), n_folds, test_train_ratio)
    options = check_options(
        rope=check_rope(rope),
        relative_rope=False,
        confidence_level=confidence_level,
        alternative=alternative,
        accept=(),
        losses=bare_losses(greater_is_better),
    )
    case = Case(names=check_names(names), metric=UNNAMED, metrics=[UNNAMED], options=options)
    findings = of_repeats(len(a), n_folds)
    table = np.column_stack([a, b])
    headings = [str(getattr(scores, "name", "")) for scores in (scores_a, scores_b)]
    for labels in (headings, case.names):
        findings |= inspect_scores(labels, table, greater_is_better=greater_is_better)
    # There is no `accept` here, so what the user can mend is refused.
    for found in diagnose(case, findings):
        way_out = "" if found.code != "other_scale" else " If they are right, use compare_scores."
        raise ValueError(f"{found.message}{way_out} [{found.code}]")

    estimate = corrected(a, b, n_folds=n_folds, test_train_ratio=ratio)
    criterion = options.criterion(UNNAMED, main=UNNAMED, baseline=0.0)
    (test,) = decide(estimate, criterion, [check_names(names)])
    case = replace(case, ttests={UNNAMED: {A_MINUS_B: test}})
    diagnostics = diagnose(case, of_noise(case))
    warn_of_unsafe(diagnostics, known=())
    return withhold(test) if diagnostics else test


def compare_scores(
    scores: Any,
    *,
    model: Any = None,
    split: Any = None,
    score: Any = None,
    n_folds: int | None = None,
    test_train_ratio: float | None = None,
    rope: float = 0.0,
    relative_rope: bool = False,
    greater_is_better: bool | None = None,
    confidence_level: float = 0.95,
    accept: Collection[str] = (),
) -> CVLeaderboard:
    """Rank models by their scores on the same cross-validation splits.

    Parameters
    ----------
    scores : dict of {name: array-like}, or data frame
        One entry or column for each model, with a score for each split. Or a long table, with
        a row for each model and split.
    model, split, score : str, optional
        The columns of a long table. `model` and `split` may be lists, such as
        ``split=["repeat", "fold"]``.
    n_folds : int, optional
        The folds **per repeat**: 5, not 25, for five repeats of five folds.
    test_train_ratio : float, optional
        Test rows over training rows, for splits that are not folds. Give exactly one of
        `n_folds` and `test_train_ratio`.
    rope : float, default=0.0
        Trailing the leader by up to this much does not matter.
    relative_rope : bool, default=False
        Read `rope` as a fraction of the leader's absolute mean score.
    greater_is_better : bool, optional
        False for a loss. Left out, higher is better, unless the scores look like losses.
    confidence_level : float, default=0.95
        The confidence that the contenders hold the truly best model.
    accept : collection of str, default=()
        The codes of unsafe diagnostics that you have looked into. Any other withholds the answer.

    Returns
    -------
    Leaderboard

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
    if model is None and split is None and score is None:
        names, table = read_score_table(scores)
    else:
        names, table = read_long_scores(scores, model=model, split=split, score=score)
    n_folds, ratio = check_design(table.shape[1], n_folds, test_train_ratio)
    findings = inspect_scores(names, table.T, greater_is_better=greater_is_better, heading=score)
    findings |= of_repeats(table.shape[1], n_folds)
    design = Design(n_folds=n_folds)
    record = CVRecord(names, {UNNAMED: table}, ratio, design=design, findings=findings)
    board = CVLeaderboard.from_evidence(CVEvidence(record), UNNAMED, options)
    warn_of_unsafe(board.diagnostics, known=options.accept)
    return board


def check_design(
    n_splits: int, n_folds: int | None, test_train_ratio: float | None
) -> tuple[int | None, float]:
    """Return the folds per repeat, if known, and the test-to-train ratio."""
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
            "It counts the folds per repeat; for other splits, give test_train_ratio."
        )
    return n_folds, 1 / (n_folds - 1)


def of_repeats(n_splits: int, n_folds: int | None) -> Findings:
    if n_folds and n_splits // n_folds > MAX_LIKELY_REPEATS:
        return {"many_repeats": {"n_folds": n_folds, "n_splits": n_splits}}
    return {}
