"""One metric's posterior by a paired bootstrap of the units, for any scorer."""

import inspect
import math
import numbers
from dataclasses import dataclass, field, replace
from typing import Any, Self

import joblib
import numpy as np
from joblib import Parallel, delayed

from ..._utils.frames import count_rows, take
from ..._utils.scorers import ReplayingEstimator, Scorer, StandIn, parts_of, scorer_for_rows
from ..._utils.validation import Array
from ..._utils.warnings import collected_warnings
from ..outputs import Outputs, read_array
from .jackknife import (
    MAX_BLOCKS,
    HoldoutEstimate,
    Influence,
    autocorrelation_of,
    check_units,
    difference_of,
    rounding_of,
    scale_and_df,
    segment_delta,
)
from .units import Rows, Undefined, Units

BATCH_DRAWS = 25  # it never depends on n_jobs, so results do not
MAX_FAILED_SHARE = 0.1
# What a scorer raises on rows that lack a label, or whose denominator is zero.
SCORER_FAILURES = (ValueError, ArithmeticError, LookupError)


@dataclass(frozen=True, kw_only=True)
class OutputScorer:
    """Scores what one model's `method` returned, on the rows at some positions."""

    name: str
    scorer: Scorer
    is_reversed: bool
    truth: Any  # of all the rows given
    y: Any  # the same, with the user's index where their function needs it
    classes: Array | None  # None for numbers and free text
    method: str = "predict"
    # A plain function gets rows of X, and an estimator that replays its outputs on all of X.
    X: Any = None
    estimator: Any = None
    replayed: dict[str, Any] = field(default_factory=dict)
    predicted: Any = None

    @property
    def is_classification(self) -> bool:
        return self.classes is not None

    def score(self, positions: Array, output: Any, weights: Array | None) -> float:
        if self.estimator is None:
            model = StandIn({self.method: output}, self.classes)
            return self._call(model, None, positions, weights)
        X = take(self.X, positions)

        def replay(method: str, asked: Any) -> Any:
            is_known = asked is X and method in self.replayed
            return take(self.replayed[method], positions) if is_known else None

        return self._call(ReplayingEstimator(self.estimator, replay), X, positions, weights)

    def recorded(self, model: Outputs, positions: Array, weights: Array | None) -> Self:
        """Run a plain function once, and keep the outputs that it asks for on X left unchanged."""
        X, replayed, changed = take(self.X, positions), {}, set()
        fingerprint = joblib.hash(X)

        def record(method: str, asked: Any) -> Any:
            if asked is X and joblib.hash(X) != fingerprint:
                changed.add(method)
            if asked is not X or method in changed:
                return None
            output = model.call(method, self.X)
            if count_rows(output) != count_rows(self.X):
                return None  # such as a list with an entry for each target
            replayed[method] = output
            return take(output, positions)

        self._call(ReplayingEstimator(model.estimator, record), X, positions, weights)
        replayed = {method: x for method, x in replayed.items() if method not in changed}
        predicted = read_array(model.name("predict"), model.by_method["predict"])
        return replace(self, estimator=model.estimator, replayed=replayed, predicted=predicted)

    def finest_output(self) -> Any:
        """Return what tells where two models differ for a plain function: scores, if it asks."""
        scores = [output for method, output in self.replayed.items() if method != "predict"]
        return np.asarray(scores[0]) if scores else self.predicted

    def check_follows_rows(self, positions: Array, output: Any, weights: Array | None) -> None:
        """Refuse a function that pairs its rows, by position, with values that it is not given."""

        def score(rows: slice) -> float:
            try:
                part = None if weights is None else weights[rows]
                return self.score(positions[rows], output[rows], part)
            except Exception:  # whatever the cause, the comparison itself will name it
                return math.nan

        function, reached = parts_of(self.scorer).function, []
        if inspect.isfunction(function):
            names = inspect.getclosurevars(function)
            reached = [*names.nonlocals.values(), *names.globals.values()]
        if self.truth.shape[0] in map(count_rows, reached) or math.isnan(score(slice(1, None))):
            forwards, backwards = score(slice(None)), score(slice(None, None, -1))
            if abs(forwards - backwards) > 1e-5 * abs(forwards) + 1e-12:
                raise ValueError(
                    f"{self.name} seems to read an array of its own with a value for each row, "
                    "which cannot follow the rows into a resample. Pass the array as a keyword, "
                    "as in make_scorer(cost, amount=amount), or look it up by y_true.index."
                )

    def _call(self, model: Any, X: Any, positions: Array, weights: Array | None) -> float:
        scorer = scorer_for_rows(self.scorer, positions)
        weighted = {} if weights is None else {"sample_weight": weights.copy()}
        # Resamples often lack a label, and would each warn of it.
        with collected_warnings(filters=[]):
            score = scorer(model, X, take(self.y, positions), **weighted)
        if np.size(score) != 1 or not isinstance(score := np.asarray(score).item(), numbers.Real):
            raise TypeError(f"The scorer for {self.name!r} must return a number; got {score!r}.")
        return float(score)

    def misfit(self, positions: Array, output: Any) -> Array:
        """Return a rough measure of how wrong each row is."""
        truth = self.truth[positions]
        output = output if self.estimator is None else self.predicted[positions]
        if self.method != "predict" and self.classes is not None and truth.ndim == 1:
            by_label = np.column_stack([-output, output]) if output.ndim == 1 else output
            misfits = -by_label[np.arange(len(truth)), np.searchsorted(self.classes, truth)]
        elif output.shape != truth.shape:  # a plain function may take anything
            misfits = np.zeros(len(positions))
        elif truth.dtype.kind in "UO" or (self.is_classification and truth.ndim == 1):
            misfits = (output != truth).astype(float)
        else:
            misfits = abs(output.astype(float) - truth.astype(float))
        return np.asarray(misfits.sum(axis=1) if misfits.ndim == 2 else misfits)


@dataclass(frozen=True)
class Bootstrap:
    """Takes rows whose `truth` holds positions, so that all else that has rows can follow."""

    scorer_a: OutputScorer
    scorer_b: OutputScorer
    n_resamples: int
    seed: int
    n_jobs: int | None

    def __call__(
        self, rows: Rows, units: Units, *, time_ordered: bool, unit_deviation: float = 0.0
    ) -> HoldoutEstimate:
        check_units(units)
        drawn = units.in_blocks(min(MAX_BLOCKS, units.count)) if time_ordered else units
        n_effective = max(2.0, min(drawn.effective_count, self._rarer_class(rows.truth, drawn)))
        try:
            score_a, score_b = self._scores(rows, units.weights)
        except SCORER_FAILURES as error:
            cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
            raise Undefined(f"the scorer raised {cause}") from error
        if not math.isfinite(score_a - score_b):
            raise Undefined(f"the scorer returned {score_a} and {score_b}")

        deviation = self._deviation(rows, drawn)
        if deviation <= rounding_of(score_a, score_b):
            deviation = 0.0
        scale = deviation * math.sqrt(n_effective / (n_effective - 1))
        df = min(n_effective, self.n_resamples) - 1
        if unit_deviation and not self.scorer_a.is_classification:
            influence = Influence(standard_error=scale, effective_n=df / 2)
            scale, df = map(
                float, scale_and_df(influence, segment_delta(unit_deviation, units), df + 1)
            )
        return HoldoutEstimate(
            score_a=score_a,
            score_b=score_b,
            difference=float(difference_of(score_a, score_b)),
            scale=scale,
            df=float(df),
            n_blocks=drawn.count if time_ordered else None,
            autocorrelation=self._autocorrelation(rows, units) if units.in_sequence else 0.0,
            n_disagreeing=units.count_holding(disagreements(rows)),
        )

    def _scores(self, rows: Rows, weights: Array | None) -> tuple[float, float]:
        return (
            self.scorer_a.score(rows.truth, rows.a, weights),
            self.scorer_b.score(rows.truth, rows.b, weights),
        )

    def _rarer_class(self, positions: Array, units: Units) -> float:
        """Return the units of the smaller class of a binary truth, and else infinity."""
        if self.scorer_a.truth.ndim > 1 or not self.scorer_a.is_classification:
            return math.inf
        truth = self.scorer_a.truth[positions]
        labels = np.unique(truth)
        if len(labels) == 1:
            raise Undefined("every row holds the same label")
        if len(labels) > 2:
            return math.inf
        return min(units.count_holding(truth == label) for label in labels)

    def _deviation(self, rows: Rows, units: Units) -> float:
        batches = Parallel(self.n_jobs)(
            delayed(self._draw)(rows, units, start)
            for start in range(0, self.n_resamples, BATCH_DRAWS)
        )
        differences = np.concatenate(batches)
        kept = differences[np.isfinite(differences)]
        if (n_failed := self.n_resamples - len(kept)) > MAX_FAILED_SHARE * self.n_resamples:
            raise Undefined(
                f"the scorer failed on {n_failed:,} of {self.n_resamples:,} resamples, as it may "
                "where a label is rare"
            )
        largest = float(abs(kept).max()) or 1.0  # so that squares stay in range
        return largest * float((kept / largest).std(ddof=1))

    def _draw(self, rows: Rows, units: Units, start: int) -> Array:
        """Return the differences on one batch of resamples, with NaN where the scorer fails."""
        rng = np.random.default_rng([self.seed, start])
        differences = []
        for _ in range(min(BATCH_DRAWS, self.n_resamples - start)):
            copies = np.bincount(rng.integers(units.count, size=units.count), None, units.count)
            drawn = np.repeat(
                np.arange(units.n_rows), copies if units.codes is None else copies[units.codes]
            )
            weights = None if units.weights is None else units.weights[drawn]
            try:
                score_a, score_b = self._scores(rows.take(drawn), weights)
            except SCORER_FAILURES:
                score_a = score_b = math.nan
            differences.append(score_a - score_b)
        return np.array(differences)

    def _autocorrelation(self, rows: Rows, units: Units) -> float:
        # The scorer's own influences are unknown, so plain errors stand in for them.
        gaps = self.scorer_a.misfit(rows.truth, rows.a) - self.scorer_b.misfit(rows.truth, rows.b)
        return autocorrelation_of(units.sum(gaps - np.average(gaps, weights=units.weights)))


def disagreements(rows: Rows) -> Array:
    if rows.a.shape != rows.b.shape:
        return np.ones(rows.a.shape[0], bool)
    differs = rows.a != rows.b
    flags: Array = differs.sum(axis=1) > 0 if differs.ndim > 1 else differs
    return flags
