"""The statistics of a cross-validation: from a record of fold scores to estimates.

`CVEvidence` wraps a `CVRecord`. `_decision` asks it for contrasts (one model minus another) and
judges the estimates that it returns. The formulas live in `_metrics`; this module chooses among
them: the corrected t-test, the check on half-samples, or blocks of time for a backtest. For a pair
of models it also holds the F-score test.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, product
from operator import attrgetter
from typing import Any, NamedTuple, Self, get_args

import numpy as np

from .._fscore.permutation import FScoreOptions, check_fscore_options
from .._fscore.predictions import check_label_count
from .._fscore.result import FScoreTestResult
from .._input.labels import Encoded, check_labels_occur
from .._input.scorers import UNNAMED
from .._input.validation import check_choice
from .._metrics.corrected import corrected, deviation
from .._metrics.curves import Curves
from .._metrics.estimate import Estimate, join_estimates
from .._metrics.evidence import Contrast, Evidence
from .._metrics.half_samples import N_HALVINGS, check_on_halves, widen
from .._metrics.own_score import ScoreEstimate
from .._metrics.substitutes import AUC, ERROR_RATE
from .._metrics.time_blocks import from_time_blocks
from .._metrics.winner import by_leaving_folds_out
from .._typing import Alternative, Array, CVMethod
from .curves import curves_of
from .fitting.substitutes import key_of
from .own_scores import estimate_own_scores
from .record import CVRecord, Halves, count_splits, fscore_test, shown_names
from .splits import Splits

# A segment is not scored if its metric is undefined on a larger share of the splits than this.
# The value is a judgement; see "Segments" in docs/cross_validation.md.
MAX_UNDEFINED_SHARE = 0.2


@dataclass(frozen=True, kw_only=True)
class CVTests:
    """The options of a record's tests, which `retest` can change without a new fit."""

    # None for scores that came without estimators, so that no halves can be fitted. They get the
    # corrected test as published or, in a backtest, blocks of time.
    ttest_method: CVMethod | None = None
    fscore: FScoreOptions = field(default_factory=FScoreOptions)
    n_jobs: int | None = None  # for the random swaps of the F-score test


class _Batch(NamedTuple):
    """Contrasts that share their model A and their segment."""

    model: int
    rivals: list[int]
    segment: int | None

    def scores(self, source: CVRecord | Halves, metric: str) -> tuple[Array, Array]:
        """Return the model's scores, (n_splits,), and its rivals', (n_rivals, n_splits).

        `source` is the record for the main splits, or its halves for the splits inside those.
        """
        if self.segment is None:
            scores = source.scores[metric]
        else:
            scores = source.segment_scores[metric][:, self.segment]
        return scores[self.model], scores[self.rivals]


@dataclass(eq=False)
class CVEvidence(Evidence):
    """A record of fold scores, with the options of the tests that it gets.

    The record is never changed. Other options give a new `CVEvidence` around the same record.
    """

    record: CVRecord
    tests: CVTests = field(default_factory=CVTests)
    fscore_test: FScoreTestResult | None = None  # of a pair, once it has been compared

    def __post_init__(self) -> None:
        """Copy from the record the attributes that every `Evidence` offers."""
        record = self.record
        self.names, self.shown_names = record.names, shown_names(record)
        self.metrics, self.n_rows = list(record.scores), record.design.n_rows
        self.scorer_names = record.scorer_names
        self.segments, self.versions = record.segments, record.versions
        self.n_groups, self.n_splits = record.design.n_groups, count_splits(record)
        self.seed = record.run.seed if record.run else None

    def scores(self, metric: str, *, by_segment: bool = False) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):  # the test refuses what overflowed
            if not by_segment:
                return np.asarray(self.record.scores[metric].mean(axis=1, dtype=np.float64))
            scores = self.record.segment_scores[metric]
            # Shaped (n_segments, n_splits). A split counts in a segment only if it scores every
            # model there, so that all the means are over the same splits.
            is_defined = ~np.isnan(scores).any(axis=0)
            means = scores.sum(axis=2, where=is_defined) / is_defined.sum(axis=1)
        return np.where((~is_defined).mean(axis=1) <= MAX_UNDEFINED_SHARE, means, np.nan).T

    def deviations(self, metric: str) -> Array:
        return deviation(self.record.scores[metric])

    def estimate_alone(self, metric: str, segment: int | None = None) -> ScoreEstimate:
        if segment is None:
            return estimate_own_scores(self.record, metric, self.scores(metric))
        means = self.scores(metric, by_segment=True)[segment]
        if np.isnan(means).any():
            return ScoreEstimate.without_noise(means)
        return estimate_own_scores(self.record, metric, means, segment)

    def curves(self, model: int) -> Curves:
        return curves_of(self.record, model)

    def score_of_best(self, metric: str, *, greater_is_better: bool) -> float:
        scores, sign = self.record.scores[metric].astype(float), 1 if greater_is_better else -1
        if self.record.search and metric in self.record.search.dropped:
            scores = np.vstack([scores, self.record.search.dropped[metric]])
        by_repeat = scores.reshape(len(scores), -1, self.record.design.n_folds or 1)
        return sign * by_leaving_folds_out(sign * by_repeat)

    @property
    def why_no_score_of_best(self) -> str:
        design = self.record.design
        if self.record.findings.get("selected_on_same_data", {}).get("by") in ("halving", "search"):
            return "the search chose its candidates by their scores"
        if design.time_ordered:
            return "a backtest has no folds to leave out"
        return "" if design.n_folds else "these splits are not folds that could be left out"

    @property
    def has_time_blocks(self) -> bool:
        """Whether the splits form a backtest, and are to be tested in blocks of time."""
        return self.record.design.time_ordered and self.tests.ttest_method in ("auto", None)

    def estimate(self, metric: str, contrasts: Sequence[Contrast]) -> Estimate:
        """Estimate each contrast from the main splits, and then check or widen its variance.

        Under "auto" and "half_sample" the corrected variance is revised by the halves, or tripled
        where there are none: "The check" in docs/methods.md. The published test and a backtest's
        blocks skip that step.
        """
        record, method = self.record, self.tests.ttest_method
        # One model's rivals in one place are worked out together: a search may have thousands.
        batches = [
            _Batch(a, [contrast.b for contrast in run], segment)
            for (a, segment), run in groupby(contrasts, attrgetter("a", "segment"))
        ]
        estimate = join_estimates([self._from_folds(metric, batch) for batch in batches])
        # A constant difference takes its scale from the number of rows behind its contrast, which
        # is the size of its segment, or else of the data (0 if that is unknown).
        in_segments = list(self.segments.values())
        sizes = [self.n_rows or 0 if x.segment is None else in_segments[x.segment] for x in batches]
        n_rows = np.repeat(sizes, [len(batch.rivals) for batch in batches])
        estimate = self.with_least_scale(metric, replace(estimate, n_splits=self.n_splits), n_rows)
        if self.has_time_blocks or method in ("corrected", None):
            return estimate
        if not record.halves:
            return widen(estimate)

        # The differences A minus B, with a row for each contrast and a column for each split.
        main, halves = (
            np.concatenate([np.subtract(*batch.scores(source, metric)) for batch in batches])
            for source in (record, record.halves)
        )
        return check_on_halves(
            estimate,
            main,
            # The splits of the halves are stored by halving, then by half, then by fold.
            halves.reshape(len(main), record.halves.n_halvings, 2, -1),
            # The independent units are the groups, if any, but a segment has at most its rows.
            n_units=np.minimum(self.n_groups or n_rows, n_rows),
            always=method == "half_sample",
        )

    def substitute(self, metric: str, segment: int) -> tuple[str, Estimate] | None:
        by_key = self.record.segment_scores
        # One function may have returned this metric in a dict with others.
        for name, title in product((metric, UNNAMED), (AUC, ERROR_RATE)):
            scores = by_key.get(key := key_of(name, title))
            if scores is not None and np.isfinite(scores[:, segment].sum(axis=0)).sum() >= 2:
                return title, self.estimate(key, [Contrast(0, 1, segment)])
        return None

    def _from_folds(self, metric: str, batch: _Batch) -> Estimate:
        """Estimate a batch from the main splits alone, by the corrected test or in blocks of time.

        See "The correlated t-test" and "Backtests" in docs/methods.md. In a segment, only the
        splits that score every model count.
        """
        record, design = self.record, self.record.design
        # The splits to use, or None for all as they stand. Blocks join neighbours in time, so a
        # backtest's splits are put in that order.
        used = np.array(design.time_order) if self.has_time_blocks and design.time_order else None
        if batch.segment is not None:
            is_defined = ~np.isnan(record.segment_scores[metric][:, batch.segment].sum(axis=0))
            used = np.flatnonzero(is_defined) if used is None else used[is_defined[used]]
        ours, theirs = batch.scores(record, metric)
        if used is not None:
            ours, theirs = ours[used], theirs.take(used, axis=1)
        estimate = corrected(
            ours, theirs, n_folds=design.n_folds, test_train_ratio=record.test_train_ratio
        )
        if self.has_time_blocks:
            return from_time_blocks(estimate, ours, theirs, design.max_blocks)
        return estimate

    def with_fscore_test(self, metric: str, alternative: Alternative) -> Self:
        """Return a pair's evidence with its F-score test, which is run only if out of date."""
        record, test = self.record, self.fscore_test
        fscore = replace(self.tests.fscore, alternative=alternative)
        # The test is weighted as the main metric is, and that may have changed.
        is_weighted = bool(record.run and record.run.weights)
        if test is None or is_weighted or fscore != self.tests.fscore:
            test = fscore_test(record, fscore, metric=metric, n_jobs=self.tests.n_jobs)
        return replace(self, tests=replace(self.tests, fscore=fscore), fscore_test=test)

    def with_tests(self, **options: Any) -> Self:
        """Return the same record under the `ttest_method` and F-score options given to `retest`.

        Options that are not given keep their values. If those of the F-score test change, its
        stored result is dropped, and `with_fscore_test` runs it again.
        """
        record, old = self.record, self.tests
        method = old.ttest_method
        if "ttest_method" in options:
            method = check_ttest_method(options["ttest_method"], record)
        fscore = check_fscore_options(
            beta=options.get("fscore_beta", old.fscore.beta),
            labels=options.get("fscore_labels", old.fscore.labels),
            average=options.get("fscore_average", old.fscore.average),
            alternative=old.fscore.alternative,
            n_resamples=options.get("n_resamples", old.fscore.n_resamples),
            prefix="fscore_",
        )
        check_fscore_labels(fscore, record.run.y if record.run else None, record.splits)
        return replace(
            self,
            tests=replace(old, ttest_method=method, fscore=fscore),
            fscore_test=self.fscore_test if fscore == old.fscore else None,
        )


def check_ttest_method(value: Any, record: CVRecord | None = None) -> CVMethod:
    """Return a valid `ttest_method`. For a finished `record`, it must need no further fits."""
    method: CVMethod = check_choice("ttest_method", value, get_args(CVMethod))
    n_halvings = record.halves.n_halvings if record and record.halves else 0
    if method == "half_sample" and record and n_halvings < N_HALVINGS["half_sample"]:
        raise ValueError(
            "This result holds no full set of half-samples, which take fits of their own. Run the "
            "comparison again with ttest_method='half_sample'; with memory=, only the halves are "
            "fitted."
        )
    return method


def check_fscore_labels(
    options: FScoreOptions, y: Encoded | Array | None, splits: Splits | None
) -> None:
    """Refuse now the labels that the F-score test would refuse only after all the fits.

    The target must not have too many labels, and each one in ``fscore_labels`` must be among the
    tested rows. The labels of a multilabel target are its columns' names, or else their positions.
    """
    wanted = options.labels or ()
    if not (splits and isinstance(y, Encoded)):
        if wanted:
            raise ValueError("fscore_labels needs class predictions, and there are none here.")
    elif y.codes.ndim == 2:
        check_label_count(y.codes.shape[1])
        check_labels_occur("fscore_labels", wanted, y.columns or range(y.codes.shape[1]))
    else:
        check_label_count(len(y.values))
        if wanted:
            tested = np.unique(y.codes[splits.tested().any(axis=0)])
            check_labels_occur("fscore_labels", wanted, (y.values[code] for code in tested))
