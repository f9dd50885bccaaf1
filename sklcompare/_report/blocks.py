"""The pieces of a report. They hold plain text, which each renderer escapes for itself.

A report is a list of blocks. A renderer skips the blocks that its format has no use for, and any
paragraph or remarks without text.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from .._text import counted, printable

MAX_TITLE = 300  # characters; a longer title loses its middle


@dataclass(frozen=True)
class Title:
    """The user's heading above a report, in HTML and Markdown."""

    text: str


@dataclass(frozen=True)
class Headline:
    """The answer, which stands out, and the `detail` that follows it in ordinary type."""

    text: str
    detail: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Remarks:
    """The messages of some diagnostics, each shown after the same label."""

    label: str  # "Warning", "Accepted" or "Note"
    texts: Sequence[str]


@dataclass(frozen=True)
class Picture:
    """A plot, which only HTML draws. `description` is its alternative text."""

    description: str
    draw: Callable[[Any], object]  # on matplotlib axes
    size: tuple[float, float]  # in inches


@dataclass(frozen=True)
class Gallery:
    """Plots that open on request, in HTML only. They are made when they are drawn, if any."""

    title: str
    pictures: Callable[[], Sequence[Picture]]


@dataclass(frozen=True)
class Table:
    """A table of formatted cells. The first column names the rows, and `note` goes underneath."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    bold: Collection[tuple[int, int]] = ()  # as (row, column); starred in plain text
    max_rows: int | None = None  # of every format but LaTeX
    part: str = ""  # the name by which ``to_latex`` gives it alone, such as "scores"
    is_folded: bool = False  # shown on request, and not in a terminal

    def abridged(self) -> Table:
        """Return the table cut to `max_rows`, with a note of how many rows are left out."""
        if self.max_rows is None or len(self.rows) <= self.max_rows:
            return self
        left_out = counted(len(self.rows) - self.max_rows, "row")
        note = f"{self.note} Left out: {left_out}; to_frame() and to_latex() have them all."
        return replace(self, rows=self.rows[: self.max_rows], note=note.strip())

    def disclosing(self, sentences: Sequence[str]) -> Table:
        """Return the table with those of the sentences that its note lacks."""
        lacking = [sentence for sentence in sentences if sentence not in self.note]
        return replace(self, note=" ".join([self.note, *lacking]).strip())


@dataclass(frozen=True)
class Folded:
    """Text that opens on request, such as the method. LaTeX prints it, and a terminal omits it."""

    title: str
    text: str
    extras: Sequence[str] = ()  # the models' recipes
    # Of the method: its sentences that a table must repeat if it is printed without the report.
    disclosures: Sequence[str] = ()


Block: TypeAlias = Title | Headline | Paragraph | Remarks | Picture | Gallery | Table | Folded


def part_of_report(blocks: list[Block], part: str | None) -> list[Block]:
    """Return one part of a report, which is its method or some tables, or for None all of it."""
    if part is None:
        return blocks
    if part == "methods":
        return [Paragraph(x.text) for x in blocks if isinstance(x, Folded)]
    tables = [block for block in blocks if isinstance(block, Table) and block.part == part]
    if not tables:
        raise ValueError(f"This result has no {part} to make a table of.")
    disclosures = [x for block in blocks if isinstance(block, Folded) for x in block.disclosures]
    return [table.disclosing(disclosures) for table in tables]


def titled(blocks: list[Block], title: str | None) -> list[Block]:
    return blocks if title is None else [Title(printable(title, MAX_TITLE)), *blocks]
