"""What was noticed while a table of scores was read.

A table is read as the arguments say. Its reader shows the labels and the numbers to a `Reading`,
which leaves out the rows that provably sum up the others, and records whatever else a name or a
scale puts in doubt. Its findings are worded by the catalogue of diagnostics.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from scipy.stats import rankdata

from .._typing import Array
from . import words
from .summaries import ends_in_summary, find_summaries

# The limits below are judgements.
# Reading more labels than this would be slow. Only the last few rows and the largest, which a sum
# would be, are then looked at.
MAX_LABELS, N_LAST = 1000, 10
# Rows that are merely named like a mean cannot sway the answer if their scores are ordinary, and
# they are under this share of all. A vocabulary may well hold "all" and "mean".
MIN_SUSPECT_SHARE = 0.01
# Gains that are so many times another model's best, which is at most 1, are on another scale.
MIN_SCALE_RATIO = 10
# Losses vary more, so their means must differ about a hundredfold, as per cents and fractions do.
PER_CENT_RATIOS = 40, 250
# Whole numbers beyond all the fractional scores by this factor are sizes or ids.
ID_MARGIN = 1.5
# A column stands apart from the others if it does so in this share of the rows.
MOST_ROWS = 0.8


@dataclass
class Reading:
    """The notes on one table. Arrays of scores have shape (n_rows, n_models)."""

    # What the scores are called: by a long table, or by each model's own column.
    score_names: list[str] = field(default_factory=list)
    own_names: list[Any] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # rows that sum up the others
    truths: list[str] = field(default_factory=list)  # columns that were left out for being y_true
    # The labels in doubt, by their kind: see `SUSPICIONS` in the catalogue of diagnostics.
    suspects: dict[str, list[str]] = field(default_factory=dict)

    def suspect(self, kind: str, labels: Iterable[Hashable]) -> None:
        if texts := list(map(str, labels)):
            self.suspects[kind] = list(dict.fromkeys([*self.suspects.get(kind, ()), *texts]))

    def rows_to_keep(self, labels: Any, scores: Array, last: Sequence[int] = ()) -> Array:
        """Flag all rows but those whose names and values both show that they are summaries.

        `last` holds the positions of the rows that were listed last, if they have been sorted.
        """
        n_rows, kept = len(scores), np.ones(len(scores), bool)
        rows: Iterable[int] = range(n_rows)
        last = last or range(n_rows)[-N_LAST:]
        if n_rows > MAX_LABELS:
            rows = sorted({*last, int(np.nan_to_num(abs(scores[:, 0])).argmax())})
        named = _named_as_summaries(labels, rows)
        kept[find_summaries(named, scores)] = False
        self.left_out += [str(labels[row]) for row in named if not kept[row]]
        if doubted := [row for row in named if kept[row]]:
            plain = np.ma.masked_invalid(np.delete(scores, list(named), axis=0))
            is_odd = len(plain) == 0 or np.ma.any(
                (scores[doubted] < plain.min(axis=0)) | (scores[doubted] > plain.max(axis=0))
            )
            n_means = sum(bool(named[row] & {"total", "median"}) for row in doubted)
            if is_odd or n_means >= MIN_SUSPECT_SHARE * n_rows:
                self.suspect("summary", (labels[row] for row in doubted))
        elif not named and ends_in_summary(np.roll(scores, -1 - last[-1], axis=0)):
            self.suspect("last_row", [labels[last[-1]]])
        return kept

    def check_independent(self, headings: Iterable[Hashable], labels: Any) -> None:
        """Look at the names of rows that will count as independent, and the headings over those."""
        self.suspect("dependent", (x for x in headings if words.is_heading_of(x, words.SPLITS)))
        self.suspect("dependent", words.folds_among(labels) if len(labels) <= MAX_LABELS else ())

    def check_models(self, names: Sequence[str], scores: Array, *, sizes: bool = False) -> None:
        """Look for what would be ranked as a model, and is named like something else.

        With `sizes`, as beside data sets, whole numbers far from the other scores are in doubt too.
        """
        self.suspect("folds", words.folds_among(names))
        # One model's scores are mostly held in a column that is named for their metric.
        self.suspect("metrics", names if len(names) > 1 and _are_metrics(names) else ())
        if not all(map(words.is_time, names)):
            self.suspect("metrics", filter(words.is_time, names))
        named = _named_as_summaries(names, range(len(names)))
        self.suspect("derived", (names[model] for model in find_summaries(named, scores.T)))
        is_whole = np.asarray(~(scores > np.floor(scores)).any(axis=0))
        fractional = scores[:, ~is_whole] if is_whole.any() else scores
        for name, values, may_be_ids in zip(names, scores.T, is_whole, strict=True):
            if may_be_ids and _holds_ids(name, values, fractional, sizes):
                self.suspect("ids", [name])
            elif _holds_deviations(name, values, scores):
                self.suspect("derived", [name])

    def of_names(self) -> dict[str, dict[str, Any]]:
        """Return the finding on what was left out, and what is in doubt for its name."""
        values = {"suspects": self.suspects, "left_out": self.left_out, "truths": self.truths}
        return {"suspect_name": values} if any(values.values()) else {}

    def findings(
        self, names: Sequence[str], scores: Array, greater_is_better: bool | None
    ) -> dict[str, dict[str, Any]]:
        """Return all the findings on bare scores: on their names, direction and scale."""
        # The models' means give the scale, since one example's loss may be of any size.
        findings = self.of_names() | of_fractions(np.nansum(scores / len(scores), axis=0))
        if greater_is_better is None:
            findings |= self._of_direction(names, scores)
        if is_odd := _find_other_scale(scores, is_gain=greater_is_better is not False):
            findings["other_scale"] = {"columns": list(compress(names, is_odd))}
        return findings

    def _of_direction(self, names: Sequence[str], scores: Array) -> dict[str, dict[str, Any]]:
        """Find that higher scores are not known to be better."""
        own = [x for x in self.own_names if isinstance(x, str) and not words.is_blank(x)]
        is_one_name = len(set(own)) == 1 and own == self.own_names and own[0] not in names
        titles = self.score_names + own[:1] * is_one_name
        if unknown := [title for title in titles if not is_gain(title, scores)]:
            return {"looks_like_loss": {"name": unknown[0]}}
        if any(words.is_among(title, words.GAINS) for title in titles):
            return {}
        # A loss with no positive score has been negated.
        if (word := words.shared_loss(names) or words.shared_loss(own)) and (scores > 0).any():
            return {"looks_like_loss": {"word": word}}
        return {"looks_like_loss": {}} if _are_ranks(scores) else {}


def is_gain(name: str, scores: Array) -> bool:
    """Tell whether higher is better on scores of this name. A positive neg_ loss was flipped."""
    is_flipped = words.mentions(name, {"neg"}) and (scores > 0).any()
    return words.is_among(name, {*words.GAINS, *words.NEUTRAL}) and not is_flipped


def of_fractions(scores: Array) -> dict[str, dict[str, Any]]:
    """Note that bare scores lie within ±1, so that a large ROPE was probably meant in per cent."""
    return {} if (abs(scores) > 1).any() else {"wide_rope": {"are_fractions": True}}


def _named_as_summaries(labels: Any, places: Iterable[int]) -> dict[int, set[str]]:
    return {place: found for place in places if (found := words.statistics_named(labels[place]))}


def _are_metrics(names: Sequence[str]) -> bool:
    """Tell names such as AUC and F1, or one for each model and metric, as glm_AUC and glm_F1."""
    parts = [part for part in map(words.model_and_metric, names) if part[1]]
    models, metrics = Counter(model for model, _ in parts), {metric for _, metric in parts}
    if len(metrics) < 2 or len(models) == len(parts) or set(models) == {""}:
        return models[""] == len(names)
    # One network may have been trained with several losses, and be named for them.
    are_objectives = all(words.mentions(metric, words.LOSSES) for metric in metrics)
    is_grid = len(models) > 1 and min(models.values()) > 1
    return is_grid or (len(parts) == len(names) and not are_objectives)


def _holds_ids(name: str, values: Array, fractional: Array, sizes: bool) -> bool:
    """Tell whether whole numbers are ids or sizes. `fractional` holds the other scores."""
    if words.is_blank(name) or words.is_heading_of(name, {*words.SPLITS, "id", "index"}):
        return True
    if not (values > 1).any():  # a model may score 0 or 1 every time
        return False
    counts = np.unique(values, return_counts=True)[1]
    if words.is_heading_of(name, words.MODELS) and len(counts) > 1 and counts.min() > 1:
        return bool(counts.min() == counts.max())  # a long table's numbered models
    counts_up = len(values) > 3 and bool((np.diff(values) == 1).all())
    if not fractional.size or counts_up or not sizes:
        return counts_up and fractional.size > 0
    low, high = np.nanmin(abs(fractional)) / ID_MARGIN, np.nanmax(abs(fractional)) * ID_MARGIN
    # A dummy is far under the others too, but repeats its score.
    is_outside = (values > high) | ((values < low) & (counts.max() == 1))
    return bool(is_outside.mean() > 0.5)


def _holds_deviations(name: str, values: Array, scores: Array) -> bool:
    """Tell a column such as "svm_std" that is mostly far under the scores. SE-Net is a model."""
    is_named = words.mentions(name, words.SUMMARIES["deviation"]) and not {"-", "+"} & set(name)
    return is_named and bool(np.mean(abs(values) < np.fmax.reduce(abs(scores), axis=1) / 2) > 0.5)


def _are_ranks(scores: Array) -> bool:
    """Tell whether every row ranks the models, from 1 up."""
    if not np.fmin.reduce(scores, None) == 1 < np.fmax.reduce(scores, None) <= scores.shape[1]:
        return False
    ranks = (rankdata(scores, ties, axis=1, nan_policy="omit") for ties in ("average", "min"))
    return any(np.array_equal(x, scores, equal_nan=True) for x in ranks)


@np.errstate(all="ignore")
def _find_other_scale(scores: Array, *, is_gain: bool) -> list[bool]:
    """Flag the columns that seem to be in other units than the rest, or return nothing.

    A dummy or a diverged model is far from the others too. So distance counts only in a column
    that it would put first, or if it is that of per cents from fractions.
    """
    lows, highs = np.fmin.reduce(scores), np.fmax.reduce(scores)
    means = np.nansum(scores, axis=0) / np.count_nonzero(scores == scores, axis=0)
    is_fraction = (lows >= 0) & (highs > 0) & (highs <= 1)
    if is_fraction.any():
        best, mean = highs[is_fraction].max(), means[is_fraction].max()
        if is_gain:
            is_large = (highs > max(1, MIN_SCALE_RATIO * best)) & (means > mean)
        else:
            low, high = PER_CENT_RATIOS
            is_large = (highs > 1) & (highs <= 100) & (means >= low * mean) & (means <= high * mean)
        if is_large.any():  # the fewer are named
            return list(is_fraction if is_fraction.sum() < is_large.sum() else is_large)
    if not is_gain or scores.shape[1] < 3 or len(scores) < 2:
        return []
    top = int(np.nan_to_num(means, nan=-np.inf).argmax())
    others = np.delete(scores, top, axis=1)
    # Scores out of 1 leave less room for a true lead.
    bound = 2.0 if np.delete(highs, top).max() <= 1 else None
    bounds = bound or MIN_SCALE_RATIO * np.maximum(np.fmax.reduce(others, axis=1), 0.1)
    has_levels = highs[top] > 1 and bound and np.isin(others, (0, 1)).all()  # beside right or wrong
    is_apart = has_levels or np.mean(scores[:, top] > bounds) >= MOST_ROWS
    return [column == top for column in range(len(means))] if is_apart else []
