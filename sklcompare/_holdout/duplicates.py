"""Held-out rows that are copies of each other, and so are no separate evidence.

`scoring` calls these for the diagnostic ``duplicate_rows``. Copies come from a set that was joined
to itself, from oversampling before the split, and from stacking the repeats of a cross-validation.
Three signs show them: an index whose labels come again with the same truth, a truth that is one
block repeated, and identical rows of X. Copies within one group never count.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._decision import checks as shared
from .._decision.catalogue import Findings
from .._input.copies import find_twins, first_rows, hash_rows, share_target
from .._input.dependence import follows_ids
from .._input.frames import count_rows, has_index, index_levels
from .._input.labels import Encoded
from .._metrics.units import consecutive
from .._typing import Array
from .held_out_set import HeldOutSet
from .layout import Layout

# This share of the rows must be surplus copies, of this many distinct rows. In X, a classifier must
# also get some of those wrong. All three were set on 81 real tables.
MIN_SURPLUS, MIN_COPIED, MIN_MISSED = 0.2, 20, 5
# A truth that would agree by luck more often than this, as a rare label does, proves no copies by
# itself. A judgement.
MAX_LUCK = 1e-4
# The entries of a block that are compared before all the others are. It affects only the speed.
N_FIRST_ENTRIES = 1000


class Copies(NamedTuple):
    """Rows that may be copies. Of those within one group, only the first is among them."""

    rows: Array  # their positions among the kept rows
    codes: Array  # for each of them, counted from 0 and the same for copies

    @property
    def share(self) -> float:
        """The share of the rows that are surplus."""
        return float(1 - (self.codes.max() + 1) / len(self.codes))

    @property
    def distinct(self) -> Array:
        """The positions of the rows that copy no earlier one, in their order."""
        return np.sort(self.rows[first_rows(self.codes)])

    @property
    def originals(self) -> Array:
        """The positions of those that have copies."""
        originals: Array = self.rows[first_rows(self.codes)[np.bincount(self.codes) > 1]]
        return originals

    def agree_on(self, values: Array) -> bool:
        """Tell whether every copy has the values of its original."""
        kept = values[self.rows]
        return np.array_equal(kept, kept[first_rows(self.codes)[self.codes]])


def of_examples(scores: Sequence[Array], layout: Layout) -> Findings:
    """Find copies among per-example scores, which together stand in for the truth."""
    values = hash_rows(scores)
    for sign, copies, _ in _repeats(values, layout):
        if not _may_be_luck(values, copies):
            return {"duplicate_rows": {"share": copies.share, "sign": sign}}
    return {}


def of_outputs(held_out: HeldOutSet, truth: Array, outputs: Sequence[Array]) -> Findings:
    """Find copies among rows with a truth. `truth` and `outputs` are the main metric's."""
    layout = held_out.truth.layout
    for sign, copies, is_id in _repeats(truth, layout):
        if is_id and layout.groups is None:
            # A patient's rows share a diagnosis too, and `repeated_ids` measures what that costs.
            are_copies = all(map(copies.agree_on, outputs))
        else:
            is_telling = not (_may_be_luck(truth, copies) or _is_laid_out(truth[copies.distinct]))
            are_copies = is_telling or any(_errs_alike(truth, x, copies) for x in outputs)
        if are_copies:
            return {"duplicate_rows": {"share": copies.share, "sign": sign}}
    if count_rows(X := layout.inputs.get("X")) is None:
        return {}
    return shared.of_copies(partial(_of_features, held_out, X, truth))


def _across_groups(codes: Array, layout: Layout) -> Copies | None:
    """Return the rows that share their code with a row of another group, if they are enough."""
    rows, codes = np.arange(len(codes)), consecutive(codes).astype(np.intp)
    if layout.groups is not None:
        rows = np.sort(np.unique(codes * len(layout.group_ids) + layout.groups, True)[1])
    copies = Copies(rows, codes[rows])
    is_enough = round(copies.share, 12) >= MIN_SURPLUS and len(copies.originals) >= MIN_COPIED
    return copies if is_enough else None


def _repeats(truth: Array, layout: Layout) -> Iterator[tuple[str, Copies, bool]]:
    """Yield each way in which many rows repeat others, always with the same truth, which varies.

    With each comes its sign, and whether it is a named level of an index, which may hold ids.
    """

    def candidates() -> Iterator[tuple[str, Array, bool]]:
        for codes, is_named in _index_codes(layout.inputs.values()):
            yield "index", layout.keep(codes), is_named
        if (size := _block_size(truth)) >= MIN_COPIED:
            yield "block", np.arange(len(truth)) % size, False

    for sign, codes, is_named in candidates():
        copies = _across_groups(codes, layout)
        if copies and copies.agree_on(truth) and (truth != truth[0]).any():
            yield sign, copies, is_named


def _index_codes(inputs: Any) -> Iterator[tuple[Array, bool]]:
    """Yield the codes of each index that repeats, whole and by level, and whether it is named."""
    seen: list[Any] = []
    for data in filter(has_index, inputs):
        if any(map(data.index.equals, seen)):
            continue
        seen.append(data.index)
        levels = [level for _, level in index_levels(data)]
        for index in levels if len(levels) == 1 else [data.index, *levels]:
            if not index.is_unique:
                yield index.factorize(use_na_sentinel=False)[0], None not in index.names


def _block_size(values: Array) -> int:
    """Return the length of the shortest block that makes up the values by repeating, or else 0."""
    n_rows = len(values)
    small = np.arange(1, math.isqrt(n_rows) + 1)
    small = small[n_rows % small == 0]
    sizes = np.union1d(small, n_rows // small)[:-1].tolist()
    return next((size for size in sizes if _has_period(values, size)), 0)


def _has_period(values: Array, period: int) -> bool:
    earlier, later = values[:-period], values[period:]
    return all(np.array_equal(earlier[:end], later[:end]) for end in (N_FIRST_ENTRIES, None))


def _may_be_luck(truth: Array, copies: Copies) -> bool:
    """Tell whether unrelated rows could well agree on the truth as often as the copies do."""
    shares = np.unique_counts(truth[copies.rows]).counts / len(copies.rows)
    return bool((shares @ shares) ** (copies.share * len(copies.rows)) > MAX_LUCK)


def _is_laid_out(truth: Array) -> bool:
    """Tell whether a truth follows a plan, which two different sets of rows may share.

    It does if it repeats a short pattern, or goes through the labels in turn, once or many times.
    Numbers count as labels if they are evenly spaced, as the doses of an experiment are.
    """
    if any(_has_period(truth, period) for period in range(1, MIN_COPIED // 2)):
        return True
    starts = np.flatnonzero(np.append(True, truth[1:] != truth[:-1]))
    labels = np.unique(truth)
    if truth.dtype.kind == "f" and not np.allclose(np.diff(labels), labels[1] - labels[0], atol=0):
        return False
    if len(np.unique(truth[starts[: len(labels)]])) < len(labels):
        return False
    return len(starts) == len(labels) or _has_period(truth, starts[len(labels)])


def _errs_alike(truth: Array, output: Array, copies: Copies) -> bool:
    """Tell whether the outputs on supposed copies are more alike than their truth explains."""
    labels = np.unique(truth[copies.rows], return_inverse=True)[1]
    values = output[copies.rows].reshape(len(labels), -1).max(axis=1).astype(float)
    residuals = values - (np.bincount(labels, values) / np.bincount(labels))[labels]
    # With one row of each label in a block, the residuals within it only cancel.
    return copies.codes.max() > labels.max() and follows_ids(residuals, copies.codes)


def _of_features(held_out: HeldOutSet, X: Any, truth: Array) -> Findings:
    """Find identical rows of X that have the same truth, and are too many to match by chance."""
    layout = held_out.truth.layout
    if not (twins := find_twins(X, MIN_SURPLUS * layout.n_rows / (count_rows(X) or 1))):
        return {}
    copies = _across_groups(layout.keep(twins.codes), layout)
    if not (copies and share_target(copies.codes, truth[copies.rows])):
        return {}
    # A row has about half of the others before it, any of which would make it surplus.
    if copies.share < len(copies.rows) * twins.match_chance():
        return {}
    # Twins in a crowded corner of the data do not help to reach the floor.
    is_surplus = np.arange(len(copies.rows)) != first_rows(copies.codes)[copies.codes]
    if (is_surplus & ~layout.keep(twins.are_crowded())[copies.rows]).mean() < MIN_SURPLUS:
        return {}
    # Natural twins share their label where it is easy to tell, and then no model misses them.
    is_missed = _missed_rows(held_out)
    if is_missed is not None and is_missed[copies.originals].sum() < MIN_MISSED:
        return {}
    values = {"share": copies.share, "sign": "X", "has_row_numbers": bool(twins.row_numbers)}
    return {"duplicate_rows": values}


def _missed_rows(held_out: HeldOutSet) -> Array | None:
    """Flag the rows whose label some model gets wrong, or return None if there are no labels."""
    if not held_out.is_plain:
        return None
    if held_out.predicts_labels:
        truth, *predicted = held_out.label_codes
    elif of_scores := [metric for metric in held_out.metrics if "predict" not in metric.methods]:
        models, labels = held_out.columns(of_scores[0]), held_out.truth.labels
        known = tuple(dict.fromkeys([*labels.values, *(x for m in models for x in m.classes)]))
        truth = labels.codes
        predicted = [Encoded(x.classes, x.values.argmax(axis=1)).codes_in(known) for x in models]
    else:
        return None
    is_missed: Array = np.any([labels != truth for labels in predicted], axis=0)
    return is_missed
