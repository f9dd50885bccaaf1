"""Any scorer, called on prepared outputs."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._validation import Array
from ..._warnings import collected_warnings
from ..stand_in import StandIn
from .metrics import HeldOutMetric

# type_of_target takes two classes for a binary problem, whose scorers pick one column.
MULTILABEL_CLASSES = np.arange(3)


@dataclass(frozen=True)
class OutputScorer:
    """Scores what one model's `method` returned. `classes` is None for a regressor."""

    metric: HeldOutMetric
    method: str
    classes: Array | None

    @property
    def is_classification(self) -> bool:
        return self.classes is not None

    def score(self, truth: Any, output: Any, weights: Array | None) -> float:
        model = StandIn({self.method: output}, self.classes)
        weighted = {} if weights is None else {"sample_weight": weights.copy()}
        # Resamples often lack a label, and would each warn of it.
        with collected_warnings(filters=[]):
            score = self.metric.scorer(model, None, truth.copy(), **weighted)
        if np.size(score) != 1 or not isinstance(score := np.asarray(score).item(), numbers.Real):
            raise TypeError(
                f"The scorer for {self.metric.name!r} must return a number; got {score!r}."
            )
        return float(score)

    def misfit(self, truth: Any, output: Any) -> Array:
        """Return a rough measure of how wrong each row is."""
        if self.classes is None or truth.ndim == 2:
            misfits = abs(output.astype(float) - truth.astype(float))
        elif self.method == "predict":
            misfits = (output != truth).astype(float)
        elif output.ndim == 2:
            misfits = -output[np.arange(len(truth)), np.searchsorted(self.classes, truth)]
        else:
            misfits = np.where(truth == self.classes[1], -output, output)
        return np.asarray(misfits.sum(axis=1) if misfits.ndim == 2 else misfits)
