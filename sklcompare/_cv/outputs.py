"""The models' outputs over a whole run: which are kept, where they are cut, and their gathering.

`fitting/outputs.py` does the part of one fit. The outputs of a model are laid out by round, in
which no row is tested twice: a repeat of the main splits, or a halving.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._input.labels import Encoded, code_type, is_one_positive, join_labels
from .._input.thresholds import CUT_METHODS, Threshold, check_threshold, check_two_labels
from .._text import listed
from .._typing import Array, Label
from .fitting.fit import Fit, Workload
from .fitting.outputs import Cutter, methods_to_keep
from .record import MAX_KEPT_NUMBERS


def labels_of_outputs(y: Encoded | Array | None) -> tuple[Label, ...]:
    """Return the sorted labels of a target, or none if no probabilities can be kept for it."""
    if not isinstance(y, Encoded) or (len(y.shape) > 1 and set(y.values) != {0, 1}):
        return ()
    return tuple(sorted(y.values))


def count_unasked(work: Workload, y: Encoded | Array | None, n_rounds: int) -> int:
    """Return how many of `CUT_METHODS` each model can keep unasked, within `MAX_KEPT_NUMBERS`."""
    if y is None or not work.labels:
        return 0
    n_columns = y.shape[1] if len(y.shape) > 1 else len(work.labels)

    def numbers_a_row(estimator: Any, n_unasked: int) -> int:
        # An estimator may show its methods only once it is fitted.
        methods = methods_to_keep(estimator, work.scorers.values(), n_unasked) or CUT_METHODS[:1]
        is_binary = len(y.shape) == 1 and n_columns == 2
        return sum(1 if is_binary and x == "decision_function" else n_columns for x in methods)

    for n_unasked in range(len(CUT_METHODS), 0, -1):
        per_row = sum(numbers_a_row(estimator, n_unasked) for estimator in work.estimators)
        if per_row * y.shape[0] * n_rounds <= MAX_KEPT_NUMBERS:
            return n_unasked
    return 0


def read_cutters(
    threshold: Threshold, names: Sequence[str], y: Encoded | Array | None, pos_label: Label | None
) -> dict[int, Cutter]:
    """Check the argument `threshold`, and return a cutter by the position of each model it cuts."""
    cut = {model: x for model, x in enumerate(check_threshold(threshold, names)) if x is not None}
    if not cut:
        return {}
    labels = labels_of_outputs(y)
    check_two_labels(labels if y is not None and labels and len(y.shape) == 1 else None)
    if pos_label is None and not is_one_positive(labels):
        raise ValueError(
            f"threshold cuts the scores of one label, and the labels are "
            f"{listed(list(map(repr, labels)))}. Say which is the positive one, such as "
            f"pos_label={labels[-1]!r}."
        )
    positive = 1 if pos_label is None else pos_label
    return {model: Cutter(names[model], x, labels, positive) for model, x in cut.items()}


def gather_outputs(
    fits: Sequence[Fit], tests: Iterable[Array], round_of: Sequence[int], y: Encoded | Array | None
) -> dict[str, Encoded | Array]:
    """Return the outputs that all of one model's fits kept, each shaped (n_rounds, n_rows, ...).

    `tests` and `round_of` give each fit's test rows and round. The outputs are moved out of the
    fits, so that they are never held twice. A row that a round did not test holds 0.
    """
    if y is None:
        return {}
    stored: dict[str, Encoded | Array] = {}
    for method, first in fits[0].kept.items():
        if all(len(_numbers(fit.kept.get(method))) for fit in fits):
            shape = round_of[-1] + 1, y.shape[0], *first.shape[1:]
            stored[method] = _zeros_for([fit.kept[method] for fit in fits], shape, y)
    for fit, test, place in zip(fits, tests, round_of, strict=True):
        for method, whole in stored.items():
            part = fit.kept.pop(method)
            if isinstance(part, Encoded) and isinstance(whole, Encoded):
                part = part.codes_in(whole.values)
            _put_rows(_numbers(whole)[place], test, _numbers(part))
    return stored


def _put_rows(whole: Array, rows: Array, part: Array) -> None:
    """Do ``whole[rows] = part`` with each row as one item, which is faster."""
    row = np.dtype((np.void, whole[:1].nbytes))
    items = np.ascontiguousarray(part, whole.dtype).ravel().view(row)
    whole.ravel().view(row)[rows] = items


def _zeros_for(
    parts: Sequence[Encoded | Array], shape: tuple[int, ...], y: Encoded | Array
) -> Encoded | Array:
    """Return a blank output that can hold all of these parts, in their own precision."""
    if not isinstance(parts[0], Encoded):
        return np.zeros(shape, np.result_type(*{_numbers(part).dtype for part in parts}))
    labels = joint_labels(y, parts)
    return Encoded(labels, np.zeros(shape, code_type(len(labels))))


def joint_labels(y: Encoded | Array, predicted: Iterable[Any]) -> tuple[Label, ...]:
    """Return the labels of `y` and then any others that were predicted, or none for numbers.

    Each fit coded its labels by itself, so all are recoded against this one list.
    """
    if not isinstance(y, Encoded):
        return ()
    others = (x for part in predicted if isinstance(part, Encoded) for x in part.values)
    return join_labels(y.values, others)


def _numbers(output: Encoded | Array | None) -> Array:
    if output is None:
        return np.empty(0)
    return output.codes if isinstance(output, Encoded) else output


def in_round(outputs: Mapping[str, Encoded | Array], place: int) -> dict[str, Encoded | Array]:
    """Return one model's outputs in one round, with an entry for each row."""
    return {
        method: Encoded(x.values, x.codes[place]) if isinstance(x, Encoded) else x[place]
        for method, x in outputs.items()
    }
