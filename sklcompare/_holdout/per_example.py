"""The public functions for a score on each example, in a wide table or a long one.

There is no truth and no scorer here: the one metric is the mean of the scores. What is read goes
to `score_examples`, and from there the same way as predictions do.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._decision.catalogue import Findings
from .._decision.options import Rope, bare_losses, check_options
from .._docstrings import fill_docstring
from .._input import words
from .._input.frames import has_index, take_params
from .._input.long_tables import refuse_unshared
from .._input.reading import MAX_LABELS, Reading
from .._input.tables import (
    check_orientation,
    column_names,
    index_of,
    layouts,
    own_name,
    read_scores,
)
from .._input.validation import check_finite, check_names, check_real
from .._results.rows import RowKey
from .._text import listed
from .._typing import Alternative, Array
from .compare import origin_of, read_systems
from .comparison import HoldoutComparison, compare_two
from .docstrings import TEXTS
from .evidence import Origin
from .layout import Layout, RowOptions, read_layout
from .leaderboard import HoldoutLeaderboard, rank_all
from .long_examples import FILL_ADVICE, read_long_examples
from .runs import Runs, each_run, refuse_matrices
from .scoring import score_examples

# A Series called "test_score", as by cross_validate, may hold folds up to this length. The value is
# a judgement.
MAX_TEST_SCORES = 100
# A table with more systems than this for each example is probably on its side. It is a judgement.
MAX_MODELS_PER_EXAMPLE = 3


@fill_docstring(**TEXTS)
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
    scores_a, scores_b : array-like of shape (n_rows,), or Runs
        Each system's score on each example, with a row for each example in the same order. A is
        the candidate and B the baseline. If an example has several rows, such as several grades,
        make them a group. Wrap the scores of several training runs in :class:`Runs`.
    %(greater_is_better)s
    %(names)s
    %(one_rope)s
    %(relative_rope)s
    %(confidence_level)s
    %(alternative)s
    %(row_options)s
    %(segments_of_pair)s
    %(time_ordered)s
    %(accept)s

    Returns
    -------
    HoldoutComparison
        The verdict, the gate and the test of the mean scores. Its one metric is called "score".

    Raises
    ------
    ValueError
        If a score is missing or infinite, or if the lengths differ.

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
        losses=bare_losses(greater_is_better),
    )
    systems = {"scores_a": scores_a, "scores_b": scores_b}
    origin = origin_of(check_names(names), systems.values())
    reading, per_row = Reading(), RowOptions(groups, sample_weight, segments, time_ordered)
    arrays, runs, per_row = _read_runs(each_run(systems), per_row, reading)
    scores, layout = _lay_out(arrays, runs, per_row)
    findings = reading.findings(origin.names, _means(scores, origin), greater_is_better)
    findings |= _of_indexes(runs)
    scored = score_examples(scores, layout, origin, findings, given=list(runs.values()))
    return compare_two(scored, options)


@fill_docstring(**TEXTS)
def rank_per_example(
    scores: Any,
    *,
    model: Any = None,
    example: Any = None,
    score: Any = None,
    run: Any = None,
    missing: float | Literal["raise"] = "raise",
    greater_is_better: bool | None = None,
    baseline: RowKey | None = None,
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    groups: Any = None,
    sample_weight: Any = None,
    segments: Any = None,
    time_ordered: bool | None = None,
    accept: Collection[str] = (),
) -> HoldoutLeaderboard:
    """Rank many systems by their mean score on the same examples, and tell which may be the best.

    The system with the best mean leads, and each other one is tested against it. The contenders
    are the systems that are not shown to trail by more than the ROPE, allowing for the leader
    having been picked on these examples. The examples must not be cross-validation folds.

    Parameters
    ----------
    scores : dict of {name: array-like or Runs}, or data frame
        A wide table, with a column for each system and a row for each example. Or a long table,
        with a row for each score, whose columns `model`, `example` and `score` name. An example
        such as "Total" is left out if its scores show that it sums up the others.
    model : column name or list of column names, optional
        The column of a long table that names the system.
    example : column name or list of column names, optional
        The column of a long table that names the example. Scores are paired by it, and several
        for one system and example are averaged; if their number varies, the answer is withheld.
        Examples that are not named by dates or numbers are taken in the table's order, if that is
        the same for every system.
    score : column name, optional
        The column of a long table that holds the scores.
    run : column name, optional
        The column of a long table that tells a system's training runs apart, such as its seed.
        The intervals then allow for the noise of the runs, as with :class:`Runs`.
    missing : "raise" or float, default="raise"
        The score of a system on an example for which it has none, such as 0 for a failure to
        answer. By default a missing score is an error, since dropping it would flatter the system.
    %(greater_is_better)s
    %(baseline)s
    %(one_rope)s
    %(relative_rope_of_leader)s
    %(confidence_level_of_ranking)s
    groups : array-like of shape (n_examples,) or column name, optional
        Each example's group, such as its document or, with a long table, the column that holds
        it. The examples of one group count as one piece of evidence.
    sample_weight : array-like of shape (n_examples,) or column name, optional
        Each example's weight in the means or, with a long table, the column that holds it.
        Weights are importances, not counts. Examples of weight 0 are dropped.
    segments : array-like of shape (n_examples,), frame, dict or column names, optional
        Each example's segment, such as its topic, in one column or several. With a long table,
        give a column's name or a list of names. The leaderboard's ``segments`` then holds the
        contenders within each segment, of which there may be up to 1,000.
    %(time_ordered)s
    %(accept)s

    Returns
    -------
    Leaderboard
        The systems, best first, on the one metric "score". It holds every score, as does its
        saved file, so that ``compare`` can test any two systems.

    Raises
    ------
    ValueError
        If a score is missing and `missing` gives none, if `missing` is the best of all the
        scores, or if a column of a wide table holds no numbers.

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
        losses=bare_losses(greater_is_better),
    )
    per_row = RowOptions(groups, sample_weight, segments, time_ordered)
    fill = None if isinstance(missing, str) and missing == "raise" else missing
    if fill is not None and not math.isfinite(fill := check_real("missing", fill)):
        raise ValueError(f"missing must be 'raise' or a finite score; got {missing}.")
    reading = Reading()
    if model is example is score is run is None:
        origin, arrays, runs, per_row = _read_wide_table(scores, per_row, fill, reading)
        findings = _of_indexes(runs)
        dates, ids = None, None
    else:
        headings = {"model": model, "example": example, "score": score, "run": run}
        origin, runs, per_row, findings, dates, ids = read_long_examples(
            scores, headings, per_row, fill, reading
        )
        arrays = list(runs.values())
    kept, layout = _lay_out(arrays, runs, per_row)
    if fill is not None and any(origin.n_missing):
        _refuse_flattering_fill(fill, kept, is_loss=bool(options.losses))
        origin = replace(origin, fills=(fill,) * len(origin.names))
    means = _means(kept, origin)
    reading.check_models(origin.names, means)
    reading.suspect("truth", filter(words.is_truth, origin.names))
    findings |= reading.findings(origin.names, means, greater_is_better)
    scored = score_examples(kept, layout, origin, findings, dates, ids, list(runs.values()))
    return rank_all(scored, options, baseline)


def _read_wide_table(
    table: Any, per_row: RowOptions, fill: float | None, reading: Reading
) -> tuple[Origin, list[Array], Mapping[str, Any], RowOptions]:
    """Read a column for each system as `_read_runs` does, with `fill` for any missing score."""
    names, systems = read_systems("scores", table)
    for argument, given in per_row._asdict().items():
        for heading in column_names(given) or [getattr(given, "name", given)]:
            if isinstance(heading, str) and heading in names:
                raise ValueError(
                    f"scores holds {heading!r}, which would be ranked as a model. Drop that "
                    f"column, and give {argument} its values."
                )
    check_orientation(table, reading)
    advice = layouts("rank_per_example", "example", names)
    arrays, runs, per_row = _read_runs(each_run(systems), per_row, reading, advice)
    if len(names) > MAX_MODELS_PER_EXAMPLE * len(arrays[0]):
        reading.suspect("few_rows", index_of(runs.values(), len(arrays[0])))
    n_missing = [int(np.isnan(array).sum()) for array in arrays]
    if any(n_missing):
        refuse_unshared(list(runs), np.isnan(arrays))
        if fill is None:
            lacking = [f"{key} lacks {n:,}" for key, n in zip(runs, n_missing, strict=True) if n]
            raise ValueError(f"Every model needs every score, but {listed(lacking)}. {FILL_ADVICE}")
        arrays = [np.where(np.isnan(array), fill, array) for array in arrays]
    return origin_of(names, systems.values()).with_missing(n_missing), arrays, runs, per_row


def _read_runs(
    runs: Mapping[str, Any], per_row: RowOptions, reading: Reading, advice: str = ""
) -> tuple[list[Array], Mapping[str, Any], RowOptions]:
    """Return each run's scores as floats and as given, and the row options, less any summary row.

    `advice` ends the message about a run that holds no numbers.
    """
    refuse_matrices(runs)
    arrays = read_scores(runs, advice)
    n_rows, reading.own_names = len(arrays[0]), list(map(own_name, runs.values()))
    labels = index_of(runs.values(), n_rows)
    if not isinstance(labels, range) and n_rows <= MAX_LABELS and labels.is_unique:
        # Beside an id, "split" names a part of a data set.
        are_splits = all(words.is_heading_of(name, words.SPLITS) for name in labels.names)
        reading.check_independent(labels.names if are_splits else (), labels)
        if "test_score" in reading.own_names and n_rows <= MAX_TEST_SCORES:
            reading.suspect("dependent", ["test_score"])
    kept = reading.rows_to_keep(labels, np.array(arrays).T)
    if kept.all():
        return arrays, runs, per_row
    rows, options = np.flatnonzero(kept), per_row._asdict()
    if isinstance(per_row.segments, Mapping):
        options["segments"] = take_params(per_row.segments, rows, n_rows)
    per_row = RowOptions(**take_params(options, rows, n_rows))
    return [array[rows] for array in arrays], take_params(runs, rows, n_rows), per_row


def _refuse_flattering_fill(fill: float, scores: Sequence[Array], *, is_loss: bool) -> None:
    """Refuse a score for missing answers that is as good as the best of the real ones."""
    low, high = min(x.min() for x in scores), max(x.max() for x in scores)
    if low < high and (fill <= low if is_loss else fill >= high):
        raise ValueError(
            f"missing={fill:g} is the best of all the scores, so a model would win by failing to "
            f"answer. Pass the score of a failure, such as {high if is_loss else low:g}."
        )


def _lay_out(
    arrays: Sequence[Array], runs: Mapping[str, Any], per_row: RowOptions
) -> tuple[list[Array], Layout]:
    """Check each run's scores and the row options, and return the scores of the rows to keep."""
    for name, array in zip(runs, arrays, strict=True):
        check_finite(name, array, if_missing=FILL_ADVICE)
    layout = read_layout(len(arrays[0]), runs, per_row)
    return [layout.keep(array) for array in arrays], layout


def _means(scores: Sequence[Array], origin: Origin) -> Array:
    """Average each system's runs, into shape (n_rows, n_systems)."""
    each = iter(scores)
    return np.array([sum(islice(each, n)) / n for n in origin.n_runs]).T


def _of_indexes(runs: Mapping[str, Any]) -> Findings:
    """Find Series that share no index value, and so were paired by position."""
    first, *others = [x.index.to_flat_index() for x in runs.values() if has_index(x)] or [None]
    is_unpaired = any(not (index.equals(first) or index.isin(first).any()) for index in others)
    return {"unpaired_index": {}} if is_unpaired else {}
