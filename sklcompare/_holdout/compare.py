"""Fitted models, their predictions, or their per-example scores, on a held-out set."""

from collections.abc import Collection, Sequence
from typing import Any

from numpy.typing import ArrayLike

from .._decision.diagnostics import warn_of_unsafe
from .._decision.options import Options, Rope, check_options, check_rope_metrics
from .._utils.dependence import find_ids
from .._utils.estimators import default_names, in_words, recipe, telling_names
from .._utils.labels import Label
from .._utils.metrics import UNNAMED
from .._utils.validation import Alternative, Seed, check_flag, check_names
from .comparison import HoldoutComparison
from .evidence import (
    HoldoutEvidence,
    Origin,
    check_resampling,
    evidence_of_examples,
    evidence_of_outputs,
)
from .inputs import alike_if_rounded, metrics_of_fitted, read_examples, read_fitted, read_given
from .layout import RowOptions


def compare_predictions(
    y_true: Any,
    pred_a: Any,
    pred_b: Any,
    *,
    scoring: Any = None,
    pos_label: Label | None = None,
    classes: ArrayLike | None = None,
    names: Sequence[str] = ("A", "B"),
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    segments: ArrayLike | None = None,
    time_ordered: bool = False,
    n_resamples: int = 999,
    n_jobs: int | None = None,
    random_state: Seed = None,
    accept: Collection[str] = (),
) -> HoldoutComparison:
    """Compare two models' predictions on rows that neither was trained on.

    The answer is about these two fitted models, on more rows like these. The common metrics
    take a jackknife in closed form, and any other scorer a paired bootstrap.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The true labels or numbers.
    pred_a, pred_b : array-like or dict
        What the metric takes: labels, numbers, scores or probabilities. For metrics that
        take different things, a dict with the keys "predict", "predict_proba" or
        "decision_function". Nothing is ever thresholded. B is the baseline.
    scoring : str, scorer, list or dict, optional
        scikit-learn's scorer names, or ``make_scorer`` scorers; the first is the main
        metric. By default accuracy for labels, and R² for a continuous target.
    pos_label : label, optional
        The label that a binary metric scores, and that 1-D scores belong to. It is 1 for
        labels 0/1, -1/1 and bools.
    classes : array-like, optional
        The labels of the columns of 2-D probabilities; by default those of `y_true`, sorted.
        A data frame whose columns are the labels is read by name.
    names : pair of str, default=("A", "B")
        What the report calls the models.
    rope : float or dict of {metric: float}, default=0.0
        The largest difference that does not matter. A float belongs to the main metric.
        A dict also chooses the metrics that the gate reads.
    relative_rope : bool, default=False
        Whether `rope` is a share of B's score.
    confidence_level : float, default=0.95
        The level of the intervals that give the verdicts.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        What the p-values test about A minus B. It changes nothing else.
    groups : array-like of shape (n_rows,), optional
        Rows of one group, such as a patient or a day, count as one piece of evidence.
    sample_weight : array-like of shape (n_rows,), optional
        Importances, not counts. Rows of weight 0 are dropped.
    segments : array-like of shape (n_rows,), optional
        Each row's segment, of at most 1,000. Every metric is also tested within each,
        and a segment that shows a model worse closes its gate.
    time_ordered : bool, default=False
        Whether neighbouring rows, or groups in order of appearance, may be dependent.
    n_resamples : int, default=999
        The draws of the bootstrap.
    n_jobs : int, optional
        Workers for the bootstrap. The result does not depend on it.
    random_state : int, RandomState or Generator, optional
        Seeds the bootstrap.
    accept : collection of str, default=()
        The codes of unsafe diagnostics that you have looked into. Any other withholds the answer.

    Returns
    -------
    HoldoutComparison

    See Also
    --------
    compare_fitted : Takes the models, and asks them for what each metric needs.
    ModelComparator : Compares recipes, whichever rows they are trained on.

    References
    ----------
    B. Efron and C. Stein, "The Jackknife Estimate of Variance", Annals of Statistics 9 (1981).

    Examples
    --------
    >>> from sklcompare import compare_predictions
    >>> truth = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> new, old = [1, 2, 3, 5, 4, 6, 7, 8], [1, 4, 5, 7, 2, 3, 6, 8]
    >>> result = compare_predictions(truth, new, old, scoring="roc_auc")
    >>> result.ttest.mean_difference, result.verdict
    (0.375, 'inconclusive')
    """
    options = check_options(
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        alternative=alternative,
        accept=accept,
    )
    resampling = check_resampling(n_resamples, n_jobs, random_state)
    names = check_names(names)
    pair = read_given(
        y_true,
        {"pred_a": pred_a, "pred_b": pred_b},
        RowOptions(groups, sample_weight, segments, time_ordered),
        scoring=scoring,
        pos_label=pos_label,
        classes=classes,
    )
    check_rope_metrics(options, [metric.name for metric in pair.metrics])
    origin, ids = Origin(names=names, shown_names=names), find_ids(y_true, pred_a, pred_b)
    evidence = evidence_of_outputs(
        pair, origin, resampling, ids=ids, default_scoring=scoring is None
    )
    return _conclude(evidence, options)


def compare_fitted(
    estimator_a: Any,
    estimator_b: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    pos_label: Label | None = None,
    names: Sequence[str] | None = None,
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    segments: ArrayLike | None = None,
    time_ordered: bool = False,
    n_resamples: int = 999,
    n_jobs: int | None = None,
    random_state: Seed = None,
    accept: Collection[str] = (),
) -> HoldoutComparison:
    """Compare two fitted models on rows that neither was trained on.

    It never fits or clones, and calls each prediction method that the metrics need once.

    Parameters
    ----------
    estimator_a, estimator_b : fitted estimators
        Two classifiers or two regressors. B is the baseline.
    X, y : array-like
        The held-out rows, as the models take them, and their targets.
    scoring : str, scorer, list or dict, optional
        As in :func:`compare_predictions`; by default accuracy for classifiers, and else R².
    names : pair of str, optional
        What the report calls the models; by default their classes.
    pos_label, rope, relative_rope, confidence_level, alternative, accept : optional
        As in :func:`compare_predictions`.
    groups, sample_weight, segments, time_ordered, n_resamples, n_jobs, random_state : optional
        As in :func:`compare_predictions`.

    Returns
    -------
    HoldoutComparison

    See Also
    --------
    compare_predictions : Takes what the models predicted, and describes the options.
    ModelComparator : Compares recipes, whichever rows they are trained on.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklcompare import compare_fitted
    >>> X, y = load_digits(return_X_y=True)
    >>> new, old = (model.fit(X[:900], y[:900]) for model in (KNeighborsClassifier(), GaussianNB()))
    >>> result = compare_fitted(new, old, X[900:], y[900:], scoring="f1_macro", rope=0.01)
    >>> result.verdict, result.a_not_worse
    ('a_better', True)
    """
    options = check_options(
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        alternative=alternative,
        accept=accept,
    )
    resampling = check_resampling(n_resamples, n_jobs, random_state)
    models = [estimator_a, estimator_b]
    estimators = {"estimator_a": estimator_a, "estimator_b": estimator_b}
    metrics = metrics_of_fitted(estimators, y, scoring)
    check_rope_metrics(options, [metric.name for metric in metrics])
    names = check_names(default_names(models) if names is None else names)
    origin = Origin(
        names=names,
        shown_names=tuple(telling_names(names, models)),
        descriptions=tuple(map(in_words, models)),
        recipes=tuple(map(recipe, models)),
    )
    pair = read_fitted(
        estimators,
        X,
        y,
        RowOptions(groups, sample_weight, segments, time_ordered),
        metrics=metrics,
        pos_label=pos_label,
    )
    evidence = evidence_of_outputs(
        pair, origin, resampling, ids=find_ids(X, y), default_scoring=scoring is None
    )
    return _conclude(evidence, options)


def compare_per_example(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    greater_is_better: bool = True,
    names: Sequence[str] = ("A", "B"),
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    segments: ArrayLike | None = None,
    time_ordered: bool = False,
    accept: Collection[str] = (),
) -> HoldoutComparison:
    """Compare the means of two systems' scores on the same independent examples.

    The scores may be a judge's grades, each query's NDCG, or losses. They must not be the
    scores of cross-validation folds, which share training rows: this test would be far too
    sure of them. Give those to :func:`correlated_ttest`.

    Parameters
    ----------
    scores_a, scores_b : array-like of shape (n_examples,)
        Each system's score on each example, in the same order. B is the baseline.
    greater_is_better : bool, default=True
        False for a loss.
    names, rope, relative_rope, confidence_level, alternative, accept : optional
        As in :func:`compare_predictions`.
    groups, sample_weight, segments, time_ordered : optional
        As in :func:`compare_predictions`. Several grades of one example are a group.

    Returns
    -------
    HoldoutComparison
        Its metric is "score".

    See Also
    --------
    compare_predictions : For metrics that are not means over examples, such as F1 and AUC.
    correlated_ttest : For the scores of folds.

    Examples
    --------
    >>> from sklcompare import compare_per_example
    >>> new, old = [5, 4, 4, 5, 3] * 8, [4, 4, 3, 5, 3] * 8
    >>> result = compare_per_example(new, old, rope=0.1)
    >>> result.verdict, round(result.ttest.low, 2), round(result.ttest.high, 2)
    ('a_better', 0.23, 0.57)
    """
    options = check_options(
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        alternative=alternative,
        accept=accept,
        losses=() if check_flag("greater_is_better", greater_is_better) else (UNNAMED,),
    )
    names = check_names(names)
    scores, layout = read_examples(
        {"scores_a": scores_a, "scores_b": scores_b},
        RowOptions(groups, sample_weight, segments, time_ordered),
    )
    origin, ids = Origin(names=names, shown_names=names), find_ids(scores_a, scores_b)
    return _conclude(
        evidence_of_examples(*alike_if_rounded(*scores), layout, origin, ids=ids), options
    )


def _conclude(evidence: HoldoutEvidence, options: Options) -> HoldoutComparison:
    result = evidence.compare(next(iter(evidence.metrics)), options)
    warn_of_unsafe(result.diagnostics, known=options.accept)
    return result
