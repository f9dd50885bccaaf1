"""The pieces of a report. They hold plain text, which each renderer escapes for itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from .._utils.text import Table, listed

if TYPE_CHECKING:
    from .._decision.diagnostics import Diagnostic


# Takes the place of the advice in a headline.
HEED_WARNINGS = "Read the warnings before you act on this"


@dataclass(frozen=True)
class Headline:
    text: str
    detail: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Remarks:
    label: str  # "Warning" or "Note"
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
    extras: Sequence[str] = ()  # further paragraphs


Block: TypeAlias = Headline | Paragraph | Remarks | Picture | Table | Folded


def remarks(diagnostics: Sequence[Diagnostic], *, unsafe: bool) -> list[Block]:
    texts = [found.message for found in diagnostics if found.unsafe == unsafe]
    return [Remarks("Warning" if unsafe else "Note", texts)] if texts else []


def software(versions: Mapping[str, str]) -> str:
    return f"We used {listed([f'{name} {version}' for name, version in versions.items()])}."
