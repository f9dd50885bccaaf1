"""The output of ``predict_log_proba``: checked as probabilities, and scored as it was given.

The scorer gets the logarithms themselves, since ``exp`` rounds those below -745 to 0. Minus
infinity is a probability of 0, and is for the scorer to deal with.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._input.tables import column_names
from .._input.validation import as_floats, check_finite
from .._typing import Array, Label
from .outputs import Outputs
from .truth import Columns, Truth, read_class_columns

# How far rounding may lift the logarithm of a probability of 1 above 0. It is a judgement.
ROUNDING = 1e-6


@dataclass(frozen=True)
class LogColumns(Columns):
    """Probabilities for the checks, with their logarithms for the scorer."""

    logs: Array

    def arranged(self, classes: tuple[Label, ...]) -> Array:
        """Return the logarithms for each of `classes`, with -inf where the model never saw one."""
        arranged = np.full((len(self.logs), len(classes)), -np.inf, self.logs.dtype)
        arranged[:, list(map(classes.index, self.classes))] = self.logs
        return arranged


def read_log_columns(outputs: Outputs, method: str, truth: Truth) -> LogColumns:
    """Check one output of log-probabilities, and find the label of each column."""
    name, given = outputs.name(method), outputs.by_method[method]
    array = as_floats(name, truth.read_output(name, given, same_shape=False))
    chances: Any = as_probabilities(name, array)
    if array.ndim == 2 and (headings := column_names(given)):  # which may be the labels
        make_frame = getattr(given, "from_pydict", type(given))  # the first is Arrow's
        chances = make_frame(dict(zip(headings, chances.T, strict=True)))
    as_chances = replace(outputs, by_method={"predict_proba": chances}, read_from=method)
    columns = read_class_columns(as_chances, "predict_proba", truth)
    logs = truth.layout.keep(array.reshape(len(array), -1))
    if logs.shape[1] < len(columns.classes):  # one column was given, and it is the last class's
        with np.errstate(divide="ignore"):
            logs = np.column_stack([np.log(columns.values[:, 0]), logs])
    return LogColumns(name, columns.classes, columns.values, are_probabilities=True, logs=logs)


def as_probabilities(name: str, logs: Array) -> Array:
    """Return the probabilities whose logarithms these are, or refuse what cannot be such."""
    logs = as_floats(name, logs)
    if (logs > ROUNDING).any():
        raise ValueError(
            f"{name} must hold logarithms of probabilities, which are at most 0, but reaches "
            f"{np.nanmax(logs):.10g}."
        )
    return check_finite(name, np.exp(np.minimum(logs, 0)))
