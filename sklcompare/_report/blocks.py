"""The pieces of a report. They hold plain text, which each renderer escapes for itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from .._decision.diagnostics import CAUSES
from .._utils.text import Table, listed, shown

if TYPE_CHECKING:
    from .._decision.result import Result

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
class Folded:
    title: str
    text: str
    extras: Sequence[str] = ()  # the models' recipes


Block: TypeAlias = Title | Headline | Paragraph | Remarks | Picture | Table | Folded


def headline(result: Result, text: str, detail: str) -> list[Block]:
    """Open a report with its answer or, if that is withheld, with why and what to do."""
    codes = result.decision.withheld
    if not codes:
        return [Headline(text, detail)]
    return [
        Headline(f"No verdict: {_causes(codes)}.", ""),
        Remarks("Warning", [found.message for found in result.diagnostics if found.code in codes]),
        Paragraph(_how_to_accept(result)),
    ]


def withheld_sentence(result: Result) -> str:
    codes = result.decision.withheld
    messages = [found.message for found in result.diagnostics if found.code in codes]
    return " ".join(
        [f"The answer is withheld: {_causes(codes)}.", *messages, _how_to_accept(result)]
    )


def _causes(codes: Sequence[str]) -> str:
    return ", and ".join(CAUSES[code] for code in codes)


def _how_to_accept(result: Result) -> str:
    codes = sorted({found.code for found in result.diagnostics if found.unsafe})
    return f"If all is as you meant it, retest(accept={codes}) gives the answer."


def rare_labels(result: Result) -> list[str]:
    """Say, without the advice, which labels leave a held-out answer undecided."""
    messages = [found.message for found in result.diagnostics if found.code == "rare_label"]
    return [f"{message.rpartition(';')[0]}." for message in messages]


def notes(result: Result) -> list[Block]:
    """Return the diagnostics that withhold nothing."""
    others = [found for found in result.diagnostics if found.code not in result.decision.withheld]
    accepted = [f"{found.message} [{found.code}]" for found in others if found.unsafe]
    plain = [found.message for found in others if not found.unsafe]
    return [Remarks("Accepted", accepted), Remarks("Note", plain)]


def titled(blocks: list[Block], title: str | None) -> list[Block]:
    return blocks if title is None else [Title(shown(title, MAX_TITLE)), *blocks]


def software(versions: Mapping[str, str]) -> str:
    return f"We used {listed([f'{name} {version}' for name, version in versions.items()])}."
