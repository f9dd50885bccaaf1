"""The reports and the file that every result offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import Any

from ..report import data, html, latex, markdown, text
from ..report.blocks import Block


class Result(ABC):
    @abstractmethod
    def _blocks(self) -> list[Block]: ...

    def __str__(self) -> str:
        return text.render(self._blocks())

    def _repr_html_(self) -> str:
        return html.render(self._blocks())

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Return the report as a self-contained page, and write it to `path` if given."""
        page = html.render_page(self._blocks())
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def to_markdown(self) -> str:
        """Return the report as GitHub-flavoured Markdown, for a pull request."""
        return markdown.render(self._blocks())

    def to_latex(self) -> str:
        """Return the report as LaTeX, for a document that loads ``booktabs``."""
        return latex.render(self._blocks())

    def to_dict(self) -> dict[str, Any]:
        """Return every field but the record as strict JSON data; infinity becomes None."""
        return data.fields_of(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, without pickle, that :func:`load` reads back whole.

        The file holds ``y``, the predictions and the group ids, but not ``X``.
        """
        from .storage import save  # which imports every kind of result

        save(self, path)
