"""What a scorer does with made-up predictions tells what its name cannot."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics import get_scorer, get_scorer_names

from .frames import take, take_params
from .metrics import METRICS
from .scorers import StandIn, is_sklearn_scorer
from .validation import Array
from .warnings import collected_warnings

N_ROWS, N_SINGLE_ROWS = 200, 24
SURE = 0.9  # the probability that a made-up classifier gives to its prediction


class _Sample(NamedTuple):
    rows: Array
    truth: Array
    classes: Array | None


class Probe:
    """Asks ``make_scorer`` scorers. A plain function needs a real model, and is never called."""

    def __init__(
        self, y: Any, *, classification: bool, params: Mapping[str, Mapping[str, Any]] | None = None
    ) -> None:
        self.y, self.classification, self.params = y, classification, params or {}

    def reversed_metrics(self, scorers: Mapping[str, Any]) -> tuple[str, ...]:
        """Return the metrics that reward error, as a loss does whose sign was not flipped."""
        asked = {key: scorer for key, scorer in scorers.items() if is_sklearn_scorer(scorer)}
        return tuple(key for key, scorer in asked.items() if self._is_reversed(key, scorer))

    def check_single_rows(self, scorers: Mapping[str, Any]) -> tuple[str, ...]:
        """Refuse metrics whose mean over one-row folds is another; return those not known."""
        known = {key: self._adds_over_rows(key, scorer) for key, scorer in scorers.items()}
        for metric, adds_up in known.items():
            if adds_up is False:
                raise ValueError(
                    f"Each split tests one row, on which {metric} has no meaning. Use a few folds "
                    "instead of leave-one-out, or a metric that is a mean over rows, such as "
                    "accuracy or neg_mean_squared_error."
                )
        return tuple(metric for metric, adds_up in known.items() if adds_up is None)

    def _is_reversed(self, metric: str, scorer: Any) -> bool:
        truth, wrong = self._sample.truth, self._wrong
        rng = np.random.default_rng(0)
        shuffled = [rng.permutation(truth) for _ in range(3)]
        perfect, all_wrong, *unrelated = (
            self._score(metric, scorer, predicted, slice(None))
            for predicted in (truth, wrong, *shuffled)
        )
        # A fairness scorer may rate perfect predictions worst too, but likes unrelated ones best.
        return all(perfect < score <= all_wrong for score in unrelated)

    def _adds_over_rows(self, metric: str, scorer: Any) -> bool | None:
        if isinstance(scorer, str) and scorer in METRICS:
            return METRICS[scorer].row_mean
        if isinstance(scorer, str) and scorer in get_scorer_names():
            scorer = get_scorer(scorer)
        if not is_sklearn_scorer(scorer):
            return None
        predicted, rng = self._sample.truth.copy(), np.random.default_rng(0)
        places = np.arange(min(len(predicted), N_SINGLE_ROWS))
        matches = []
        for share_wrong in (0.3, 0.7):
            is_wrong = rng.random(len(predicted)) < share_wrong
            predicted[is_wrong] = self._wrong[is_wrong]
            whole = self._score(metric, scorer, predicted, places)
            if math.isnan(whole):
                return None
            singles = [self._score(metric, scorer, predicted, [place]) for place in places]
            matches.append(np.isclose(whole, [np.mean(singles), np.sum(singles)], atol=0).any())
        return all(matches)

    @cached_property
    def _sample(self) -> _Sample:
        """Some of the true rows, starting with one of each label."""
        values = self.y if sparse.issparse(self.y) else np.asarray(self.y)
        rows, classes = np.random.default_rng(0).permutation(values.shape[0])[:N_ROWS], None
        if self.classification and values.shape[1:] in ((), (1,)):
            classes, first_rows = np.unique(values, return_index=True)
            rows = np.concatenate([first_rows, rows[~np.isin(rows, first_rows)]])
        elif self.classification:
            classes = np.arange(values.shape[1])
        truth = values[rows].toarray() if sparse.issparse(values) else values[rows]
        return _Sample(rows, truth if self.classification else truth.astype(float), classes)

    @cached_property
    def _wrong(self) -> Array:
        """Predictions that are as wrong as the target's own values allow."""
        truth = self._sample.truth
        if not self.classification:
            low, high = truth.min(axis=0), truth.max(axis=0)
            return np.asarray(np.where(truth - low < high - truth, high, low))
        labels = np.unique(truth)
        wrong: Array = np.roll(labels, 1)[np.searchsorted(labels, truth)]
        return wrong

    def _score(self, metric: str, scorer: Any, predicted: Array, places: Any) -> float:
        """Score some places of the sample; NaN where the scorer cannot."""
        rows, predicted = self._sample.rows[places], predicted[places]
        params = take_params(self.params.get(metric, {}), rows, np.shape(self.y)[0])
        try:
            with collected_warnings(filters=[]):
                model = StandIn(self._outputs(predicted), self._sample.classes)
                return float(scorer(model, None, take(self.y, rows), **params))
        except Exception:  # a user's metric may need anything, and a probe must not stop a run
            return math.nan

    def _outputs(self, predicted: Array) -> dict[str, Array]:
        classes = self._sample.classes
        if classes is None or predicted.ndim > 1:
            return {"predict": predicted}
        is_predicted = predicted[:, np.newaxis] == classes
        chances = np.where(is_predicted, SURE, (1 - SURE) / (len(classes) - 1))
        margins = chances[:, 1] - chances[:, 0] if len(classes) == 2 else chances
        return {"predict": predicted, "predict_proba": chances, "decision_function": margins}


def synthetic_target(classification: bool, classes: Array | None) -> Array:
    """Stand in for the target of a search that came without it."""
    rng = np.random.default_rng(0)
    if not classification:
        return rng.uniform(1, 2, N_ROWS)
    return rng.choice(classes if isinstance(classes, np.ndarray) else np.arange(2), N_ROWS)
