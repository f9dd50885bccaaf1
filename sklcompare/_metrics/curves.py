"""One model's ROC, precision-recall and calibration curves, for two labels.

`trace` gives the first two on one set of rows, and `mean_curves` averages them over splits or runs.
`calibration` pools all its rows instead. See "Curves" in docs/methods.md.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypeAlias

import numpy as np
from scipy.special import ndtri

from .._storage.codecs import Numbers
from .._typing import Array, Label
from .jackknife import ratio
from .ranking import Ranked
from .units import Units, consecutive

CurveKind: TypeAlias = Literal["roc", "precision_recall", "calibration"]
Points: TypeAlias = Annotated[Array, Numbers("f", ...)]

# The most points of a curve that is to be averaged with others. Up to these, the area under them is
# exactly its score. It is a judgement of cost.
MAX_EXACT_POINTS = 10_000
# The most bins of a calibration curve, and the rows that each should hold. Both are judgements.
MAX_BINS, MIN_BIN_ROWS = 10, 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Curve:
    """The points of one curve, by rising `x`."""

    x: Points
    y: Points
    thresholds: Points | None = None  # unless it is a mean of curves, or of calibration
    area: float | None = None  # AUC or average precision, from before any points were dropped
    n_effective: Points | None = None  # of calibration: the independent rows that a bin is worth

    def _is_consistent(self) -> bool:
        given = (x for x in (self.y, self.thresholds, self.n_effective) if x is not None)
        return self.x.ndim == 1 and all(x.shape == self.x.shape for x in given)

    def interval(self, level: float) -> tuple[Array, Array]:
        """Return the ends of Wilson's interval of each bin's share of positive rows."""
        assert self.n_effective is not None
        pull = ndtri((1 + level) / 2) ** 2 / self.n_effective
        centre, half_width = self.y + pull / 2, np.sqrt(pull * (self.y * (1 - self.y) + pull / 4))
        low, high = (centre - half_width) / (1 + pull), (centre + half_width) / (1 + pull)
        return np.clip(low, 0, self.y), np.clip(high, self.y, 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Curves:
    """The curves of one model. Its fields are saved."""

    positive: Label
    prevalence: float = 0.0  # the positive label's share, which is the precision of chance
    # These two are None if no split's test rows hold both labels.
    roc: Curve | None = None
    precision_recall: Curve | None = None
    calibration: Curve | None = None  # None without probabilities


def trace(ranked: Ranked, positive: Label, max_points: int, thresholds: Array) -> Curves:
    """Return the ROC and precision-recall curves of rows that hold both labels.

    A curve of more than `max_points` keeps points that are evenly spread along it. `thresholds` has
    the value by which each row is cut: its score, or a probability that rises with it.
    """
    # Both curves bend only at the scores of positive rows, so just those steps are worked out.
    signed, is_tied = ranked.signed[::-1], ranked.is_tied[::-1]
    starts = len(signed) - 1 - np.flatnonzero(ranked.signed > 0)[::-1]
    is_weighted = signed.dtype.kind == "f"
    found = np.cumsum(signed[starts]) if is_weighted else np.arange(1.0, len(starts) + 1)
    stops = starts + 1
    gained: Array = signed[starts] if is_weighted else np.broadcast_to(1.0, len(starts))
    if has_ties := is_tied.any():
        bounds = np.flatnonzero(np.concatenate([[True], ~is_tied, [True]]))
        runs = np.searchsorted(bounds, starts, side="right")
        is_last = np.append(runs[1:] != runs[:-1], True)
        starts, stops, found = bounds[runs[is_last] - 1], bounds[runs[is_last]], found[is_last]
        gained = np.diff(found, prepend=0)

    # The negative weight above each step, down to its end, and in all.
    if is_weighted:
        negatives = np.append(0, np.cumsum(np.maximum(-signed, 0)))
        above, through, n_negative = negatives[starts], negatives[stops], negatives[-1]
    else:
        through, n_negative = stops - found, len(signed) - found[-1]
        above = starts - found + gained if has_ties else through
    n_positive, precision = found[-1], found / (found + through)
    wrong_pairs = (np.einsum("i,i", gained, above) + np.einsum("i,i", gained, through)) / 2

    def threshold_of(n_flagged: Array) -> Array:
        """Return the thresholds that flag so many of the highest rows."""
        rows = ranked.order[np.minimum(len(signed) - n_flagged, len(signed) - 1)]
        return np.where(n_flagged > 0, thresholds[rows].astype(float), np.inf)

    # Each step gives the ROC curve two corners, between (0, 0) and (1, 1).
    steps = _spread(through * (n_positive / n_negative) + found, max_points)

    def corners(before: Array, after: Array, last: float) -> Array:
        return np.concatenate([[0], np.column_stack([before, after]).ravel(), [last]])

    n_flagged, firsts = np.unique(corners(starts[steps], stops[steps], len(signed)), True)
    x = corners(above[steps], through[steps], n_negative)[firsts] / n_negative
    before = np.where(steps > 0, found[steps - 1], 0)
    y = corners(before, found[steps], n_positive)[firsts] / n_positive
    kept = _spread(x + y, max_points)
    roc = Curve(
        x=x[kept],
        y=y[kept],
        thresholds=threshold_of(n_flagged[kept]),
        area=float(1 - wrong_pairs / n_positive / n_negative),
    )

    # As in scikit-learn, the curve starts at a recall of 0 and a precision of 1.
    steps = _spread(found, max_points - 1)
    precision_recall = Curve(
        x=np.append(0, found[steps] / n_positive),
        y=np.append(1, precision[steps]),
        thresholds=threshold_of(np.append(0, stops[steps])),
        area=float(np.einsum("i,i", gained, precision) / n_positive),
    )
    prevalence = float(n_positive / (n_positive + n_negative))
    return Curves(
        positive=positive, prevalence=prevalence, roc=roc, precision_recall=precision_recall
    )


def _spread(progress: Array, max_points: int) -> Array:
    """Return at most `max_points` positions, with both ends, evenly spread over rising values."""
    if len(progress) <= max_points:
        return np.arange(len(progress))
    levels = np.linspace(progress[0], progress[-1], max_points)[:-1]
    return np.unique(np.append(np.searchsorted(progress, levels), len(progress) - 1))


def mean_curves(each: Sequence[Curves], max_points: int) -> Curves:
    """Average the curves of several splits or runs, so that their areas are averaged too."""
    if len(each) == 1:
        return each[0]
    roc = _mean_roc([curves.roc for curves in each if curves.roc])
    steps = _mean_steps([x.precision_recall for x in each if x.precision_recall])
    on_roc, on_steps = _spread(roc.x + roc.y, max_points), _spread(steps.x, max_points)
    return Curves(
        positive=each[0].positive,
        prevalence=float(np.mean([curves.prevalence for curves in each])),
        roc=replace(roc, x=roc.x[on_roc], y=roc.y[on_roc]),
        precision_recall=replace(steps, x=steps.x[on_steps], y=steps.y[on_steps]),
    )


def _mean_roc(curves: Sequence[Curve]) -> Curve:
    """Average ROC curves on all their false positive rates, with both ends of each jump."""
    x = np.unique(np.concatenate([curve.x for curve in curves]))
    total = np.zeros((len(x), 2))
    for curve in curves:
        # A curve has the points `first` to `last` at a rate or, if none, a line across it.
        first, last = np.searchsorted(curve.x, x), np.searchsorted(curve.x, x, side="right") - 1
        along = ratio(x - curve.x[last], curve.x[first] - curve.x[last])
        top = curve.y[last] + along * (curve.y[first] - curve.y[last])
        total += np.column_stack([np.where(first <= last, curve.y[first], top), top])
    is_kept = np.column_stack([total[:, 0] < total[:, 1], np.ones(len(x), bool)]).ravel()
    y = total.ravel()[is_kept] / len(curves)
    return Curve(x=x.repeat(2)[is_kept], y=y, area=_mean_area(curves))


def _mean_steps(curves: Sequence[Curve]) -> Curve:
    """Average precisions on all their recalls. Each holds back to the recall before it."""
    x = np.unique(np.concatenate([curve.x for curve in curves]))
    total = sum((curve.y[np.searchsorted(curve.x, x)] for curve in curves), np.zeros(len(x)))
    return Curve(x=x, y=total / len(curves), area=_mean_area(curves))


def _mean_area(curves: Sequence[Curve]) -> float:
    return float(np.mean([curve.area or 0.0 for curve in curves]))


def calibration(ranked: Ranked, probabilities: Array, units: Units, rows: Array | None) -> Curve:
    """Return each bin's mean probability and share of positive rows. Bins have equal counts.

    `ranked` is sorted by `probabilities`. Where several repeats or runs are pooled, `rows` has the
    row among `units` of each probability. Tied probabilities share a bin.
    """
    rising = probabilities.take(ranked.order)
    n_bins = int(np.clip(units.n_rows // MIN_BIN_ROWS, 2, MAX_BINS))
    edges = rising[np.arange(1, n_bins) * (len(rising) - 1) // n_bins]
    bounds = np.unique([0, *np.searchsorted(rising, edges, side="right"), len(rising)])
    parts = list(map(slice, bounds[:-1], bounds[1:]))
    if rows is None and units.codes is None and units.weights is None:
        sizes = np.diff(bounds).astype(float)
        x = np.array([rising[part].sum(dtype=float) for part in parts])
        y = np.array([np.count_nonzero(ranked.signed[part] > 0) for part in parts])
        return Curve(x=x / sizes, y=y / sizes, n_effective=sizes)
    rows = ranked.order if rows is None else rows.take(ranked.order)
    bins = [_bin(rising[part], ranked.signed[part], rows[part], units.codes) for part in parts]
    x, y, n_effective = np.array(bins).T
    return Curve(x=x, y=y, n_effective=n_effective)


def _bin(
    probabilities: Array, signed: Array, rows: Array, groups: Array | None
) -> tuple[float, float, float]:
    """Return a bin's mean probability, its share of positives, and the rows that it is worth.

    A row that several repeats put in the bin counts once, with all their weight.
    """
    shares = abs(signed) / abs(signed).sum(dtype=float)
    positive = min(float(shares[signed > 0].sum()), 1.0)
    n_effective = 1 / np.square(np.bincount(consecutive(rows), shares)).sum()
    if groups is not None:
        # Where a group's rows err together, the variance between the groups shows it.
        codes = consecutive(groups[rows])
        n_groups, errors = codes.max() + 1, np.bincount(codes, shares * ((signed > 0) - positive))
        if n_groups == 1 or (signed > 0).all() or (signed < 0).all():
            n_effective = 1 / np.square(np.bincount(codes, shares)).sum()  # which cannot show it
        elif variance := np.square(errors).sum() * n_groups / (n_groups - 1):
            n_effective = min(n_effective, max(positive * (1 - positive) / variance, 1))
    return float(shares @ probabilities), positive, float(n_effective)


def pooled_calibration(
    is_positive: Array, probabilities: Sequence[Array], rows: Sequence[Array], units: Units
) -> Curve:
    """Return the calibration of several splits or runs, each with probabilities of some `rows`."""
    pooled, places = np.concatenate(probabilities), np.concatenate(rows)
    return calibration(Ranked.of(pooled, units.sign(is_positive)[places]), pooled, units, places)
