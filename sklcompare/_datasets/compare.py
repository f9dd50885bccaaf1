"""`compare_datasets`, the public entry for scores on many data sets.

It sends each kind of input to its reader in `table` or `frames`, and the checked table to
`benchmark.rank_over_datasets`. The helpers here take what is needed from earlier results: their
scores, metric, direction and unsafe diagnostics.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from .._decision.catalogue import CATALOGUE, Findings
from .._decision.diagnostics import Diagnostic, inherited, warn_of_unsafe
from .._decision.options import check_options
from .._docstrings import fill_docstring
from .._input.frames import has_index, row_labels
from .._input.reading import Reading
from .._input.tables import column_names
from .._input.validation import check_choice, check_flag, check_rope
from .._results.leaderboard import Leaderboard
from .._results.pair import Pair
from .._text import listed, quoted
from .benchmark import Benchmark, rank_over_datasets
from .frames import from_frame
from .table import (
    DatasetScores,
    check_one_sign,
    from_long_table,
    from_rows,
    of_orientation,
    resolve_missing,
)


@fill_docstring()
def compare_datasets(
    scores: Any,
    *,
    model: Any = None,
    dataset: Any = None,
    score: Any = None,
    rope: float = 0.0,
    relative: bool = False,
    greater_is_better: bool | None = None,
    confidence_level: float = 0.95,
    missing: Literal["raise", "worst", "drop"] = "raise",
    accept: Collection[str] = (),
) -> Benchmark:
    """Rank models over many data sets, and test which of them differ on the typical one.

    Each pair gets Wilcoxon's signed-rank test, adjusted by Holm's method. The data sets must be
    independent: folds, seeds and variants of one data set are not.

    Parameters
    ----------
    scores : data frame or dict
        A frame with a row for each data set and a column for each model; its one text column, or
        else its index, names the data sets. Or a long table, with a row for each score. Or a dict
        from each data set to ``{model: score}``, a :class:`Leaderboard`, a :class:`Comparison` or a
        :class:`HoldoutComparison`. The limits are 500 models, 100,000 data sets and 10 million
        scores. A row such as "Average" is left out if its values show that it sums up the others.
    model, dataset : str or list of str, optional
        The columns of a long table that name the model and the data set.
    score : str, optional
        The column of a long table that holds the scores. Several rows for one model and data set,
        such as folds, are averaged, and count as missing if any of them is. If models have
        different numbers of them, the answer is withheld.
    rope : float, default=0.0
        The region of practical equivalence (ROPE): the largest typical difference that does not
        matter, in the units of the scores. Results in `scores` do not bring their own.
    relative : bool, default=False
        Whether to compare ratios instead of differences, and read `rope` as a fraction. Use it for
        a metric whose scale depends on the data set, such as RMSE. The scores must be all positive
        or all negative.
    greater_is_better : bool, optional
        Pass False for a loss. Left out, it is that of the results given. Of bare scores, higher is
        then better if they have no name, or that of a scikit-learn scorer or a common gain. Those
        with any other name, or that look like losses, get no verdict until you say which it is.
    confidence_level : float, default=0.95
        The level of the verdicts, the intervals and the set of contenders.
    missing : {"raise", "worst", "drop"}, default="raise"
        Whether to refuse a missing score, rank it last, or leave out its data set. Dropping
        flatters a model that fails where it would do badly.
    %(accept)s

    Returns
    -------
    Benchmark
        The ranking and the models that could be the best, with a test of any pair. ``print`` it for
        the report.

    Raises
    ------
    ValueError
        If there are fewer than two models or two data sets, if the results differ in their metric,
        if a data set has several rows in a wide table, or if a column holds no numbers.

    See Also
    --------
    compare_estimators, compare_scores : Compare models on one data set.
    sklcompare.baycomp.two_on_multiple : Bayesian tests of two models.

    References
    ----------
    Demšar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7, 2006.

    Benavoli, Corani and Mangili, "Should we really use post-hoc tests based on mean-ranks?",
    JMLR 17, 2016.

    Pratt, "Remarks on zeros and ties in the Wilcoxon signed rank procedures", JASA 54, 1959.

    Examples
    --------
    >>> from sklcompare import compare_datasets
    >>> scores = {
    ...     f"task {n}": {"forest": 80 + n, "boosting": 79 + n + n % 3, "tree": 70 + n // 2}
    ...     for n in range(10)
    ... }
    >>> benchmark = compare_datasets(scores)
    >>> [row.name for row in benchmark.contenders], benchmark.compare("forest", "tree").verdict
    (['forest', 'boosting'], 'a_better')
    """
    options = check_options(
        rope=check_rope(rope),  # which refuses a dict
        relative_rope=check_flag("relative", relative),
        confidence_level=confidence_level,
        accept=accept,
    )
    missing = check_choice("missing", missing, ("raise", "worst", "drop"))
    if greater_is_better is not None:
        greater_is_better = check_flag("greater_is_better", greater_is_better)

    allow_absent = missing != "raise"
    is_long = not (model is None and dataset is None and score is None)
    results: dict[Any, Leaderboard | Pair] = {}
    reading = Reading()
    titles: list[Any] = []  # the headings over a frame's names of data sets
    findings: Findings = {}
    if is_long:
        table, findings = from_long_table(
            scores, reading, allow_absent=allow_absent, model=model, dataset=dataset, score=score
        )
    elif isinstance(scores, Mapping):
        results = {key: x for key, x in scores.items() if isinstance(x, Leaderboard | Pair)}
        _check_one_metric(results)
        rows = {key: _scores_of(key, entry) for key, entry in scores.items()}
        table = from_rows(rows, allow_absent=allow_absent)
        # A row of a frame is named for its data set, which says nothing of the metric.
        reading.own_names = [x.name for key, x in scores.items() if has_index(x) and x.name != key]
    elif column_names(scores) is not None:
        table, titles = from_frame(scores, reading)
    else:
        raise TypeError(
            "scores must be a data frame with a row for each data set, or a dict with an entry "
            f"for each; got {type(scores).__name__}."
        )

    if results:
        first = next(iter(results.values()))
        table = _described_by(first, table, entries=scores.values())
        greater_is_better = _direction_of(first, requested=greater_is_better)
    if not is_long:
        table = table.select(reading.rows_to_keep(table.datasets, table.scores))
    reading.check_independent((), table.datasets)
    # Results say what their scores are. Bare scores are inspected for signs of a misreading.
    findings |= reading.of_names()
    if not results:
        reading.check_models(table.names, table.scores, sizes=True)
        findings |= reading.findings(table.names, table.scores, greater_is_better)
        findings |= {} if is_long else of_orientation(table, isinstance(scores, Mapping), titles)
    from_results = _inherit(results, n_datasets=len(table.datasets))

    table = resolve_missing(table, missing)
    if relative:
        check_one_sign(table)
    if greater_is_better is False:
        options = replace(options, losses=(table.metric,))
    result = rank_over_datasets(table, options, findings, from_results)
    warn_of_unsafe(result.diagnostics, known=options.accept)
    return result


def _inherit(results: Mapping[Any, Leaderboard | Pair], n_datasets: int) -> tuple[Diagnostic, ...]:
    """Return the diagnostics that withheld the data sets' own results, and that carry over."""
    by_code: dict[str, list[Any]] = {}
    for dataset, result in results.items():
        for code in sorted(result.withheld):
            if CATALOGUE[code].is_inherited:
                by_code.setdefault(code, []).append(dataset)
    return tuple(inherited(code, datasets, n_datasets) for code, datasets in by_code.items())


def _check_one_metric(results: Mapping[Any, Leaderboard | Pair]) -> None:
    """Refuse results that differ in their metric or in its direction."""
    datasets = {(result.metric, _direction_of(result)): key for key, result in results.items()}
    if len(datasets) > 1:
        found = [
            f"{quoted(metric)} ({'higher' if is_gain else 'lower'} is better) on {quoted(dataset)}"
            for (metric, is_gain), dataset in datasets.items()
        ]
        raise ValueError(f"The results must share one metric; got {listed(found)}.")


def _direction_of(result: Leaderboard | Pair, requested: bool | None = None) -> bool:
    """Return whether greater is better in a result, which a request must not contradict."""
    greater_is_better = result.metric not in result.options.losses
    if requested is not None and requested != greater_is_better:
        best = "higher" if greater_is_better else "lower"
        raise ValueError(
            f"greater_is_better={requested} would reverse these results, in which {best} "
            f"{quoted(result.metric)} is better. Leave it out."
        )
    return greater_is_better


def _scores_of(dataset: Any, entry: Any) -> Mapping[Any, Any]:
    """Return ``{model: score}`` from one data set's entry: a result, a dict or a Series."""
    if isinstance(entry, Leaderboard):
        return {row.name: row.mean_score for row in sorted(entry.rows, key=lambda row: row.index)}
    if isinstance(entry, Pair):
        return dict(zip(entry.names, (entry.ttest.mean_a, entry.ttest.mean_b), strict=True))
    if isinstance(entry, Mapping):
        return entry
    if models := row_labels(entry):
        if len(set(models)) < len(models):
            raise ValueError(f"scores[{quoted(dataset)}] holds a model's name twice.")
        # A Series' own items() would hide that its scores are rounded to float32.
        return dict(zip(models, np.asarray(entry), strict=True))
    advice = "For a dict of columns, pass pandas.DataFrame(scores)."
    raise TypeError(
        f"scores[{quoted(dataset)}] must be a dict from each model to its score, or a result; got "
        f"{type(entry).__name__}. {'Pass its result_.' if hasattr(entry, 'result_') else advice}"
    )


def _described_by(
    result: Leaderboard | Pair, table: DatasetScores, *, entries: Iterable[Any]
) -> DatasetScores:
    """Give the table a result's metric and labels, and each entry's standard deviations.

    The benchmark's report then shows the metric and the models as the result's own report does.
    """
    shown = result.shown(result.leader) if isinstance(result, Leaderboard) else result.shown()
    labels = dict(zip(result.evidence.names, result.evidence.shown_names, strict=True))
    deviations = [
        [by_model.get(name, np.nan) for name in table.names]
        for by_model in map(_deviations_of, entries)
    ]
    return replace(
        table,
        metric=result.metric,
        loss=shown.metric if shown.sign < 0 else "",
        labels=tuple(labels.get(name, name) for name in table.names),
        deviations=np.array(deviations),
    )


def _deviations_of(entry: Any) -> dict[str, float]:
    """Return each model's standard deviation over splits or runs, where the entry has one."""
    if not isinstance(entry, Leaderboard | Pair):
        return {}
    deviations = entry.evidence.deviations(entry.metric)
    if deviations is None:
        return {}
    return dict(zip(entry.evidence.names, deviations.tolist(), strict=True))
