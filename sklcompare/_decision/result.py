"""The reports and the file that every result offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, NoReturn, Self

from .._report import data, html, latex, markdown, text
from .._report.blocks import Block, titled
from .._report.ttest import ShownTest, show_test
from .._storage.archive import FORMAT, VERSION, Writer, replacing
from .._storage.codecs import Fields
from .._utils.text import Table
from .._utils.validation import Alternative, check_choice
from .decision import Decision
from .diagnostics import Diagnostic, warn_of_unsafe
from .evidence import Evidence
from .options import UNCHANGED, Options, Rope, check_options, either
from .ttest import TTestResult


class Result(ABC):
    """A frozen dataclass. Its fields with ``repr=False`` serve the package alone."""

    diagnostics: tuple[Diagnostic, ...]
    decision: Decision

    @abstractmethod
    def _blocks(self) -> list[Block]: ...

    @abstractmethod
    def _metrics(self) -> dict[str, Any]:
        """Return the numbers for a tracker, under any text and in nested dicts."""

    @abstractmethod
    def _provenance(self) -> dict[str, Any]:
        """Return the sizes, the seed and the versions."""

    @abstractmethod
    def _schemas(self) -> Mapping[str, Fields]:
        """Return how each kind of result of this setting is saved."""

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"A {type(self).__name__} is neither true nor false, and an assert of it would always "
            "pass. Gate on a comparison's a_not_worse, or call its assert_not_worse()."
        )

    def __str__(self) -> str:
        return text.render(self._blocks())

    def _repr_html_(self) -> str:
        return html.render(self._blocks())

    def to_html(self, path: str | PathLike[str] | None = None, *, title: str | None = None) -> str:
        """Return the report as a self-contained page, and write it to `path` if given."""
        page = html.render_page(titled(self._blocks(), title))
        if path is not None:
            with replacing(path) as file:
                file.write(page.encode())
        return page

    def to_markdown(self, *, title: str | None = None) -> str:
        """Return the report as GitHub-flavoured Markdown, for a pull request."""
        return markdown.render(titled(self._blocks(), title))

    def to_latex(self, part: str | None = None, *, label: str | None = None) -> str:
        """Return the report as LaTeX, for a document that loads ``booktabs``.

        With `part`, return one table alone: "scores", or of a benchmark also "ranks" or "pairs".
        `label` is the first table's, for ``\\ref``.
        """
        blocks = self._blocks()
        if check_choice("part", part, ("scores", None)):
            blocks = [block for block in blocks if isinstance(block, Table) and block.is_main]
        return latex.render(blocks, label=label)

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
        counts = {
            "n_unsafe": sum(found.unsafe for found in self.diagnostics),
            "n_withheld": len(self.decision.withheld),
        }
        return data.flat_metrics(counts | self._metrics())

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, without pickle, that :func:`load` reads back whole.

        The file of a cross-validation, or of a leaderboard on a held-out set, holds ``y``, the
        predictions and the group ids. None holds ``X``.
        """
        ((kind, schema),) = [
            item for item in self._schemas().items() if item[1].build is type(self)
        ]
        writer = Writer()
        try:
            content = schema.write(self, writer)
        except (TypeError, ValueError) as error:
            raise type(error)(f"This result cannot be saved. {error}") from error
        writer.write({"format": FORMAT, "version": VERSION, "kind": kind, "result": content}, path)


class Answer(Result):
    """The answer to one question of a setting's evidence, which can be asked another."""

    metric: str
    evidence: Evidence
    options: Options

    @abstractmethod
    def _answer(self, evidence: Evidence, metric: str, options: Options) -> Any: ...

    def retest(
        self,
        *,
        metric: str = UNCHANGED,
        rope: Rope = UNCHANGED,
        relative_rope: bool = UNCHANGED,
        confidence_level: float = UNCHANGED,
        alternative: Alternative = UNCHANGED,
        accept: Collection[str] = UNCHANGED,
        **tests: Any,
    ) -> Self:
        """Ask another question of the same scores, without fitting anything.

        `metric` makes another scored metric the main one. Options that are left out stay as they
        are. A `rope` replaces the whole of the old one, and so sets which metrics the gate reads;
        a float belongs to the main metric after the change. Left out, each metric keeps its own.

        A cross-validation also takes the `ttest_method`, `fscore_beta`, `fscore_labels`,
        `fscore_average` and `n_resamples` of :class:`ModelComparator`.
        """
        old = self.options
        metric = check_choice("metric", either(metric, self.metric), list(self.evidence.metrics))
        options = check_options(
            rope=either(rope, old.rope if metric == self.metric else old.ropes(self.metric)),
            relative_rope=either(relative_rope, old.relative_rope),
            confidence_level=either(confidence_level, old.confidence_level),
            alternative=either(alternative, old.alternative),
            accept=either(accept, old.accept),
            losses=old.losses,
        )
        if rope is UNCHANGED:
            options = replace(options, chosen=old.chosen)
        result: Self = self._answer(self.evidence.with_tests(**tests), metric, options)
        warn_of_unsafe(result.diagnostics, known=options.accept + self.decision.withheld)
        return result

    def _show(self, test: TTestResult, metric: str, names: Sequence[str]) -> ShownTest:
        options = self.options
        return show_test(
            test,
            metric=metric,
            scorer=self.evidence.scorer_names.get(metric),
            names=names,
            rope_share=options.ropes(self.metric).get(metric) if options.relative_rope else None,
        )

    def _provenance(self) -> dict[str, Any]:
        return self.evidence.provenance()

    def _schemas(self) -> Mapping[str, Fields]:
        return self.evidence.schemas()
