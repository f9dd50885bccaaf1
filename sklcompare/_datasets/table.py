"""The scores of models on many data sets, checked.

`compare_datasets` reads a dict or a long table here, and a wide frame in `frames`. All end in
`from_columns`, which makes the `DatasetScores` that a benchmark ranks and saves. The rest of the
module applies the option `missing`, and looks for a table on its side.
"""

import numbers
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Annotated, Any

import numpy as np

from .._decision.catalogue import Findings
from .._input import words
from .._input.long_tables import as_list, read_long_table
from .._input.reading import Reading
from .._input.scorers import UNNAMED
from .._input.tables import read_scores
from .._input.validation import LARGEST_SCORE, check_model_names, is_missing
from .._storage.codecs import Numbers
from .._storage.layout import Length
from .._text import counted, listed, quoted
from .._typing import Array

# Limits on time and memory, since every pair of models may be tested. They are judgements.
MAX_MODELS, MAX_DATASETS, MAX_SCORES = 500, 100_000, 10_000_000
# Scores tie within this share of their size, unless their dtype is coarser: see the row "Ties"
# under "Many data sets" in docs/methods.md.
ROUNDING = 1e-12

# The thresholds of the guesses at a table's layout, all of them judgements.
MIN_NAME_EVIDENCE = 0.5  # the balance of telling words that settles which way round a table is
MIN_SPREAD_RATIO = 2  # else it is transposed if its columns differ so many times more than its rows

# Advice that several messages end with.
IF_FAILED = (
    "If the model failed there, pass missing='worst' to rank it last; missing='drop' leaves those "
    "data sets out, which flatters it."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class DatasetScores:
    """A checked table with a row for each data set and a column for each model.

    `rounding` is the share of a score's size within which another ties with it. `dropped` holds the
    data sets that were left out for a missing score.
    """

    datasets: Annotated[tuple[Any, ...], Length("data sets")]
    names: Annotated[tuple[str, ...], Length("models")]
    labels: Annotated[tuple[str, ...], Length("models")]  # what reports call the models
    scores: Annotated[Array, Numbers("f", "data sets", "models")]  # NaN where one is missing
    rounding: float
    metric: str = UNNAMED
    loss: str = ""  # the name of the loss that the metric negates
    # Each score's standard deviation over its splits or runs, with NaN where it is unknown.
    deviations: Annotated[Array, Numbers("f", "data sets", "models")] | None = None
    dropped: tuple[Any, ...] = ()

    def _is_consistent(self) -> bool:
        check_size(n_datasets=len(self.datasets), n_models=len(self.names))
        return min(self.scores.shape) >= 2 and 0 <= self.rounding < 1

    def select(self, kept: Array) -> "DatasetScores":
        """Return the table of the flagged data sets."""
        return replace(
            self,
            datasets=tuple(compress(self.datasets, kept)),
            scores=self.scores[kept],
            deviations=None if self.deviations is None else self.deviations[kept],
        )

    def cell(self, flagged: Array) -> str:
        """Say where the first flagged score is."""
        row, column = np.argwhere(flagged)[0]
        return f"{quoted(self.names[column])} on {quoted(self.datasets[row])}"


def check_size(*, n_datasets: int, n_models: int) -> None:
    if n_models > MAX_MODELS or n_datasets > MAX_DATASETS or n_models * n_datasets > MAX_SCORES:
        raise ValueError(
            f"scores holds {counted(n_models, 'model')} on {counted(n_datasets, 'data set')}. The "
            f"limits are {MAX_MODELS} models, {MAX_DATASETS:,} data sets and {MAX_SCORES:,} scores."
        )


def from_columns(
    datasets: Sequence[Any], columns: Mapping[Any, Array], advice: str = ""
) -> DatasetScores:
    """Check a table that is given as {model: its scores}. `advice` is for one of another layout."""
    datasets = [label.item() if isinstance(label, np.generic) else label for label in datasets]
    if len(datasets) < 2:
        raise ValueError(
            f"scores must hold at least two data sets; got {len(datasets)}. On one data set, use "
            "compare_estimators or compare_scores."
        )
    check_size(n_datasets=len(datasets), n_models=len(columns))
    for label, count in Counter(str(label).strip() for label in datasets).most_common(1):
        if count > 1:
            raise ValueError(
                f"scores holds the data set {quoted(label)} {count} times, and each may count only "
                f"once. {advice}".strip()
            )
    floats = read_scores({f"scores[{quoted(key)}]": x for key, x in columns.items()}, advice)
    names = check_model_names("scores", columns)
    if len(names) < 2:
        raise ValueError("scores must hold at least two models; got 1.")
    table = DatasetScores(
        datasets=tuple(datasets),
        names=names,
        labels=names,
        scores=np.column_stack(floats).astype(np.float64),
        rounding=max(ROUNDING, *(2 * float(np.finfo(cells.dtype).eps) for cells in floats)),
    )
    if (huge := abs(table.scores) > LARGEST_SCORE).any():
        raise ValueError(
            f"The score of {table.cell(huge)} is {table.scores[huge][0]:g}. To rank a failed run "
            "last, make its score NaN and pass missing='worst'."
        )
    if empty := [name for name, x in zip(names, floats, strict=True) if np.isnan(x).all()]:
        raise ValueError(f"scores has no score at all for {quoted(empty[0])}. Drop that column.")
    return table


def from_long_table(
    table: Any, reading: Reading, *, allow_absent: bool, **headings: Any
) -> tuple[DatasetScores, Findings]:
    """Read a long table, given its `model`, `dataset` and `score` columns.

    Also return the finding on the rows that were averaged.
    """
    long = read_long_table(table, "dataset", reading, **headings)
    reading.check_independent(as_list(headings["dataset"]), ())
    if not allow_absent:
        long.refuse_missing(IF_FAILED)
    wide = from_columns(long.units, dict(zip(long.names, long.scores, strict=True)))
    if long.deviations is None:
        return wide, {}
    findings = {"unlike_samples": long.count_samples() | {"unit": "data set"}}
    return replace(wide, deviations=long.deviations.T), findings


def from_rows(rows: Mapping[Any, Mapping[Any, Any]], *, allow_absent: bool) -> DatasetScores:
    """Read ``{data set: {model: score}}``. With `allow_absent`, a data set may lack a model."""
    models = list(dict.fromkeys(model for row in rows.values() for model in row))
    check_size(n_datasets=len(rows), n_models=len(models))
    for dataset, row in rows.items():
        if len(row) < len(models) and not allow_absent:
            absent = [quoted(model) for model in models if model not in row]
            raise ValueError(
                f"Every data set must have the same models, but {quoted(dataset)} lacks "
                f"{listed(absent)}. Name the models alike; if one failed, pass missing='worst'."
            )
        for model, score in row.items():
            if not (score is None or isinstance(score, numbers.Number) or _is_na(score)):
                raise ValueError(
                    f"The score of {quoted(model)} on {quoted(dataset)} must be one number, such "
                    f"as the mean over the folds; got {quoted(score)}."
                )
    columns = {model: _column([row.get(model) for row in rows.values()]) for model in models}
    return from_columns(list(rows), columns)


def _is_na(value: Any) -> bool:
    """Tell whether a cell is one missing value, and not a collection of values."""
    return not isinstance(value, Collection) and is_missing(value)


def _column(cells: list[Any]) -> Array:
    """Return cells as an array of their coarsest float type, which tells how they are rounded."""
    kinds = {type(cell) for cell in cells if isinstance(cell, np.floating)}
    coarsest = max(kinds, key=lambda kind: np.finfo(kind).eps, default=np.float64)
    return np.array([np.nan if is_missing(cell) else cell for cell in cells], dtype=coarsest)


def resolve_missing(table: DatasetScores, missing: str) -> DatasetScores:
    """Apply the option `missing`. Under "worst" the NaNs stay, and the tests rank them last."""
    absent = np.isnan(table.scores)
    if missing == "worst" or not absent.any():
        return table
    if missing == "raise":
        raise ValueError(
            f"scores has {counted(int(absent.sum()), 'missing score')}, the first that of "
            f"{table.cell(absent)}. {IF_FAILED}"
        )
    kept = np.asarray(~absent.any(axis=1))
    if kept.sum() < 2:
        raise ValueError(
            f"missing='drop' leaves {counted(int(kept.sum()), 'data set')}, and at least two are "
            "needed. Drop the models with the most missing scores, or pass missing='worst'."
        )
    return replace(table.select(kept), dropped=tuple(compress(table.datasets, ~kept)))


def check_one_sign(table: DatasetScores) -> None:
    """Refuse scores that have no log ratios, and name a zero or one of the rarer sign."""
    positive, negative = table.scores > 0, table.scores < 0
    odd = (table.scores == 0) | (negative if positive.sum() >= negative.sum() else positive)
    if odd.any():
        raise ValueError(
            "relative=True compares ratios, so the scores must be all positive or all negative; "
            f"that of {table.cell(odd)} is {table.scores[odd][0]:g}."
        )


def of_orientation(table: DatasetScores, is_dict: bool, titles: Sequence[Any]) -> Findings:
    """Find a wide table on its side. `titles` are the headings over the names of its rows."""
    is_settled = any(words.mentions(title, words.DATASETS) for title in titles)
    if is_settled or not _looks_transposed(table, is_dict=is_dict):
        return {}
    return {"looks_transposed": {"rows": list(table.datasets[:MAX_MODELS])}}


def _looks_transposed(table: DatasetScores, *, is_dict: bool) -> bool:
    """Tell whether the rows are the models, by their names or else by how the scores vary."""
    if not all(isinstance(label, str) for label in table.datasets):
        return False
    # Each "model" among the rows' names, or "task" among the columns', says so.
    evidence = _share_of_models(table.datasets[:MAX_MODELS]) - _share_of_models(table.names)
    n_datasets, n_models = table.scores.shape
    if abs(evidence) >= MIN_NAME_EVIDENCE or n_models < n_datasets:
        return evidence >= MIN_NAME_EVIDENCE
    if is_dict and table.names == tuple(map(str, range(n_models))):  # a frame's default index
        return True
    # Data sets usually differ far more than models do.
    across_models, across_datasets = (
        np.nanmedian(abs(table.scores - np.nanmedian(table.scores, axis=axis, keepdims=True)))
        for axis in (1, 0)
    )
    return bool(across_models > MIN_SPREAD_RATIO * across_datasets)


def _share_of_models(labels: Sequence[str]) -> float:
    """Return the share of labels with a word such as "model", less that with one such as "task"."""
    votes = [words.mentions(x, words.MODELS) - words.mentions(x, words.DATASETS) for x in labels]
    return sum(votes) / len(votes)
