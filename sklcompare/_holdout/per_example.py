"""The public functions for a score on each example, in a wide table or a long one.

There is no truth and no scorer here: the one metric is the mean of the scores. Most of this module
refuses tables whose rows are not independent examples, such as folds. What passes goes to
`score_examples`, and from there the same way as predictions do.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._decision.catalogue import Findings
from .._decision.options import Rope, bare_losses, check_options
from .._docstrings import fill_docstring
from .._input.frames import has_index, index_levels, labelled_like, row_labels
from .._input.tables import (
    SPLIT_HEADING,
    are_folds,
    column_names,
    inspect_scores,
    is_split_heading,
    loss_in_names,
    refuse_long_table,
    refuse_mixed_metrics,
    refuse_total_row,
)
from .._input.validation import (
    as_floats,
    as_vector,
    check_finite,
    check_length,
    check_names,
    check_real,
)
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

# Both limits are judgements. Longer scores are not searched for the labels of folds, which would
# be slow for a million examples.
MAX_FOLDS = 1000
# A Series called "test_score", as by cross_validate, is taken for folds up to this length.
MAX_TEST_SCORES = 100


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
        If a score is missing or infinite, if the lengths differ, or if the scores are labelled as
        those of folds.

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
    origin, runs = origin_of(check_names(names), systems.values()), each_run(systems)
    refuse_matrices(runs)
    scores, layout = read_examples(runs, RowOptions(groups, sample_weight, segments, time_ordered))
    findings = _inspect(runs, scores, origin, greater_is_better)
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
        with a row for each score, whose columns `model`, `example` and `score` name.
    model : column name or list of column names, optional
        The column of a long table that names the system.
    example : column name or list of column names, optional
        The column of a long table that names the example. Scores are paired by it, and several
        for one system and example are averaged. Examples that are not named by dates or numbers
        are taken in the table's order, if that is the same for every system.
    score : column name, optional
        The column of a long table that holds the scores.
    run : column name, optional
        The column of a long table that tells a system's training runs apart, such as its seed.
        The intervals then allow for the noise of the runs, as with :class:`Runs`.
    missing : "raise" or float, default="raise"
        The score of a system on an example for which it has none, such as 0 for a failure to
        answer. By default a missing score is an error, since dropping it would flatter the system.
    %(greater_is_better)s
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
        scores, or if the examples seem to be folds or seeds.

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
    if model is example is score is run is None:
        origin, runs = _read_wide_table(scores, per_row, fill)
        findings: Findings = {}
        dates, ids = None, None
    else:
        headings = {"model": model, "example": example, "score": score, "run": run}
        origin, runs, per_row, findings, dates, ids = read_long_examples(
            scores, headings, per_row, fill
        )
    kept, layout = read_examples(runs, per_row)
    if fill is not None and any(origin.n_missing):
        _refuse_flattering_fill(fill, kept, is_loss=bool(options.losses))
    findings |= _inspect(runs, kept, origin, greater_is_better, score)
    scored = score_examples(kept, layout, origin, findings, dates, ids, list(runs.values()))
    return rank_all(scored, options)


def _read_wide_table(
    table: Any, per_row: RowOptions, fill: float | None
) -> tuple[Origin, dict[str, Any]]:
    """Read a column for each system, and return each run's scores with `fill` for any missing."""
    names, systems = read_systems("scores", table)
    for argument, given in per_row._asdict().items():
        for heading in column_names(given) or [getattr(given, "name", given)]:
            if isinstance(heading, str) and heading in names:
                raise ValueError(
                    f"scores holds {heading!r}, which would be ranked as a model. Drop that "
                    f"column, and give {argument} its values."
                )
    refuse_mixed_metrics("scores", names)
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
    return origin_of(names, systems.values()).with_missing(n_missing), runs


def _refuse_flattering_fill(fill: float, scores: Sequence[Array], *, is_loss: bool) -> None:
    """Refuse a score for missing answers that is as good as the best of the real ones."""
    low, high = min(x.min() for x in scores), max(x.max() for x in scores)
    if low < high and (fill <= low if is_loss else fill >= high):
        raise ValueError(
            f"missing={fill:g} is the best of all the scores, so a model would win by failing to "
            f"answer. Pass the score of a failure, such as {high if is_loss else low:g}."
        )


def _inspect(
    runs: Mapping[str, Any],
    scores: Sequence[Array],
    origin: Origin,
    greater_is_better: bool | None,
    heading: Any = None,
) -> Findings:
    """Return what the scores' names, sizes and indexes give reason to doubt.

    `runs` holds each run's scores as they were given, and `scores` as they were read. `heading` is
    the name of a long table's column of scores.
    """
    each = iter(scores)
    means = np.array([sum(islice(each, n)) / n for n in origin.n_runs]).T
    findings = inspect_scores(
        origin.names, means, greater_is_better=greater_is_better, heading=heading
    )
    own_names = [getattr(run, "name", None) or "" for run in runs.values()]
    if greater_is_better is None and (loss := loss_in_names(own_names, means)):
        findings["looks_like_loss"] = {"word": loss}
    first, *others = [x.index.to_flat_index() for x in runs.values() if has_index(x)] or [None]
    if any(not (index.equals(first) or index.isin(first).any()) for index in others):
        findings["unpaired_index"] = {}
    return findings


def read_examples(scores: Mapping[str, Any], per_row: RowOptions) -> tuple[list[Array], Layout]:
    """Read any number of systems' scores, and return those of the rows that are kept."""
    for name, values in scores.items():
        _refuse_folds(name, values)
    arrays = {
        name: check_finite(name, as_vector(name, values), if_missing=FILL_ADVICE)
        for name, values in scores.items()
    }
    first = next(iter(arrays))
    for name, array in arrays.items():
        check_length(name, len(array), first, len(arrays[first]))
    layout = read_layout(len(arrays[first]), scores, per_row)
    return [layout.keep(array) for array in arrays.values()], layout


def _refuse_folds(name: str, values: Any) -> None:
    """Refuse a Series whose name or index shows it to hold folds, or a row of totals."""
    if not has_index(values):
        return
    labels = row_labels(values) if len(values) <= MAX_FOLDS else []
    is_named_split = all(SPLIT_HEADING.fullmatch(str(level)) for level, _ in index_levels(values))
    is_cross_validated = (
        getattr(values, "name", None) == "test_score" and len(values) <= MAX_TEST_SCORES
    )
    if (is_named_split or is_cross_validated or are_folds(labels)) and values.index.is_unique:
        raise ValueError(
            f"{name} is labelled as the scores of folds. Folds share training rows, so this test "
            "would be far too sure of them; use correlated_ttest, with n_folds. If they are "
            "independent after all, pass .to_numpy()."
        )
    refuse_total_row(name, values)
