"""The front door of the correlated t-test."""

import math
from collections.abc import Sequence

from numpy.typing import ArrayLike

from ._validation import (
    Alternative,
    check_alternative,
    check_flag,
    check_level,
    check_names,
    check_rope,
    warn_of_low_level,
)
from .evaluation.fold_scores import check_design, check_fold_scores
from .results.diagnostics import warn_of_unsafe
from .results.diagnostics.shared import constant_difference
from .stats.decision import Question, TTestResult, decide
from .stats.ttest import corrected


def correlated_ttest(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    n_folds: int | None = None,
    test_train_ratio: float | None = None,
    rope: float = 0.0,
    alternative: Alternative = "two-sided",
    greater_is_better: bool = True,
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
    greater_is_better : bool, default=True
        False for a loss.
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
    rope = check_rope(rope)
    question = Question(
        rope=rope,
        alternative=check_alternative(alternative),
        greater_is_better=check_flag("greater_is_better", greater_is_better),
        confidence_level=check_level("confidence_level", confidence_level),
    )
    warn_of_low_level(question.confidence_level)
    estimate = corrected(a, b, n_folds=n_folds, test_train_ratio=ratio, rope=rope)
    (test,) = decide(estimate, question, [check_names(names)])
    if math.isinf(test.statistic):
        warn_of_unsafe([constant_difference(test, test.names)])
    return test
