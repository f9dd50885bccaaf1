"""The pieces of a report. They hold plain text, which each renderer escapes for itself."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from .._text import counted, printable

MAX_TITLE = 300


@dataclass(frozen=True)
class Title:
    text: str


@dataclass(frozen=True)
class Headline:
    text: str
    detail: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Remarks:
    label: str  # "Warning", "Accepted" or "Note"
    texts: Sequence[str]


@dataclass(frozen=True)
class Picture:
    description: str
    draw: Callable[[Any], object]  # on matplotlib axes
    size: tuple[float, float]  # in inches


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    bold: Collection[tuple[int, int]] = ()  # as (row, column); starred in plain text
    max_rows: int | None = None  # of every format but LaTeX
    is_main: bool = False  # the table of scores, which a paper may want alone
    is_folded: bool = False  # shown on request, and not in a terminal

    def abridged(self) -> Table:
        if self.max_rows is None or len(self.rows) <= self.max_rows:
            return self
        left_out = counted(len(self.rows) - self.max_rows, "row")
        note = f"{self.note} Left out: {left_out}, which to_frame() and to_latex() hold."
        return replace(self, rows=self.rows[: self.max_rows], note=note.strip())


@dataclass(frozen=True)
class Folded:
    title: str
    text: str
    extras: Sequence[str] = ()  # the models' recipes


Block: TypeAlias = Title | Headline | Paragraph | Remarks | Picture | Table | Folded


def titled(blocks: list[Block], title: str | None) -> list[Block]:
    return blocks if title is None else [Title(printable(title, MAX_TITLE)), *blocks]
