"""The front doors for fitted models, or their predictions, on a held-out set."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from .._decision.options import Options, Rope, check_options, check_rope_metrics
from .._input.estimators import default_names, in_words, recipe, telling_names
from .._input.tables import as_words, read_columns
from .._input.validation import check_model_names, check_names
from .._metrics.bootstrap import Resampling, check_resampling
from .._typing import Alternative, Label, Seed
from .comparison import HoldoutComparison, compare_two
from .evidence import Origin
from .inputs import metrics_of_fitted, read_fitted, read_given
from .layout import RowOptions
from .leaderboard import HoldoutLeaderboard, rank_all
from .runs import each_run, runs_of
from .scored import ScoredRows
from .scoring import score_outputs

TRUTH_HEADING = re.compile(
    r"y|(y )?(true|test|actuals?)( labels?)?|(ground )?truth|gold|labels?|targets?|observed"
)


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
    time_ordered: bool | None = None,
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
    pred_a, pred_b : array-like, dict or Runs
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
    segments : array-like of shape (n_rows,), or a frame or dict of such columns, optional
        Each row's segment, of at most 1,000. Every metric is also tested within each,
        and a segment that shows a model worse closes its gate.
    time_ordered : bool, optional
        Whether neighbouring rows, or groups in order of appearance, may be dependent. By default
        the interval is widened if they turn out to be, in the order of any dates in the index.
    n_resamples : int, default=999
        The draws of the bootstrap; at most a million.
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
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    systems = {"pred_a": pred_a, "pred_b": pred_b}
    scored = _score_given(
        systems,
        check_names(names),
        y_true,
        per_row,
        scoring,
        pos_label,
        classes,
        options,
        resampling,
    )
    return compare_two(scored, options)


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
    time_ordered: bool | None = None,
    n_resamples: int = 999,
    n_jobs: int | None = None,
    random_state: Seed = None,
    accept: Collection[str] = (),
) -> HoldoutComparison:
    """Compare two fitted models on rows that neither was trained on.

    It never fits or clones, and calls each prediction method that the metrics need once.

    Parameters
    ----------
    estimator_a, estimator_b : fitted estimator or Runs
        Two models of one task. B is the baseline.
    X, y : array-like
        The held-out rows, as the models take them, and their targets.
    scoring : str, scorer, list or dict, optional
        As in :func:`compare_predictions`. By default it is the metric that a search among the
        models was tuned for, or else accuracy for classifiers and R² for regressors. Where
        neither suits the target, it is each model's own ``score``.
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
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    systems = {"estimator_a": estimator_a, "estimator_b": estimator_b}
    names = None if names is None else check_names(names)
    scored = _score_fitted(systems, names, X, y, per_row, scoring, pos_label, options, resampling)
    return compare_two(scored, options)


def rank_predictions(
    y_true: Any,
    predictions: Any,
    *,
    scoring: Any = None,
    pos_label: Label | None = None,
    classes: ArrayLike | None = None,
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    segments: ArrayLike | None = None,
    time_ordered: bool | None = None,
    n_resamples: int = 999,
    n_jobs: int | None = None,
    random_state: Seed = None,
    accept: Collection[str] = (),
) -> HoldoutLeaderboard:
    """Rank many models' predictions on one held-out set, and tell which may be the best.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The true labels or numbers.
    predictions : dict of {name: predictions or Runs}, or data frame
        A frame has a column for each model.
    scoring, pos_label, classes, rope, relative_rope, confidence_level, accept : optional
        As in :func:`compare_predictions`. A relative ROPE is a share of the leader's score.
    groups, sample_weight, segments, time_ordered, n_resamples, n_jobs, random_state : optional
        As in :func:`compare_predictions`.

    Returns
    -------
    Leaderboard
        It holds the truth and each model's outputs, so that ``compare`` can test any two.

    See Also
    --------
    rank_fitted, rank_per_example : Take the models, or their scores on each example.

    Examples
    --------
    >>> from sklcompare import rank_predictions
    >>> truth = [1, 0] * 50
    >>> predictions = {f"{n} misses": [0] * 2 * n + truth[2 * n :] for n in (2, 4, 20)}
    >>> [row.name for row in rank_predictions(truth, predictions).contenders]
    ['2 misses', '4 misses']
    """
    options = check_options(
        rope=rope, relative_rope=relative_rope, confidence_level=confidence_level, accept=accept
    )
    resampling = check_resampling(n_resamples, n_jobs, random_state)
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    names, systems = read_systems("predictions", predictions)
    for name in names:
        if name == getattr(y_true, "name", None) or TRUTH_HEADING.fullmatch(as_words(name)):
            raise ValueError(
                f"predictions holds {name!r}, which is y_true by its name. Drop that column or, if "
                "it is a model, rename it."
            )
    scored = _score_given(
        systems, names, y_true, per_row, scoring, pos_label, classes, options, resampling
    )
    return rank_all(scored, options)


def rank_fitted(
    estimators: Mapping[Any, Any] | Sequence[Any],
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    pos_label: Label | None = None,
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    segments: ArrayLike | None = None,
    time_ordered: bool | None = None,
    n_resamples: int = 999,
    n_jobs: int | None = None,
    random_state: Seed = None,
    accept: Collection[str] = (),
) -> HoldoutLeaderboard:
    """Rank many fitted models on rows that none was trained on, and tell which may be the best.

    Parameters
    ----------
    estimators : dict of {name: fitted estimator or Runs}, or list
        Classifiers or regressors. Those of a list are named by their classes.
    X, y : array-like
        The held-out rows, as the models take them, and their targets.
    scoring, pos_label, rope, relative_rope, confidence_level, accept : optional
        As in :func:`compare_fitted`. A relative ROPE is a share of the leader's score.
    groups, sample_weight, segments, time_ordered, n_resamples, n_jobs, random_state : optional
        As in :func:`compare_predictions`.

    Returns
    -------
    Leaderboard
        It holds the truth and each model's outputs, but neither `X` nor the models.

    See Also
    --------
    compare_estimators : Ranks recipes, by cross-validation.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklcompare import rank_fitted
    >>> X, y = load_digits(return_X_y=True)
    >>> models = {k: KNeighborsClassifier(k).fit(X[:900], y[:900]) for k in (1, 3, 200)}
    >>> sorted(row.name for row in rank_fitted(models, X[900:], y[900:]).contenders)
    ['1', '3']
    """
    options = check_options(
        rope=rope, relative_rope=relative_rope, confidence_level=confidence_level, accept=accept
    )
    resampling = check_resampling(n_resamples, n_jobs, random_state)
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    if not isinstance(estimators, Mapping | list | tuple):
        raise TypeError(f"estimators must be a dict or a list; got {type(estimators).__name__}.")
    by_key = estimators if isinstance(estimators, Mapping) else dict(enumerate(estimators))
    keys, systems = read_systems("estimators", by_key)
    names = keys if by_key is estimators else None
    scored = _score_fitted(systems, names, X, y, per_row, scoring, pos_label, options, resampling)
    return rank_all(scored, options)


def origin_of(names: tuple[str, ...], systems: Iterable[Any]) -> Origin:
    return Origin(names=names, shown_names=names, n_runs=tuple(len(runs_of(x)) for x in systems))


def read_systems(argument: str, table: Any) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return the names, and each system by what messages should call it."""
    columns = read_columns(argument, table)
    names = check_model_names(argument, columns)
    return names, {f"{argument}[{key!r}]": system for key, system in columns.items()}


def _score_given(
    systems: Mapping[str, Any],
    names: tuple[str, ...],
    y_true: Any,
    per_row: RowOptions,
    scoring: Any,
    pos_label: Label | None,
    classes: ArrayLike | None,
    options: Options,
    resampling: Resampling,
) -> ScoredRows:
    """Read and score what the systems predicted. They are keyed by what messages call them."""
    held_out = read_given(
        y_true, each_run(systems), per_row, scoring=scoring, pos_label=pos_label, classes=classes
    )
    check_rope_metrics(options, [metric.name for metric in held_out.metrics])
    return score_outputs(held_out, origin_of(names, systems.values()), resampling)


def _score_fitted(
    systems: Mapping[str, Any],
    names: tuple[str, ...] | None,
    X: Any,
    y: Any,
    per_row: RowOptions,
    scoring: Any,
    pos_label: Label | None,
    options: Options,
    resampling: Resampling,
) -> ScoredRows:
    runs = each_run(systems)
    metrics = metrics_of_fitted(runs, y, scoring)
    check_rope_metrics(options, [metric.name for metric in metrics])
    firsts = [runs_of(system)[0] for system in systems.values()]
    origin = origin_of(names or tuple(default_names(firsts)), systems.values())
    told = telling_names(origin.names, firsts)
    # The seed of a first run does not tell its system from another.
    is_by_seed = max(origin.n_runs) > 1 and any("random_state=" in name for name in told)
    origin = replace(
        origin,
        shown_names=origin.names if is_by_seed else tuple(told),
        descriptions=tuple(map(in_words, firsts)),
        recipes=tuple(map(recipe, firsts)),
    )
    held_out = read_fitted(runs, X, y, per_row, metrics=metrics, pos_label=pos_label)
    return score_outputs(held_out, origin, resampling)
