"""The reports and the file that every result offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import Any

from .._report import data, html, latex, markdown, text
from .._report.blocks import Block


class Result(ABC):
    """A frozen dataclass. Its fields with ``repr=False`` serve the package alone."""

    @abstractmethod
    def _blocks(self) -> list[Block]: ...

    @abstractmethod
    def _metrics(self) -> dict[str, Any]:
        """Return the numbers for a tracker, under any text and in nested dicts."""

    @abstractmethod
    def _provenance(self) -> dict[str, Any]:
        """Return the sizes, the seed and the versions."""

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
        """Return the fields, sizes, seed and versions as strict JSON data.

        Infinity becomes None, and any record is left out.
        """
        fields = data.public_fields(self) | self._provenance()
        return {name: data.strict(value) for name, value in fields.items()}

    def to_metrics(self) -> dict[str, float]:
        """Return the main numbers as a flat dict of finite floats, for MLflow or W&B.

        Keys hold only ASCII letters, digits and underscores. Flags are 0 or 1.
        """
        return data.flat_metrics(self._metrics())

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, without pickle, that :func:`load` reads back whole.

        The file of a cross-validation holds ``y``, the predictions and the group ids.
        None holds ``X``.
        """
        from .._load import save

        save(self, path)
