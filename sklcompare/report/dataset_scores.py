"""The table of scores by data set, with the best of each in bold."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from .._metrics import UNNAMED
from .._text import Table, number, short_names
from .._validation import Array

if TYPE_CHECKING:
    from ..results.benchmark import Benchmark

MAX_ROWS = 20  # except in LaTeX
MAX_WIDTH = 76  # characters of scores across one table
HEADING_WIDTH = 12  # longer ones wrap


def score_tables(result: Benchmark, models: Array, *, metric: str) -> list[Table]:
    """Return these models' scores, in as many tables as it takes to fit a page."""
    table, ranks = result.table, result.pairs.ranks()
    scores = -table.scores[:, models] if table.loss else table.scores[:, models]
    deviations = np.full(scores.shape, np.nan)
    if table.deviations is not None:
        deviations = table.deviations[:, models]
    is_best = (ranks[:, models] == ranks.min(axis=1, keepdims=True)) & ~np.isnan(scores)
    has_deviations = not np.isnan(deviations).all()
    resolutions = _resolutions(scores, digits=3 if has_deviations else 4)
    cells = [
        [_cell(score, spread, resolution) for score, spread in zip(*row, strict=True)]
        for *row, resolution in zip(scores.tolist(), deviations.tolist(), resolutions, strict=True)
    ]

    notes = ["The best on each data set is marked."]
    if has_deviations:
        notes.append("Each mean comes with its standard deviation over the splits.")
    if np.isnan(scores).any():
        notes.append("A missing score (-) ranks last.")
    datasets, labels = short_names(table.datasets), short_names([table.labels[m] for m in models])
    heading = min(max(map(len, labels)), HEADING_WIDTH)
    width = max(heading, *(len(cell) for row in cells for cell in row)) + 2
    n_tables = math.ceil(len(models) / max(MAX_WIDTH // width, 1))
    parts = np.array_split(np.arange(len(models)), n_tables)
    title = "Scores by data set" if metric == UNNAMED else f"Scores by data set: {metric}"
    return [
        Table(
            title=f"{title} ({place} of {n_tables})" if n_tables > 1 else title,
            header=["data set", *(labels[column] for column in part)],
            rows=[
                [name, *row[part[0] : part[-1] + 1]]
                for name, row in zip(datasets, cells, strict=True)
            ],
            note=" ".join(notes),
            bold={(row, column + 1) for row, column in np.argwhere(is_best[:, part]).tolist()},
            max_rows=MAX_ROWS,
        )
        for place, part in enumerate(parts, start=1)
    ]


def _resolutions(scores: Array, digits: int) -> list[float]:
    """Give each data set some significant digits, but no more decimals than the scores have."""
    sizes = np.median(np.nan_to_num(abs(scores)), axis=1)
    # A score of 1 or 100 is written like those just under it.
    decimals = digits - np.ceil(np.log10(np.where(sizes > 0, sizes, 1)))
    known = scores[abs(scores) < 1e12]
    given = next((n for n in range(7) if np.allclose(known, known.round(n), 2e-7, 0)), math.inf)
    # `number` writes one decimal more than its resolution has.
    resolutions: list[float] = (2 * 10.0 ** (1 - np.minimum(decimals, given))).tolist()
    return resolutions


def _cell(score: float, spread: float, resolution: float) -> str:
    if math.isnan(score):
        return "-"
    text = number(score, resolution)
    return text if math.isnan(spread) else f"{text} \u00b1 {number(spread, resolution)}"
