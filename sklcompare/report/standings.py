"""The rows of a leaderboard that its table and its plot show, under labels that differ."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .._text import MAX_TEXT, shown, without_shared_parts
from .reading import Reading

if TYPE_CHECKING:
    from ..results.leaderboard import Leaderboard, LeaderboardRow

MAX_ROWS, MAX_PLOT_LABEL, MAX_WHOLE = 20, 40, 20 * MAX_TEXT


class Standing(NamedTuple):
    row: LeaderboardRow
    reading: Reading  # of its test against the leader
    label: str


def standings(board: Leaderboard) -> list[Standing]:
    rows = board.rows[:MAX_ROWS]
    readings = list(map(board.reading, rows))
    labels = [reading.test.names[1] for reading in readings]
    if max(map(len, labels)) > MAX_PLOT_LABEL:
        labels = without_shared_parts(labels)
    if max(map(len, labels)) > MAX_PLOT_LABEL:
        # A plot must cut these, so the index ties its rows to those of the table.
        labels = [f"[{row.index}] {label}" for row, label in zip(rows, labels, strict=True)]
    return [
        Standing(row, reading, shown(label, MAX_WHOLE))
        for row, reading, label in zip(rows, readings, labels, strict=True)
    ]
