"""The pieces of a report. They hold plain text, which each renderer escapes for itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from .._text import Table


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
