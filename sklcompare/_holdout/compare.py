"""Fitted models, their predictions, or their per-example scores, on a held-out set."""

import copy
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._decision.diagnostics import Findings, warn_of_unsafe
from .._decision.leaderboard import Leaderboard, rank
from .._decision.options import Options, Rope, check_options, check_rope_metrics
from .._utils.dependence import date_ranks
from .._utils.estimators import default_names, in_words, recipe, telling_names
from .._utils.frames import has_index, labelled_like
from .._utils.labels import Label
from .._utils.long_tables import LongTable, read_long_table
from .._utils.metrics import UNNAMED
from .._utils.tables import (
    find_loss,
    inspect_scores,
    is_split_heading,
    read_columns,
    refuse_long_table,
)
from .._utils.text import listed
from .._utils.validation import (
    Alternative,
    Array,
    Seed,
    as_floats,
    as_vector,
    check_flag,
    check_model_names,
    check_names,
    check_real,
)
from .comparison import HoldoutComparison
from .evidence import Origin
from .inputs import metrics_of_fitted, read_examples, read_fitted, read_given
from .layout import RowOptions
from .metrics.bootstrap import Resampling, check_resampling
from .runs import Runs, each_run, refuse_matrices, runs_of
from .scored import ScoredRows, score_examples, score_outputs

FILL_ADVICE = "If a missing answer is a failure, pass its score, such as missing=0."
RUN_HEADING = re.compile(r"(\w+_)?(seed|run|random_state)(_?(id|idx|index))?", re.IGNORECASE)
SAMPLE_HEADINGS = ("sample", "attempt", "epoch", "trial")
COLUMNS = ("groups", "sample_weight", "segments")  # which may name a long table's columns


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
    origin = _origin(check_names(names), systems.values())
    reading = {"scoring": scoring, "pos_label": pos_label, "classes": classes}
    held_out = read_given(y_true, each_run(systems), per_row, **reading)
    check_rope_metrics(options, [metric.name for metric in held_out.metrics])
    return _compare(score_outputs(held_out, origin, resampling), options)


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
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    systems = {"estimator_a": estimator_a, "estimator_b": estimator_b}
    names = None if names is None else check_names(names)
    scored = _score_fitted(systems, names, X, y, per_row, scoring, pos_label, options, resampling)
    return _compare(scored, options)


def compare_per_example(
    scores_a: ArrayLike | Runs,
    scores_b: ArrayLike | Runs,
    *,
    greater_is_better: bool | None = None,
    names: Sequence[str] = ("A", "B"),
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    segments: ArrayLike | None = None,
    time_ordered: bool | None = None,
    accept: Collection[str] = (),
) -> HoldoutComparison:
    """Compare the means of two systems' scores on the same independent examples.

    The scores may be a judge's grades, each query's NDCG, or losses. They must not be the
    scores of cross-validation folds, which share training rows: this test would be far too
    sure of them. Give those to :func:`correlated_ttest`.

    Parameters
    ----------
    scores_a, scores_b : array-like of shape (n_examples,), or Runs
        Each system's score on each example, in the same order. B is the baseline.
    greater_is_better : bool, optional
        False for a loss. Left out it is True, but scores that look like losses get no verdict.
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
        losses=_losses(greater_is_better),
    )
    systems = {"scores_a": scores_a, "scores_b": scores_b}
    origin, runs = _origin(check_names(names), systems.values()), each_run(systems)
    refuse_matrices(runs)
    scores, layout = read_examples(runs, RowOptions(groups, sample_weight, segments, time_ordered))
    findings = _of_indexes(runs.values())
    headings = [getattr(run, "name", None) or "" for run in runs.values()]
    for labels in (headings, origin.names) if greater_is_better is None else ():
        if loss := find_loss(labels, _mean_of_runs(scores, origin)):
            findings["looks_like_loss"] = {} if loss == "rank" else {"word": loss}
    return _compare(score_examples(scores, layout, origin, findings), options)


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
) -> Leaderboard:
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
    names, systems = _read_systems("predictions", predictions)
    if (heading := getattr(y_true, "name", None)) and isinstance(heading, str) and heading in names:
        raise ValueError(f"predictions holds {heading!r}, which is y_true. Drop that column.")
    reading = {"scoring": scoring, "pos_label": pos_label, "classes": classes}
    held_out = read_given(y_true, each_run(systems), per_row, **reading)
    check_rope_metrics(options, [metric.name for metric in held_out.metrics])
    return _rank(score_outputs(held_out, _origin(names, systems.values()), resampling), options)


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
) -> Leaderboard:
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
    keys, systems = _read_systems("estimators", by_key)
    names = keys if by_key is estimators else None
    scored = _score_fitted(systems, names, X, y, per_row, scoring, pos_label, options, resampling)
    return _rank(scored, options)


def rank_per_example(
    scores: Any,
    *,
    model: Any = None,
    example: Any = None,
    score: Any = None,
    run: Any = None,
    missing: float | Literal["raise"] = "raise",
    greater_is_better: bool | None = None,
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    groups: Any = None,
    sample_weight: Any = None,
    segments: Any = None,
    time_ordered: bool | None = None,
    accept: Collection[str] = (),
) -> Leaderboard:
    """Rank many systems by their mean score on the same examples, and tell which may be the best.

    Parameters
    ----------
    scores : dict of {name: scores or Runs}, or data frame
        A column for each system, or a long table with a row for each score.
    model, example, score : column names, optional
        Those of a long table. Rows pair by `example`, and several for one model and example are
        averaged. `model` and `example` may be lists of columns.
    run : column name, optional
        That of a long table which tells a model's training runs apart; see :class:`Runs`.
    missing : "raise" or float, default="raise"
        The score of a system on an example for which it has none.
    greater_is_better, rope, relative_rope, confidence_level, accept : optional
        As in :func:`compare_per_example`. A relative ROPE is a share of the leader's score.
    groups, sample_weight, segments, time_ordered : optional
        As in :func:`compare_predictions`. With a long table, the first three name its columns.

    Returns
    -------
    Leaderboard
        It holds every score, so that ``compare`` can test any two systems.

    See Also
    --------
    compare_scores : For the scores of folds, which are not independent examples.

    Examples
    --------
    >>> from sklcompare import rank_per_example
    >>> grades = {
    ...     "system": ["large"] * 40 + ["small"] * 39,
    ...     "question": [*range(40), *range(39)],
    ...     "correct": [1] * 40 + [1, 0, 1] * 13,
    ... }
    >>> rank_per_example(grades, model="system", example="question", score="correct", missing=0)
    Leaderboard(leader='large', metric='score', n_rows=2, n_contenders=1)
    """
    options = check_options(
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        accept=accept,
        losses=_losses(greater_is_better),
    )
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    fill = None if isinstance(missing, str) and missing == "raise" else missing
    if fill is not None and not math.isfinite(fill := check_real("missing", fill)):
        raise ValueError(f"missing must be 'raise' or a finite score; got {missing}.")
    if model is example is score is run is None:
        origin, runs, dates = *_read_wide_table(scores, fill), None
    else:
        headings = {"model": model, "example": example, "score": score, "run": run}
        long = read_long_table(scores, "example", fill=fill, **headings)
        if fill is None:
            long.refuse_missing(FILL_ADVICE)
        _refuse_other_units(long, headings)
        origin, runs, dates = _read_long_table(long)
        per_row = per_row._replace(**{x: _column(long, x, getattr(per_row, x)) for x in COLUMNS})
    kept, layout = read_examples(runs, per_row)
    findings = _of_indexes(runs.values()) | inspect_scores(
        origin.names,
        _mean_of_runs(kept, origin),
        greater_is_better=greater_is_better,
        heading=score,
    )
    return _rank(score_examples(kept, layout, origin, findings, dates), options)


def _losses(greater_is_better: bool | None) -> tuple[str, ...]:
    if greater_is_better is None or check_flag("greater_is_better", greater_is_better):
        return ()
    return (UNNAMED,)


def _origin(names: tuple[str, ...], systems: Iterable[Any]) -> Origin:
    return Origin(names=names, shown_names=names, n_runs=tuple(len(runs_of(x)) for x in systems))


def _read_systems(argument: str, table: Any) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return the names, and each system by what messages should call it."""
    columns = read_columns(argument, table)
    names = check_model_names(argument, columns)
    return names, {f"{argument}[{key!r}]": system for key, system in columns.items()}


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
    origin = _origin(names or tuple(default_names(firsts)), systems.values())
    origin = replace(
        origin,
        shown_names=tuple(telling_names(origin.names, firsts)),
        descriptions=tuple(map(in_words, firsts)),
        recipes=tuple(map(recipe, firsts)),
    )
    held_out = read_fitted(runs, X, y, per_row, metrics=metrics, pos_label=pos_label)
    return score_outputs(held_out, origin, resampling)


def _read_wide_table(table: Any, fill: float | None) -> tuple[Origin, dict[str, Any]]:
    names, systems = _read_systems("scores", table)
    runs = each_run(systems)
    refuse_matrices(runs)
    if len(runs) == len(systems):
        refuse_long_table("scores", table, function="rank_per_example", unit="example")
    if folds := list(filter(is_split_heading, names)):
        raise ValueError(
            f"scores has a column {folds[0]!r}, so its rows seem to be folds or seeds, which are "
            "no independent examples. Use compare_scores for folds, and Runs for seeds."
        )
    n_missing = []
    for argument, given in runs.items():
        values = as_floats(argument, as_vector(argument, given))
        n_missing.append(int(np.isnan(values).sum()))
        if n_missing[-1] and fill is not None:
            runs[argument] = labelled_like(given, np.where(np.isnan(values), fill, values))
    if any(n_missing) and fill is None:
        lacking = [f"{key} lacks {n:,}" for key, n in zip(runs, n_missing, strict=True) if n]
        raise ValueError(f"Every model needs every score, but {listed(lacking)}. {FILL_ADVICE}")
    return _with_missing(_origin(names, systems.values()), n_missing), runs


def _read_long_table(long: LongTable) -> tuple[Origin, dict[str, Any], Array | None]:
    """Also return the ranks of any dates among the columns that name the examples."""
    n_runs = tuple(np.bincount(long.run_models).tolist())
    origin = Origin(names=long.names, shown_names=long.names, n_runs=n_runs)
    runs = {f"run {place} of scores": scores for place, scores in enumerate(long.scores)}
    keys = zip(*long.units, strict=True) if isinstance(long.units[0], tuple) else [long.units]
    dates = next((ranks for key in keys if (ranks := date_ranks(key)) is not None), None)
    return _with_missing(origin, long.is_missing.sum(axis=1)), runs, dates


def _column(long: LongTable, argument: str, heading: Any) -> Any:
    if argument == "segments" and isinstance(heading, list) and len(heading) <= len(long.columns):
        return {each: long.per_unit(argument, each) for each in heading}
    return None if heading is None else long.per_unit(argument, heading)


def _refuse_other_units(long: LongTable, headings: Mapping[str, Any]) -> None:
    """Refuse folds or samples that would count as examples, and runs that would be averaged."""
    named = {key: x if isinstance(x, list) else [x] for key, x in headings.items()}
    for heading in named["example"]:
        is_unit = is_split_heading(heading)
        if len(named["example"]) > 1:  # beside an id, "split" names a part of a data set
            is_unit = (is_unit and heading != "split") or heading in SAMPLE_HEADINGS
        if is_unit:
            raise ValueError(
                f"The values of {heading!r} seem not to be independent examples. Folds go to "
                "compare_scores, and seeds to run=; samples are averaged if example leaves them "
                "out. If they are examples after all, rename the column."
            )
    for heading in long.columns if long.counts.max() > 1 and headings["run"] is None else ():
        if RUN_HEADING.fullmatch(str(heading)) and heading not in chain(*named.values()):
            raise ValueError(
                f"The rows of one model and example would be averaged over {heading!r}. If those "
                f"are training runs, that hides their noise: pass run={heading!r}. If they are "
                "samples from one model, drop the column."
            )


def _with_missing(origin: Origin, of_runs: ArrayLike) -> Origin:
    starts = np.cumsum([0, *origin.n_runs[:-1]])
    return replace(origin, n_missing=tuple(np.add.reduceat(of_runs, starts).tolist()))


def _mean_of_runs(scores: Sequence[Array], origin: Origin) -> Array:
    """Return shape (n_examples, n_systems)."""
    runs = iter(scores)
    return np.array([sum(islice(runs, n)) / n for n in origin.n_runs]).T


def _of_indexes(runs: Iterable[Any]) -> Findings:
    first, *others = [run.index for run in runs if has_index(run)] or [None]
    for index in others:
        if not index.equals(first) and not index.to_flat_index().isin(first.to_flat_index()).any():
            return {"unpaired_index": {}}
    return {}


def _compare(scored: ScoredRows, options: Options) -> HoldoutComparison:
    result = scored.pair(0, 1).compare(next(iter(scored.metrics)), options)
    warn_of_unsafe(result.diagnostics, known=options.accept)
    return result


def _rank(scored: ScoredRows, options: Options) -> Leaderboard:
    # The board outlives this call, and the user may overwrite the arrays that it would share.
    scored = copy.deepcopy(scored)
    # Ties go to the first name, so that the order of the models changes no contender.
    favoured = (-np.argsort(np.argsort(scored.names))).tolist()
    board = rank(scored, next(iter(scored.metrics)), options, favoured=favoured)
    warn_of_unsafe(board.diagnostics, known=options.accept)
    return board
