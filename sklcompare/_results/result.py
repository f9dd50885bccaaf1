"""The reports and the file that every result offers.

`Result` is the base of comparisons, leaderboards and benchmarks. A subclass describes its report
once, as blocks, and inherits every format. `Answer` adds ``retest`` for the results that keep their
`Evidence`, which are the pair and the leaderboard.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from numpy.typing import ArrayLike

from .._decision.decision import Decision
from .._decision.diagnostics import Diagnostic, warn_of_unsafe
from .._decision.options import UNCHANGED, Options, Rope
from .._decision.ttest import TTestResult
from .._decision.ttest_wording import ShownTest, show_test
from .._input.thresholds import Threshold
from .._input.validation import check_choice, check_int
from .._metrics.confusion import Confusion
from .._metrics.evidence import Evidence
from .._metrics.own_score import Score, ScoreEstimate, intervals
from .._metrics.table import is_at_most_one
from .._report import data, html, latex, markdown, text
from .._report.blocks import Block, Table, part_of_report, titled
from .._report.hints import with_hints_folded, without_hints
from .._storage.archive import LayoutError, Writer, replacing
from .._storage.layout import codec_for
from .._text import with_decimals
from .._typing import Alternative, Average, CVMethod, Label
from ..exceptions import NeitherTrueNorFalse
from .columns import confusion_frame, score_columns
from .rows import RowKey

if TYPE_CHECKING:
    import pandas as pd

ResultT = TypeVar("ResultT", bound="Result")

MAX_DIGITS = 15  # a float holds no more
# The suffixes that promise something other than a saved result, with the call that writes each.
WRITERS = {
    **dict.fromkeys([".html", ".htm"], "to_html(path)"),
    **dict.fromkeys([".md", ".markdown"], "to_markdown(path)"),
    ".tex": "to_latex(path=path)",
    ".json": "json.dump(result.to_dict(), file)",
    ".csv": "to_frame().to_csv(path)",
    ".xlsx": "to_frame().to_excel(path)",
    ".txt": "print(result, file=file)",
    **dict.fromkeys([".png", ".pdf", ".svg", ".jpg"], "plot().savefig(path)"),
}


def _written(report: str, path: str | PathLike[str] | None) -> str:
    """Return a report, after writing it to `path` if there is one."""
    if path is not None:
        with replacing(path) as file:
            file.write(report.encode())
    return report


class Result(NeitherTrueNorFalse, ABC):
    """The base of every result that can be printed, exported and saved.

    A subclass is a frozen dataclass. Its fields with ``repr=False`` serve the package alone, and
    are left out of `to_dict`.
    """

    diagnostics: tuple[Diagnostic, ...]
    decision: Decision
    options: Options
    _kind: ClassVar[str]  # what a saved file calls it

    @abstractmethod
    def _blocks(self) -> list[Block]:
        """Return the report, as the blocks that every format renders."""

    @abstractmethod
    def _metrics(self) -> dict[str, Any]:
        """Return the numbers for a tracker. Keys may be any text, and dicts may be nested."""

    @abstractmethod
    def _provenance(self) -> dict[str, Any]:
        """Return the sizes, the seed and the versions."""

    def _derived(self) -> dict[str, Any]:
        """Return the public attributes that are worked out only when they are read."""
        return {}

    def _paper_blocks(self, part: str | None) -> Sequence[Block]:
        """Return the blocks of one part of `to_latex` or, for None, of the whole report."""
        part = check_choice("part", part, ("scores", "segments", "methods", None))
        return part_of_report(self._blocks(), part)

    def __str__(self) -> str:
        return text.render(self._blocks())

    def _repr_html_(self) -> str:
        return html.render(self._blocks())

    def to_html(self, path: str | PathLike[str] | None = None, *, title: str | None = None) -> str:
        """Return the report as one self-contained HTML page.

        The page has no script and requests no other file. It holds figures if matplotlib is
        installed. It is written for readers who do not run the code, so advice on Python calls is
        folded away at its end.

        Parameters
        ----------
        path : str or path-like, optional
            A file to write the page to, in UTF-8. An existing file is replaced.
        title : str, optional
            A heading above the report, which is also the page's title.

        Returns
        -------
        str
            The page, whether or not it was written to a file.
        """
        blocks = titled(with_hints_folded(self._blocks()), title)
        return _written(html.render_page(blocks), path)

    def to_markdown(
        self, path: str | PathLike[str] | None = None, *, title: str | None = None
    ) -> str:
        """Return the report as GitHub-flavoured Markdown, such as for a pull request.

        Parameters
        ----------
        path : str or path-like, optional
            A file to write the report to, in UTF-8. An existing file is replaced.
        title : str, optional
            A heading above the report.

        Returns
        -------
        str
            The answer, the tables, the diagnostics and the method, without figures.
        """
        return _written(markdown.render(titled(self._blocks(), title)), path)

    def to_latex(
        self,
        part: str | PathLike[str] | None = None,
        path: str | PathLike[str] | None = None,
        *,
        label: str | None = None,
        caption: str | None = None,
        digits: int | None = None,
    ) -> str:
        """Return the report, or one part of it, as LaTeX for a document that loads ``booktabs``.

        The note under a part's tables says what was withheld or accepted, filled in, averaged,
        weighted, left out or picked, and at which threshold. A table that is too wide for the page
        is split.

        Parameters
        ----------
        part : {"scores", "segments", "baseline", "ranks", "pairs", "methods"}, optional
            The tables to return alone. By default the whole report is returned, without figures.
            "segments" is for a comparison or a leaderboard that has them, "baseline" for a
            leaderboard with one, and "ranks" and "pairs" for a benchmark. "methods" is the
            paragraph of `methods`, escaped. The name of a ``.tex`` file in this place is taken as
            `path`.
        path : str or path-like, optional
            A file to write the fragment to, in UTF-8. An existing file is replaced.
        label : str, optional
            The label of the first table, for ``\\ref``, such as "tab:scores".
        caption : str, optional
            The caption of the first table, as plain text. Its own title then moves to its note.
        digits : int, optional
            The number of decimals of the tables' scores, differences and intervals. By default
            each has as many as its noise warrants. P-values always have three.

        Returns
        -------
        str
            A fragment to include in a document. It has no preamble.

        Raises
        ------
        ValueError
            If the result has no such part.
        """
        if path is None and (isinstance(part, PathLike) or str(part).endswith(".tex")):
            part, path = None, part
        part = part if part is None else str(part)
        blocks = self._paper_blocks(part)
        if digits is not None:
            with with_decimals(check_int("digits", digits, 0, MAX_DIGITS)):
                rounded = self._paper_blocks(part)
            # Sentences keep their own digits, so that none says "at most 0.00 worse".
            blocks = [
                replace(old, rows=new.rows)
                if isinstance(old, Table) and isinstance(new, Table)
                else old
                for old, new in zip(blocks, rounded, strict=True)
            ]
        return _written(latex.render(without_hints(blocks), label=label, caption=caption), path)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as data that strict JSON can hold.

        Use `save` for a file that can be loaded again.

        Returns
        -------
        dict
            The result's attributes, with the sizes, seed and versions behind it. Infinity and NaN
            become None, keys become text, and any record is left out.
        """
        fields = data.public_fields(self) | self._derived() | self._provenance()
        return {name: data.strict(value) for name, value in fields.items()}

    def to_metrics(self) -> dict[str, float]:
        """Return the main numbers, for a tracker such as MLflow or W&B.

        Returns
        -------
        dict of {str: float}
            A flat dict whose keys hold only ASCII letters, digits and underscores. Flags are 0 or
            1, and a number that is unknown or not finite is left out.
        """
        counts = {
            "n_unsafe": sum(found.unsafe for found in self.diagnostics),
            "n_withheld": len(self.decision.withheld),
        }
        return data.flat_metrics(counts | self._metrics())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result to one file, without pickle, that :func:`load` reads back whole.

        The file of a cross-validation, or of a leaderboard on a held-out set, holds ``y``, the
        predictions, the probabilities, the weights, the group ids and each row's segment, so share
        it as you would share those. No file holds ``X``, its index or a fitted model.

        Parameters
        ----------
        path : str or path-like
            Where to write the file, which is a NumPy ``.npz`` archive. An existing file is replaced
            only once the new one is whole.

        Raises
        ------
        FileNotFoundError
            If the folder of `path` does not exist.
        PermissionError
            If the existing file is read-only.
        ValueError
            If `path` has the suffix of a report or a picture, such as ``.html`` or ``.json``.
        """
        if call := WRITERS.get(suffix := Path(path).suffix.lower()):
            raise ValueError(
                f"save writes an .npz archive for sklcompare.load, and not a {suffix} file. For "
                f"{path}, use {call}."
            )
        writer = Writer()
        try:
            content = codec_for(type(self)).write(self, writer)
        except LayoutError as error:
            raise LayoutError(f"This result cannot be saved. {error}") from error
        writer.write({"kind": self._kind, "result": content}, path)

    def _warn_of_new(self, result: ResultT) -> ResultT:
        """Return a result derived from this one, after warning of what newly withholds it."""
        warn_of_unsafe(result.diagnostics, known=result.options.accept + self.decision.withheld)
        return result

    def _is_consistent(self) -> bool:
        """Tell whether the fields fit together. Loading refuses a file in which they do not."""
        return set(self.decision.withheld) <= {found.code for found in self.diagnostics}


def _given(**arguments: Any) -> dict[str, Any]:
    """Return the arguments of a ``retest`` that were not left out."""
    return {name: value for name, value in arguments.items() if value is not UNCHANGED}


class Answer(Result):
    """A result that keeps its evidence, and so can answer another question without a new fit."""

    metric: str
    evidence: Evidence

    @abstractmethod
    def _ask(self, evidence: Any, metric: str, options: Options) -> Self:
        """Return the result of another question. The evidence is of this result's own class."""

    @cached_property
    def model_scores(self) -> dict[str, dict[str, Score]]:
        """What each model scores, with an interval: a :class:`Score` by name, and then by metric.

        After a cross-validation the interval is for the recipe, trained on as many of these rows as
        a split has. On a held-out set it is for the fitted model, on more rows like these.
        Overlapping intervals do not mean a tie, which only the test of the difference can tell. A
        withheld result keeps its scores, and its warning holds for them too.
        """
        by_metric = {
            metric: dict(zip(self.evidence.names, self._intervals(metric, found), strict=True))
            for metric, found in self.own_estimates.items()
        }
        return {
            name: {metric: scores[name] for metric, scores in by_metric.items()}
            for name in self._names_in_order
        }

    @property
    def called(self) -> Sequence[str]:
        """What the report calls each model, in the order of the evidence.

        :meta private:
        """
        return self.evidence.shown_names

    @property
    def _names_in_order(self) -> Sequence[str]:
        return self.evidence.names

    @cached_property
    def own_estimates(self) -> dict[str, ScoreEstimate]:
        """What `model_scores` is made from, by metric, with the main one first.

        :meta private:
        """
        metrics = dict.fromkeys([self.metric, *self.evidence.metrics])
        return {metric: self.evidence.estimate_alone(metric) for metric in metrics}

    def _intervals(self, metric: str, estimate: ScoreEstimate) -> list[Score]:
        is_gain = metric not in self.options.losses
        return intervals(estimate, self.options.confidence_level, greater_is_better=is_gain)

    def _scores_frame(self) -> pd.DataFrame:
        return data.frame(
            score_columns(name, metric, score)
            for name, by_metric in self.model_scores.items()
            for metric, score in by_metric.items()
        )

    def _confusion(self) -> Confusion:
        """Return each model's confusion counts, or raise where there are no predicted labels."""
        raise ValueError("to_frame('confusion') needs predicted labels, and this result has none.")

    def _confusion_frame(self) -> pd.DataFrame:
        return confusion_frame(self._confusion(), self._names_in_order)

    def _folds_frame(self) -> pd.DataFrame:
        raise ValueError("to_frame('folds') needs a cross-validation, and this is a held-out set.")

    def _derived(self) -> dict[str, Any]:
        return {"model_scores": self.model_scores}

    def _with_baseline(self, baseline: RowKey | None) -> Self:
        raise TypeError("retest() takes baseline only for a leaderboard. A pair's baseline is B.")

    def _rescored(self, **changes: Any) -> Evidence:
        """Return the evidence on other metrics, thresholds or segments, from the kept outputs."""
        raise TypeError(
            f"retest() takes {next(iter(changes))} only for a cross-validation. A held-out set "
            "needs no fits, so call the function again with it."
        )

    def _options_for(self, evidence: Evidence, metric: str) -> Options:
        """Return this result's options for new metrics, of which `metric` is the main one.

        A ROPE is in its metric's units. So a single one passes to the new main metric only if it is
        relative, or if both metrics are scored out of 1.
        """
        options, metrics = self.options, evidence.metrics
        scorers = self.evidence.scorer_names.get(self.metric), evidence.scorer_names.get(metric)
        is_alike = options.relative_rope or all(map(is_at_most_one, scorers))
        if isinstance(options.rope, dict) or not is_alike:
            options = options.with_main(self.metric, metric)
        if not isinstance(options.rope, dict):
            return options
        return replace(
            options,
            rope={key: x for key, x in options.rope.items() if key in metrics} or 0.0,
            chosen=options.chosen and tuple(x for x in options.chosen if x in metrics),
            reported=tuple(x for x in options.reported if x in metrics),
        )

    def retest(
        self,
        *,
        metric: str = UNCHANGED,
        rope: Rope = UNCHANGED,
        relative_rope: bool = UNCHANGED,
        confidence_level: float = UNCHANGED,
        alternative: Alternative = UNCHANGED,
        accept: Collection[str] = UNCHANGED,
        baseline: RowKey | None = UNCHANGED,
        scoring: Any = UNCHANGED,
        threshold: Threshold = UNCHANGED,
        pos_label: Label | None = UNCHANGED,
        segments: Any = UNCHANGED,
        ttest_method: CVMethod = UNCHANGED,
        fscore_beta: float = UNCHANGED,
        fscore_labels: ArrayLike | None = UNCHANGED,
        fscore_average: Average = UNCHANGED,
        n_resamples: int = UNCHANGED,
    ) -> Self:
        """Ask another question of the same fits, without fitting anything.

        Every option that is left out stays as it is. Those from `scoring` on serve only a
        cross-validation, and a result from a held-out set refuses them. A leaderboard has no
        F-score test itself, and passes those options on to its ``compare``.

        `scoring`, `threshold`, `pos_label` and `segments` score the kept outputs again. Where the
        run fitted halves of the data, the answer is that of a new run with the same seed. Where it
        did not, the interval is widened.

        Parameters
        ----------
        metric : str, optional
            Another of the scored metrics, to become the main one. Unless `rope` is given too, each
            metric keeps its own ROPE, which is 0 where it had none.
        rope : float or dict of {metric: float or None}, optional
            The region of practical equivalence (ROPE): the largest difference that does not matter,
            in the metric's units. It replaces the whole of the old one. A float belongs to the main
            metric, which is `metric` if that is given. A dict gives each metric its own, or None
            to one that the gate is not to read.
        relative_rope : bool, optional
            Whether `rope` is a fraction of B's absolute score or, on a leaderboard, of the
            leader's, so that 0.05 means 5% of it.
        confidence_level : float, optional
            The level of the intervals that give the verdict and the gate. On a leaderboard it is
            also the confidence that the truly best model is among the contenders.
        alternative : {"two-sided", "greater", "less"}, optional
            What the p-values test about A minus B. It changes neither the interval nor the verdict.
        accept : collection of str, optional
            The codes of unsafe diagnostics that you have looked into, such as
            ``["duplicate_rows"]``. They replace those that were accepted before.
        baseline : LeaderboardRow, str, int or None, optional
            Leaderboards only. The row to compare each other one with, or its name or index. None
            removes the baseline.
        scoring : str, scorer, list or dict, optional
            Cross-validation only. The metrics that replace the present ones, with the main one
            first: names, or scorers from ``make_scorer``. A result keeps no scorers, so pass your
            own again whenever the outputs are scored again. Unless `rope` is given too, a single
            ROPE passes to the new main metric if it is relative or both are scored out of 1, as
            accuracy and AUC are. Otherwise each metric keeps its own, which is 0 where it had none.
        threshold : float, dict of {name: float} or None, optional
            Cross-validation only, of two labels. A row is predicted positive if its probability of
            the positive label is at least this. Only a model without probabilities is cut on its
            decision score. A model that a dict leaves out keeps its own ``predict``, as all do
            with None.
        pos_label : int, str, bool or None, optional
            Cross-validation only. The positive label of binary metrics and of `threshold`.
        segments : array-like of shape (n_rows,), a frame or dict of them, or None, optional
            Cross-validation only. Each row's segment, in the order of ``X``, such as
            ``X["region"]``. They replace the present segments, and None removes those.
        ttest_method : {"auto", "corrected", "half_sample"}, optional
            Cross-validation only. "corrected" is the published corrected t-test alone. "auto"
            checks it on the halves of the data that were fitted, and widens it where there are none
            or the difference is overwhelming; a backtest is tested in blocks of time. "half_sample"
            needs the halves that a run with that method fits.
        fscore_beta : float, optional
            Cross-validation only. The weight of recall in the per-label F-score test: 0 tests
            precision, 1 tests F1, and ``inf`` tests recall.
        fscore_labels : array-like or None, optional
            Cross-validation only. The labels that the F-score test covers; None means all.
        fscore_average : {"macro", "micro", "weighted"} or None, optional
            Cross-validation only. How the F-score test averages the labels. None tests no average.
        n_resamples : int, optional
            Cross-validation only. The number of random swaps in the F-score test, where it cannot
            be exact.

        Returns
        -------
        Comparison, HoldoutComparison or Leaderboard
            A new result of the same class. This one is unchanged.

        Raises
        ------
        ValueError
            If `metric` or a key of `rope` was not scored, if "half_sample" is asked of a result
            that lacks its halves, or if the result does not hold an output that is needed.
        TypeError
            If a result from a held-out set is given an option of cross-validation, or a pair a
            baseline, or if `scoring` holds a plain ``scorer(estimator, X, y)``.

        Warns
        -----
        ComparisonWarning
            If a diagnostic withholds the new answer that did not withhold this one.
        """
        scored = _given(
            scoring=scoring, threshold=threshold, pos_label=pos_label, segments=segments
        )
        evidence = self._rescored(**scored) if scored else self.evidence
        if metric is UNCHANGED:
            metric = self.metric if scoring is UNCHANGED else next(iter(evidence.metrics))
        try:
            metric = check_choice("metric", metric, list(evidence.metrics))
        except ValueError as error:
            error.add_note("metric picks among those that are scored. Name a new one in scoring.")
            raise
        if scoring is UNCHANGED:
            options = self.options.with_main(self.metric, metric)
        else:
            options = self._options_for(evidence, metric)
        options = options.updated(
            rope=rope,
            relative_rope=relative_rope,
            confidence_level=confidence_level,
            alternative=alternative,
            accept=accept,
        )
        tests = _given(
            ttest_method=ttest_method,
            fscore_beta=fscore_beta,
            fscore_labels=fscore_labels,
            fscore_average=fscore_average,
            n_resamples=n_resamples,
        )
        asked = self if baseline is UNCHANGED else self._with_baseline(baseline)
        return self._warn_of_new(asked._ask(evidence.with_tests(**tests), metric, options))

    def _show(self, test: TTestResult, metric: str, names: Sequence[str]) -> ShownTest:
        """Return a test as reports show it, with this result's scorer name and relative ROPE."""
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
        named = [
            *options.ropes(self.metric),
            *(options.chosen or ()),
            *options.reported,
            *self.decision.borderline,
        ]
        names = set(evidence.names)
        return {self.metric, *named} <= set(evidence.metrics) and all(
            test.n_splits == evidence.n_splits and set(test.names) <= names for test in ttests
        )
