"""The front door for scores on many data sets."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from .._decision.diagnostics import Diagnostic, inherited, warn_of_unsafe
from .._decision.leaderboard import Leaderboard
from .._decision.pair import Pair
from .._decision.ttest import TTestResult
from .._report.ttest import ShownTest
from .._utils.tables import column_names
from .._utils.text import listed, quoted
from .._utils.validation import (
    check_choice,
    check_flag,
    check_level,
    check_rope,
)
from .benchmark import Benchmark, rank_over_datasets
from .frames import from_frame
from .pairs import PairOptions
from .table import DatasetScores, check_one_sign, from_rows, resolve_missing

# These are about one data set's interval or question, and a ranking uses only its mean scores.
NOT_INHERITED = {
    *("constant_difference", "few_disagreements", "few_groups", "serial_dependence"),
    *("time_ordered", "wide_rope", "low_confidence", "many_repeats"),
}


def compare_datasets(
    scores: Any,
    *,
    rope: float = 0.0,
    relative: bool = False,
    greater_is_better: bool | None = None,
    confidence_level: float = 0.95,
    missing: Literal["raise", "worst", "drop"] = "raise",
    accept: Collection[str] = (),
) -> Benchmark:
    """Rank models over many data sets, and test which of them differ on the typical one.

    Each pair gets Wilcoxon's signed-rank test, adjusted by Holm's method. The data sets must
    be independent: folds, seeds and variants of one data set are not.

    Parameters
    ----------
    scores : data frame or dict
        A frame with a row for each data set and a column for each model; its one text column,
        or else its index, names the data sets. Or a dict from each data set to
        ``{model: score}``, a :class:`Leaderboard`, a :class:`Comparison` or a
        :class:`HoldoutComparison`. The limits are 500 models, 100,000 data sets and 10 million
        scores.
    rope : float, default=0.0
        The region of practical equivalence: typical differences up to this size do not matter.
    relative : bool, default=False
        Compare ratios instead of differences, and read `rope` as a fraction. Use it for a
        metric whose scale depends on the data set, such as RMSE.
    greater_is_better : bool, optional
        False for a loss. By default it is that of the results given, or else True.
    confidence_level : float, default=0.95
        The level of the verdicts, the intervals and the set of contenders.
    missing : {"raise", "worst", "drop"}, default="raise"
        Refuse a missing score, rank it last, or leave out its data set. Dropping flatters a
        model that fails where it would do badly.
    accept : collection of str, default=()
        The codes of unsafe diagnostics that you have looked into. Any other withholds the answer.

    Returns
    -------
    Benchmark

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
    rope, relative = check_rope(rope), check_flag("relative", relative)
    confidence_level = check_level("confidence_level", confidence_level)
    missing = check_choice("missing", missing, ("raise", "worst", "drop"))
    if greater_is_better is not None:
        greater_is_better = check_flag("greater_is_better", greater_is_better)

    if isinstance(scores, Mapping):
        table, direction = _from_dict(scores, allow_absent=missing != "raise")
    elif column_names(scores) is not None:
        table, direction = from_frame(scores), None
    else:
        raise TypeError(
            "scores must be a data frame with a row for each data set, or a dict with an entry "
            f"for each; got {type(scores).__name__}."
        )
    if direction is not None and greater_is_better not in (None, direction):
        raise ValueError(
            f"greater_is_better={greater_is_better} would reverse these results, in which "
            f"{'higher' if direction else 'lower'} {quoted(table.metric)} is better. Leave it out."
        )
    table = resolve_missing(table, missing)
    if relative:
        check_one_sign(table)
    if greater_is_better is None:
        greater_is_better = True if direction is None else direction
    options = PairOptions(
        rope=rope,
        relative=relative,
        greater_is_better=greater_is_better,
        confidence_level=confidence_level,
    )
    result = rank_over_datasets(
        table, options, accept=accept, findings={}, inherited=_inherit(scores)
    )
    warn_of_unsafe(result.diagnostics, known=result.accept)
    return result


def _inherit(scores: Any) -> tuple[Diagnostic, ...]:
    """Pass on what withheld the data sets' own results, under the same codes."""
    by_code: dict[str, list[Any]] = {}
    for dataset, entry in scores.items() if isinstance(scores, Mapping) else ():
        if isinstance(entry, Leaderboard | Pair):
            for code in sorted(set(entry.withheld) - NOT_INHERITED):
                by_code.setdefault(code, []).append(dataset)
    return tuple(inherited(code, datasets, len(scores)) for code, datasets in by_code.items())


def _from_dict(
    scores: Mapping[Any, Any], *, allow_absent: bool
) -> tuple[DatasetScores, bool | None]:
    """Return the table and, if any entries are results, whether greater is better."""
    rows = {key: _scores_of(key, entry) for key, entry in scores.items()}
    results = {key: x for key, x in scores.items() if isinstance(x, Leaderboard | Pair)}
    metrics = {(x.metric, _test_of(x).greater_is_better): key for key, x in results.items()}
    if len(metrics) > 1:
        found = [
            f"{quoted(metric)} ({'higher' if is_gain else 'lower'} is better) on {quoted(key)}"
            for (metric, is_gain), key in metrics.items()
        ]
        raise ValueError(f"The results must share one metric; got {listed(found)}.")
    table = from_rows(rows, allow_absent=allow_absent)
    if not results:
        return table, None

    (((metric, greater_is_better), key),) = metrics.items()
    reading, labels = _as_shown(results[key])
    spreads = [_deviations_of(entry) for entry in scores.values()]
    table = replace(
        table,
        metric=metric,
        loss=reading.metric if reading.sign < 0 else "",
        labels=tuple(labels.get(name, name) for name in table.names),
        deviations=np.array([[row.get(name, np.nan) for name in table.names] for row in spreads]),
    )
    return table, greater_is_better


def _scores_of(dataset: Any, entry: Any) -> Mapping[Any, Any]:
    if isinstance(entry, Leaderboard):
        return {row.name: row.mean_score for row in sorted(entry.rows, key=lambda row: row.index)}
    if isinstance(entry, Pair):
        return dict(zip(entry.names, (entry.ttest.mean_a, entry.ttest.mean_b), strict=True))
    if hasattr(entry, "items"):  # a dict or a Series
        if len(row := dict(entry.items())) < len(list(entry.keys())):
            raise ValueError(f"scores[{quoted(dataset)}] holds a model's name twice.")
        return row
    advice = "For a dict of columns, pass pandas.DataFrame(scores)."
    raise TypeError(
        f"scores[{quoted(dataset)}] must be a dict from each model to its score, or a result; got "
        f"{type(entry).__name__}. {'Pass its result_.' if hasattr(entry, 'result_') else advice}"
    )


def _test_of(result: Leaderboard | Pair) -> TTestResult:
    return result.leader.ttest if isinstance(result, Leaderboard) else result.ttest


def _as_shown(result: Leaderboard | Pair) -> tuple[ShownTest, dict[str, str]]:
    """Return how the result's own report shows its metric, and its models."""
    if isinstance(result, Leaderboard):
        labels = {row.name: result.shown(row).test.names[1] for row in result.rows}
        return result.shown(result.leader), labels
    reading = result.shown()
    return reading, dict(zip(result.names, reading.test.names, strict=True))


def _deviations_of(entry: Any) -> dict[str, float]:
    spreads = (
        entry.evidence.deviations(entry.metric) if isinstance(entry, Leaderboard | Pair) else None
    )
    return {} if spreads is None else dict(zip(entry.evidence.names, spreads.tolist(), strict=True))
