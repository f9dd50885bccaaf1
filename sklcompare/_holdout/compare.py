"""The public functions for fitted models, or their predictions, on a held-out set.

Each checks its options, has `inputs` read the data, and has `scoring` reduce it to `ScoredRows`.
`compare_two` or `rank_all` then builds the result.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._decision.options import Options, Rope, check_options, check_rope_metrics
from .._docstrings import fill_docstring
from .._input.estimators import default_names, in_words, recipe, telling_names
from .._input.reading import Reading
from .._input.tables import own_name, read_columns
from .._input.thresholds import Threshold, check_threshold
from .._input.validation import check_model_names, check_names, flag_missing, to_numpy
from .._input.words import is_truth
from .._metrics.bootstrap import Resampling, check_resampling
from .._results.rows import RowKey
from .._typing import Alternative, Label, Seed
from .comparison import HoldoutComparison, compare_two
from .docstrings import TEXTS
from .evidence import Origin
from .inputs import metrics_of_fitted, read_fitted, read_given
from .layout import RowOptions
from .leaderboard import HoldoutLeaderboard, rank_all
from .runs import each_run, refuse_shared_models, runs_of
from .scored import ScoredRows
from .scoring import score_outputs
from .thresholds import check_scales


@fill_docstring(**TEXTS)
def compare_predictions(
    y_true: Any,
    pred_a: Any,
    pred_b: Any,
    *,
    scoring: Any = None,
    pos_label: Label | None = None,
    threshold: Threshold = None,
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
    verbose: int | None = None,
    accept: Collection[str] = (),
) -> HoldoutComparison:
    """Compare two models' predictions on rows that neither was trained on.

    The answer is about these two fitted models, on more rows like these. The common metrics
    take a jackknife in closed form, and any other scorer a paired bootstrap.

    Parameters
    ----------
    %(y_true)s
    pred_a, pred_b : array-like, dict or Runs
        Each model's predictions for the rows of `y_true`, in the same order. A is the candidate
        and B the baseline. Give what the metric takes: labels, numbers, scores or probabilities.
        Only `threshold` makes labels of scores. For metrics that take different things, give a dict
        with the keys "predict", "predict_proba" or "decision_function". Wrap the predictions of
        several training runs in :class:`Runs`.
    %(scoring_of_predictions)s
    %(pos_label_of_predictions)s
    %(threshold_of_predictions)s
    %(classes)s
    %(names)s
    %(rope)s
    %(relative_rope)s
    %(confidence_level)s
    %(alternative)s
    %(row_options)s
    %(segments_of_pair)s
    %(time_ordered)s
    %(bootstrap_options)s
    %(accept)s

    Returns
    -------
    HoldoutComparison
        The verdict, the gate and the test of each metric. Print it for the report. It holds none
        of the rows.

    Raises
    ------
    ValueError
        If the inputs do not fit each other or the metrics, or if a metric is undefined on these
        rows, as AUC is with fewer than two rows of a class.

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
    resampling = check_resampling(n_resamples, n_jobs, random_state, verbose)
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    systems = {"pred_a": pred_a, "pred_b": pred_b}
    scored = _score_given(
        systems,
        check_names(names),
        y_true,
        per_row,
        scoring,
        pos_label,
        threshold,
        classes,
        options,
        resampling,
    )
    return compare_two(scored, options)


@fill_docstring(**TEXTS)
def compare_fitted(
    estimator_a: Any,
    estimator_b: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    pos_label: Label | None = None,
    threshold: Threshold = None,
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
    verbose: int | None = None,
    accept: Collection[str] = (),
) -> HoldoutComparison:
    """Compare two fitted models on rows that neither was trained on.

    The answer is about these two fitted models, on more rows like these. Nothing is fitted or
    cloned, and each prediction method that the metrics need is called once. The common metrics
    take a jackknife in closed form, and any other scorer a paired bootstrap.

    Parameters
    ----------
    estimator_a, estimator_b : fitted estimator or Runs
        Two fitted models of one task. A is the candidate and B the baseline. Wrap several
        training runs of one system in :class:`Runs`.
    %(X_and_y)s
    %(scoring_of_fitted)s
    %(pos_label)s
    %(threshold)s
    names : pair of str, optional
        What the report calls A and B. By default they are named after their classes.
    %(rope)s
    %(relative_rope)s
    %(confidence_level)s
    %(alternative)s
    %(row_options)s
    %(segments_of_pair)s
    %(time_ordered)s
    %(bootstrap_options)s
    %(accept)s

    Returns
    -------
    HoldoutComparison
        The verdict, the gate and the test of each metric. Print it for the report. It holds none
        of the rows.

    Raises
    ------
    ValueError
        If the inputs do not fit each other or the metrics, or if a metric is undefined on these
        rows, as AUC is with fewer than two rows of a class.
    NotFittedError
        If a model has not been fitted.

    See Also
    --------
    compare_predictions : Takes what the models predicted.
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
    resampling = check_resampling(n_resamples, n_jobs, random_state, verbose)
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    systems = {"estimator_a": estimator_a, "estimator_b": estimator_b}
    names = None if names is None else check_names(names)
    scored = _score_fitted(
        systems, names, X, y, per_row, scoring, pos_label, threshold, options, resampling
    )
    return compare_two(scored, options)


@fill_docstring(**TEXTS)
def rank_predictions(
    y_true: Any,
    predictions: Any,
    *,
    scoring: Any = None,
    pos_label: Label | None = None,
    threshold: Threshold = None,
    classes: ArrayLike | None = None,
    baseline: RowKey | None = None,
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
    verbose: int | None = None,
    accept: Collection[str] = (),
) -> HoldoutLeaderboard:
    """Rank many models' predictions on one held-out set, and tell which may be the best.

    The model with the best score on the main metric leads, and each other one is tested against
    it. The contenders are the models that are not shown to trail by more than the ROPE, allowing
    for the leader having been picked on these rows.

    Parameters
    ----------
    %(y_true)s
    predictions : dict of {name: array-like, dict or Runs}, or data frame
        The predictions of one or more models for the rows of `y_true`; a frame has a column for
        each model. Give what the metric takes: labels, numbers, scores or probabilities. For
        metrics that take different things, give each model a dict with the keys "predict",
        "predict_proba" or "decision_function". A column that is named like the truth, such as
        "label", is left out if it equals `y_true`.
    %(scoring_of_predictions)s
    %(pos_label_of_predictions)s
    %(threshold_of_predictions)s
    %(classes)s
    %(baseline)s
    %(rope)s
    %(relative_rope_of_leader)s
    %(confidence_level_of_ranking)s
    %(row_options)s
    %(segments_of_ranking)s
    %(time_ordered)s
    %(bootstrap_options)s
    %(accept)s

    Returns
    -------
    Leaderboard
        The models, best first. It holds the truth and each model's outputs, as does its saved
        file, so that ``compare`` can test any two.

    Raises
    ------
    ValueError
        If the inputs do not fit each other or the metrics, or if a metric is undefined on these
        rows, as AUC is with fewer than two rows of a class.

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
    resampling = check_resampling(n_resamples, n_jobs, random_state, verbose)
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    reading = Reading()
    names, systems = read_systems("predictions", _without_truth(predictions, y_true, reading))
    scored = _score_given(
        systems, names, y_true, per_row, scoring, pos_label, threshold, classes, options, resampling
    )
    scored.findings |= reading.of_names()
    return rank_all(scored, options, baseline)


@fill_docstring(**TEXTS)
def rank_fitted(
    estimators: Mapping[Any, Any] | Sequence[Any],
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    pos_label: Label | None = None,
    threshold: Threshold = None,
    baseline: RowKey | None = None,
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
    verbose: int | None = None,
    accept: Collection[str] = (),
) -> HoldoutLeaderboard:
    """Rank many fitted models on rows that none was trained on, and tell which may be the best.

    The model with the best score on the main metric leads, and each other one is tested against
    it. The contenders are the models that are not shown to trail by more than the ROPE, allowing
    for the leader having been picked on these rows. Nothing is fitted or cloned.

    Parameters
    ----------
    estimators : dict of {name: fitted estimator or Runs}, or list
        One or more classifiers or regressors of one task. Those of a list are named after their
        classes.
    %(X_and_y)s
    %(scoring_of_fitted)s
    %(pos_label)s
    %(threshold)s
    %(baseline)s
    %(rope)s
    %(relative_rope_of_leader)s
    %(confidence_level_of_ranking)s
    %(row_options)s
    %(segments_of_ranking)s
    %(time_ordered)s
    %(bootstrap_options)s
    %(accept)s

    Returns
    -------
    Leaderboard
        The models, best first. It holds the truth and each model's outputs, as does its saved
        file, so that ``compare`` can test any two. It holds neither `X` nor the models.

    Raises
    ------
    ValueError
        If the inputs do not fit each other or the metrics, or if a metric is undefined on these
        rows, as AUC is with fewer than two rows of a class.
    NotFittedError
        If a model has not been fitted.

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
    resampling = check_resampling(n_resamples, n_jobs, random_state, verbose)
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    if not isinstance(estimators, Mapping | list | tuple):
        raise TypeError(f"estimators must be a dict or a list; got {type(estimators).__name__}.")
    by_key = estimators if isinstance(estimators, Mapping) else dict(enumerate(estimators))
    keys, systems = read_systems("estimators", by_key)
    names = keys if by_key is estimators else None
    scored = _score_fitted(
        systems, names, X, y, per_row, scoring, pos_label, threshold, options, resampling
    )
    return rank_all(scored, options, baseline)


def origin_of(names: tuple[str, ...], systems: Iterable[Any]) -> Origin:
    """Describe systems of which only the names and the numbers of runs are known."""
    return Origin(names=names, shown_names=names, n_runs=tuple(len(runs_of(x)) for x in systems))


def read_systems(argument: str, table: Any) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return the names in a dict or frame of systems, and each system by what messages call it."""
    columns = read_columns(argument, table)
    names = check_model_names(argument, columns)
    return names, {f"{argument}[{key!r}]": system for key, system in columns.items()}


def _without_truth(predictions: Any, y_true: Any, reading: Reading) -> dict[Any, Any]:
    """Return the columns but for any that is y_true, by its name and by its values."""
    columns = read_columns("predictions", predictions)
    for name in [key for key in columns if is_truth(key) or str(key) == own_name(y_true)]:
        column, truth = (to_numpy(values).squeeze() for values in (columns[name], y_true))
        # pandas' NA cannot be compared, and is refused when the rows are read.
        is_whole = not any(flag_missing(values.ravel()).any() for values in (column, truth))
        if is_whole and np.array_equal(column, truth):
            reading.truths.append(str(name))
            del columns[name]
        else:
            reading.suspect("target", [name])
    return columns


def _thresholds_of_runs(
    threshold: Threshold, names: Sequence[str], systems: Mapping[str, Any]
) -> dict[str, float]:
    """Return the threshold of each run that has one, by what messages call the run."""
    each = zip(systems.items(), check_threshold(threshold, names), strict=True)
    return {run: x for system, x in each if x is not None for run in each_run(dict([system]))}


def _score_given(
    systems: Mapping[str, Any],
    names: tuple[str, ...],
    y_true: Any,
    per_row: RowOptions,
    scoring: Any,
    pos_label: Label | None,
    threshold: Threshold,
    classes: ArrayLike | None,
    options: Options,
    resampling: Resampling,
) -> ScoredRows:
    """Read and score what the systems predicted. They are keyed by what messages call them."""
    held_out = read_given(
        y_true,
        each_run(systems),
        per_row,
        scoring=scoring,
        pos_label=pos_label,
        classes=classes,
        thresholds=_thresholds_of_runs(threshold, names, systems),
    )
    check_rope_metrics(options, [metric.name for metric in held_out.metrics])
    check_scales(threshold, held_out.models)
    return score_outputs(held_out, origin_of(names, systems.values()), resampling)


def _score_fitted(
    systems: Mapping[str, Any],
    names: tuple[str, ...] | None,
    X: Any,
    y: Any,
    per_row: RowOptions,
    scoring: Any,
    pos_label: Label | None,
    threshold: Threshold,
    options: Options,
    resampling: Resampling,
) -> ScoredRows:
    """Ask fitted systems for their outputs, and score those. They are keyed as in messages.

    A system's first run supplies its description and, without `names`, its name.
    """
    runs = each_run(systems)
    metrics = metrics_of_fitted(runs, y, scoring)
    check_rope_metrics(options, [metric.name for metric in metrics])
    firsts = [runs_of(system)[0] for system in systems.values()]
    origin = origin_of(names or tuple(default_names(firsts)), systems.values())
    thresholds = _thresholds_of_runs(threshold, origin.names, systems)
    # One model at two thresholds is two ways to predict.
    for edge in dict.fromkeys(map(thresholds.get, runs)):
        refuse_shared_models({key: x for key, x in runs.items() if thresholds.get(key) == edge})
    told = telling_names(origin.names, firsts)
    # The seed of a first run does not tell its system from another.
    is_by_seed = max(origin.n_runs) > 1 and any("random_state=" in name for name in told)
    origin = replace(
        origin,
        shown_names=origin.names if is_by_seed else tuple(told),
        descriptions=tuple(map(in_words, firsts)),
        recipes=tuple(map(recipe, firsts)),
    )
    held_out = read_fitted(
        runs, X, y, per_row, metrics=metrics, pos_label=pos_label, thresholds=thresholds
    )
    check_scales(threshold, held_out.models)
    return score_outputs(held_out, origin, resampling)
