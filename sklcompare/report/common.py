"""Pieces that every kind of report has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from .._text import listed
from .blocks import Block, Remarks

if TYPE_CHECKING:
    from ..results.diagnostics import Diagnostic

# Takes the place of the advice in a headline.
HEED_WARNINGS = "Read the warnings before you act on this"


def remarks(diagnostics: Sequence[Diagnostic], *, unsafe: bool) -> list[Block]:
    texts = [found.message for found in diagnostics if found.unsafe == unsafe]
    return [Remarks("Warning" if unsafe else "Note", texts)] if texts else []


def software(versions: Mapping[str, str]) -> str:
    return f"We used {listed([f'{name} {version}' for name, version in versions.items()])}."
