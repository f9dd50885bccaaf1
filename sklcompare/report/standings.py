"""The rows of a leaderboard that its table and its plot show, under labels that differ."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from .._text import MAX_TEXT, short_names, without_shared_parts
from .reading import Reading

if TYPE_CHECKING:
    from ..results.leaderboard import Leaderboard, LeaderboardRow

MAX_ROWS, MAX_TICK, MAX_WHOLE = 20, 40, 20 * MAX_TEXT


class Standing(NamedTuple):
    row: LeaderboardRow
    reading: Reading  # of its test against the leader
    name: str  # in sentences
    label: str  # in the table
    tick: str  # in the plot


def standings(board: Leaderboard) -> list[Standing]:
    rows = board.rows[:MAX_ROWS]
    readings = list(map(board.reading, rows))
    labels = [reading.test.names[1] for reading in readings]
    if max(map(len, labels)) > MAX_TICK:
        labels = without_shared_parts(labels)
    names, ticks = short_names(labels, MAX_TEXT), labels
    if max(map(len, labels)) > MAX_TICK and board.leader.params:
        # The plot has room for the values alone, so the index ties its rows to the table's.
        names = [f"candidate {row.index}" for row in rows]
        labels = [f"[{row.index}] {label}" for row, label in zip(rows, labels, strict=True)]
        ticks = [re.sub(r"(?<= )\w+=", "", label) for label in labels]
    labels, ticks = short_names(labels, MAX_WHOLE), short_names(ticks, MAX_TICK)
    return list(map(Standing, rows, readings, names, labels, ticks))
