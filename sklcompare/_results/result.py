"""The reports and the file that every result offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, ClassVar, NoReturn, Self, TypeVar

from numpy.typing import ArrayLike

from .._decision.decision import Decision
from .._decision.diagnostics import Diagnostic, warn_of_unsafe
from .._decision.options import UNCHANGED, Options, Rope
from .._decision.ttest import TTestResult
from .._decision.ttest_wording import ShownTest, show_test
from .._input.validation import check_choice
from .._metrics.evidence import Evidence
from .._report import data, html, latex, markdown, text
from .._report.blocks import Block, Table, titled
from .._storage.archive import LayoutError, Writer, replacing
from .._storage.layout import codec_for
from .._typing import Alternative, Average, CVMethod

ResultT = TypeVar("ResultT", bound="Result")


class Result(ABC):
    """A frozen dataclass. Its fields with ``repr=False`` serve the package alone."""

    diagnostics: tuple[Diagnostic, ...]
    decision: Decision
    options: Options
    _kind: ClassVar[str]  # what a saved file calls it

    @abstractmethod
    def _blocks(self) -> list[Block]: ...

    @abstractmethod
    def _metrics(self) -> dict[str, Any]:
        """Return the numbers for a tracker, under any text and in nested dicts."""

    @abstractmethod
    def _provenance(self) -> dict[str, Any]:
        """Return the sizes, the seed and the versions."""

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
        writer = Writer()
        try:
            content = codec_for(type(self)).write(self, writer)
        except LayoutError as error:
            raise LayoutError(f"This result cannot be saved. {error}") from error
        writer.write({"kind": self._kind, "result": content}, path)

    def _warn_of_new(self, result: ResultT) -> ResultT:
        """Warn of what withholds a result that was made from this one, unless this one did."""
        warn_of_unsafe(result.diagnostics, known=result.options.accept + self.decision.withheld)
        return result

    def _is_consistent(self) -> bool:
        return set(self.decision.withheld) <= {found.code for found in self.diagnostics}


class Answer(Result):
    """The answer to one question of a setting's evidence, which can be asked another."""

    metric: str
    evidence: Evidence

    @abstractmethod
    def _ask(self, evidence: Any, metric: str, options: Options) -> Self:
        """Return the result of another question. The evidence is of this result's own class."""

    def retest(
        self,
        *,
        metric: str = UNCHANGED,
        rope: Rope = UNCHANGED,
        relative_rope: bool = UNCHANGED,
        confidence_level: float = UNCHANGED,
        alternative: Alternative = UNCHANGED,
        accept: Collection[str] = UNCHANGED,
        ttest_method: CVMethod = UNCHANGED,
        fscore_beta: float = UNCHANGED,
        fscore_labels: ArrayLike | None = UNCHANGED,
        fscore_average: Average = UNCHANGED,
        n_resamples: int = UNCHANGED,
    ) -> Self:
        """Ask another question of the same scores, without fitting anything.

        `metric` makes another scored metric the main one. Options that are left out stay as they
        are. A `rope` replaces the whole of the old one, and so sets which metrics the gate reads;
        a float belongs to the main metric after the change. Left out, each metric keeps its own.

        A cross-validation also takes the `ttest_method`, `fscore_beta`, `fscore_labels`,
        `fscore_average` and `n_resamples` of :class:`ModelComparator`.
        """
        metric = self.metric if metric is UNCHANGED else metric
        metric = check_choice("metric", metric, list(self.evidence.metrics))
        options = self.options
        if metric != self.metric:  # a float stays with the metric that it was given for
            options = replace(options, rope=options.ropes(self.metric))
        options = options.updated(
            rope=rope,
            relative_rope=relative_rope,
            confidence_level=confidence_level,
            alternative=alternative,
            accept=accept,
        )
        tests = {
            "ttest_method": ttest_method,
            "fscore_beta": fscore_beta,
            "fscore_labels": fscore_labels,
            "fscore_average": fscore_average,
            "n_resamples": n_resamples,
        }
        changes = {name: value for name, value in tests.items() if value is not UNCHANGED}
        return self._warn_of_new(self._ask(self.evidence.with_tests(**changes), metric, options))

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
        evidence = self.evidence
        return {
            "n_rows": evidence.n_rows,
            "n_groups": evidence.n_groups,
            **({"n_splits": evidence.n_splits} if evidence.n_splits else {}),
            "seed": evidence.seed,
            "versions": evidence.versions,
        }

    def _fits_evidence(self, ttests: Iterable[TTestResult]) -> bool:
        """Tell whether the question, and these tests of it, are about this evidence."""
        evidence, options = self.evidence, self.options
        named = [*options.ropes(self.metric), *(options.chosen or ()), *self.decision.borderline]
        names = set(evidence.names)
        return {self.metric, *named} <= set(evidence.metrics) and all(
            test.n_splits == evidence.n_splits and set(test.names) <= names for test in ttests
        )
