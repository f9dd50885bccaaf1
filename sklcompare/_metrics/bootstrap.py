"""Any scorer's values on a paired bootstrap of the units.

This serves the metrics that have no closed form. `_holdout.scoring` draws the bootstrap once, for
all the models on the same resamples, and `held_out.bootstrap` later turns any two systems' draws
into an estimate. See "The bootstrap" in docs/methods.md.
"""

import inspect
import math
import numbers
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, NamedTuple, Protocol, Self

import joblib
import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn import config_context, get_config

from .._input.feature_names import copy_in_order
from .._input.frames import count_rows, take
from .._input.isolation import copy_of_rows
from .._input.scorers import Scorer, parts_of
from .._input.tables import column_names
from .._input.validation import check_int, check_n_jobs, draw_seed
from .._report.progress import ReportingParallel, can_show_bar, progress_bar
from .._storage.codecs import Numbers
from .._text import listed
from .._typing import Array, Seed
from .._warnings import collected_warnings
from .jackknife import MAX_BLOCKS, check_units
from .stand_ins import ReplayingEstimator, StandIn, score_rows
from .units import Rows, Undefined, Units

# The draws of one parallel task, which has its own seed. It never depends on n_jobs, so results do
# not. The size is a judgement.
BATCH_DRAWS = 25
# A metric is undefined if its scorer fails on more than this share of the draws; a judgement.
MAX_FAILED_SHARE = 0.1
MAX_RESAMPLES = 10**6  # the scale is then exact to a thousandth
# What a scorer raises on rows that lack a label, or whose denominator is zero.
SCORER_FAILURES = (ValueError, ArithmeticError, LookupError)
# Reversing the rows may change a score by this share of it through rounding alone; a judgement.
REORDERING_TOLERANCE = 1e-5


class FittedModel(Protocol):
    """An estimator that is asked only once for each method's output on the held-out rows."""

    @property
    def argument(self) -> str: ...

    @property
    def estimator(self) -> Any: ...

    @property
    def column_order(self) -> list[int] | None: ...

    def call(self, method: str, X: Any) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class OutputScorer:
    """Scores what one model's `method` returned, on the rows at some positions.

    No resample needs new predictions: a scorer from ``make_scorer`` gets a `StandIn` that returns
    the stored output. A plain function, ``scorer(estimator, X, y)``, may ask anything of the model,
    so it gets the real one behind a proxy that replays what `recorded` has kept.
    """

    name: str
    scorer: Scorer
    is_reversed: bool  # whether a probe found that it rewards error
    is_unchecked: bool  # whether the probe could not tell
    truth: Any  # of all the rows given
    y: Any  # the same, as the scorer gets it
    classes: Array | None  # None for numbers and free text
    method: str = "predict"
    # A plain function gets rows of X, and an estimator that replays its outputs on all of X.
    X: Any = None
    estimator: Any = None
    replayed: dict[str, Any] = field(default_factory=dict)
    predicted: Any = None  # the estimator's `predict` on all of X

    @property
    def is_classification(self) -> bool:
        return self.classes is not None

    def score(self, positions: Array, output: Any, weights: Array | None) -> float:
        """Score the rows at `positions`, which may repeat, given their `output` and `weights`."""
        if self.estimator is None:
            model = StandIn({self.method: output}, self.classes)
            return self._call(model, None, positions, weights)
        X = copy_of_rows(self.X, positions)

        def replay(method: str, asked: Any) -> Any:
            is_known = asked is X and method in self.replayed
            return take(self.replayed[method], positions) if is_known else None

        return self._call(ReplayingEstimator(self.estimator, replay), X, positions, weights)

    def recorded(
        self, model: FittedModel, predicted: Any, positions: Array, weights: Array | None
    ) -> Self:
        """Run a plain function once, and keep the outputs that it asks for on X left unchanged."""
        X, replayed, changed = copy_of_rows(self.X, positions), {}, set()
        fingerprint = joblib.hash(X)

        def record(method: str, asked: Any) -> Any:
            # A function that alters X in place, say to test robustness, needs new predictions.
            if asked is X and joblib.hash(X) != fingerprint:
                changed.add(method)
            if asked is not X or method in changed:
                return None
            output = model.call(method, self.X)
            if count_rows(output) != count_rows(self.X):
                return None  # such as a list with an entry for each target
            replayed[method] = output
            return take(output, positions)

        score = self._call(ReplayingEstimator(model.estimator, record), X, positions, weights)
        if model.column_order:
            self._check_column_order(model, score, positions, weights)
        replayed = {method: x for method, x in replayed.items() if method not in changed}
        return replace(self, estimator=model.estimator, replayed=replayed, predicted=predicted)

    def _check_column_order(
        self, model: FittedModel, score: float, positions: Array, weights: Array | None
    ) -> None:
        """Refuse a plain function whose `score` changes once X is in the model's own order.

        Only the outputs that are replayed were made in that order. A function may also reach the
        model by other ways, such as ``score``, and no one order then suits every model.
        """
        X = copy_in_order(take(self.X, positions), model.column_order)
        names = list(map(repr, column_names(X) or ()))
        in_order = self._call(model.estimator, X, positions, weights)
        if not np.isclose(score, in_order, REORDERING_TOLERANCE, atol=1e-12, equal_nan=True):
            raise ValueError(
                f"{model.argument} was fitted on the columns of X in another order, "
                f"{listed(names, 5)}, and that changes what the scorer of {self.name!r} returns. "
                "Reorder X, or begin the model with a step that picks its columns by name."
            )

    def finest_output(self) -> Any:
        """Return the most detailed output that a plain function uses, to count disagreements by.

        That is its first scores or probabilities, if it asks for any, and else the predictions.
        """
        scores = [output for method, output in self.replayed.items() if method != "predict"]
        return np.asarray(scores[0]) if scores else self.predicted

    def check_follows_rows(self, positions: Array, output: Any, weights: Array | None) -> None:
        """Refuse a function that pairs its rows, by position, with values that it is not given."""

        def score(rows: slice) -> float:
            try:
                part = None if weights is None else weights[rows]
                return self.score(positions[rows], output[rows], part)
            except Exception:  # noqa: BLE001 (whatever the cause, the comparison will name it)
                return math.nan

        function, captured = parts_of(self.scorer).function, []
        if inspect.isfunction(function):
            names = inspect.getclosurevars(function)
            captured = [*names.nonlocals.values(), *names.globals.values()]
        # Suspect a function that can see an array as long as the data, or that fails on one row
        # fewer. It is refused if the order of the rows also changes its score.
        if self.truth.shape[0] in map(count_rows, captured) or math.isnan(score(slice(1, None))):
            forwards, backwards = score(slice(None)), score(slice(None, None, -1))
            if abs(forwards - backwards) > REORDERING_TOLERANCE * abs(forwards) + 1e-12:
                raise ValueError(
                    f"{self.name} seems to read an array of its own with a value for each row, "
                    "which cannot follow the rows into a resample. Pass the array as a keyword, "
                    "as in make_scorer(cost, amount=amount), or look it up by y_true.index."
                )

    def _call(self, model: Any, X: Any, positions: Array, weights: Array | None) -> float:
        weighted = {} if weights is None else {"sample_weight": weights.copy()}
        # Resamples often lack a label, and would each warn of it.
        with collected_warnings(filters=[]):
            score = score_rows(
                self.scorer, positions, model, X, take(self.y, positions), **weighted
            )
        if np.size(score) != 1 or not isinstance(score := np.asarray(score).item(), numbers.Real):
            raise TypeError(f"The scorer for {self.name!r} must return a number; got {score!r}.")
        return float(score)

    def misfit(self, positions: Array, output: Any) -> Array:
        """Return a rough measure of how wrong each row is, whatever the scorer measures.

        It is minus the true label's score, the absolute error, or 1 for a wrong label, added up
        over any outputs. It serves only to detect dependence between rows.
        """
        truth = self.truth[positions]
        output = output if self.estimator is None else self.predicted[positions]
        if self.method != "predict" and self.classes is not None and truth.ndim == 1:
            by_label = np.column_stack([-output, output]) if output.ndim == 1 else output
            misfits = -by_label[np.arange(len(truth)), np.searchsorted(self.classes, truth)]
        elif output.shape[:-1] == truth.shape and {truth.dtype.kind, output.dtype.kind} == {"f"}:
            misfits = abs(output - truth[..., np.newaxis])  # of quantiles
        elif output.shape != truth.shape or truth.dtype.names:  # a user's scorer may take anything
            misfits = np.zeros(len(positions))
        elif truth.dtype.kind in "UO" or (self.is_classification and truth.ndim == 1):
            misfits = (output != truth).astype(float)
        else:
            misfits = abs(output.astype(float) - truth.astype(float))
        return np.asarray(misfits.sum(axis=1) if misfits.ndim == 2 else misfits)


class Resampling(NamedTuple):
    """The user's options for the bootstrap, checked, with `random_state` reduced to a seed."""

    n_resamples: int
    seed: int
    n_jobs: int | None
    verbose: int | None = None


def check_resampling(
    n_resamples: int, n_jobs: int | None, random_state: Seed, verbose: int | None = None
) -> Resampling:
    n_resamples = check_int("n_resamples", n_resamples, 2, MAX_RESAMPLES)
    seed = draw_seed(random_state)
    return Resampling(n_resamples, seed, check_n_jobs(n_jobs), check_verbose(verbose))


def check_verbose(verbose: Any) -> int | None:
    """Return a valid `verbose`, for which True and False stand as 1 and 0."""
    if verbose is None:
        return None
    return check_int("verbose", int(verbose) if isinstance(verbose, bool) else verbose, 0)


class Resampled(NamedTuple):
    """Every run's scores on the same resamples, so that any two can be compared later."""

    scores: Annotated[Array, Numbers("f", "runs")]  # NaN where the metric is undefined
    draws: Annotated[Array, Numbers("f", "runs", "draws")]  # NaN where the scorer failed
    effective_n: float  # of the units that were drawn


@dataclass(frozen=True)
class Bootstrap:
    """Scores every run on the same resamples of the units.

    It is called on rows whose `truth` holds their positions among all the rows given. A scorer can
    then look up the target, X and its own keywords for whichever rows were drawn.
    """

    scorers: Sequence[OutputScorer]  # one for each output
    resampling: Resampling
    time_ordered: bool

    def __call__(self, rows: Rows, units: Units, *, may_fail: bool = False) -> Resampled:
        """Return the runs' scores on these rows, and on each resample of them.

        A run on which the metric is undefined raises `Undefined`. With `may_fail` its score is NaN
        instead, so that the other runs can still be compared.
        """
        check_units(units)
        drawn = units.in_blocks(min(MAX_BLOCKS, units.count)) if self.time_ordered else units
        # This is the manual's k.
        effective_n = max(2.0, min(drawn.effective_count, self._rarer_class(rows.truth, drawn)))
        scores = self._scores(rows, units.weights, may_fail=may_fail)
        if not np.isfinite(scores).all() and not (may_fail and np.isfinite(scores).any()):
            raise Undefined(f"the scorer returned {listed(list(map(str, scores)))}")

        n_resamples = self.resampling.n_resamples
        draws = self._draw_all(rows, drawn)
        n_failed = (~np.isfinite(draws)).sum(axis=1)
        is_undefined = ~np.isfinite(scores) | (n_failed > MAX_FAILED_SHARE * n_resamples)
        if is_undefined.any() and not may_fail:
            raise Undefined(
                f"the scorer failed on {n_failed.max():,} of {n_resamples:,} resamples, as it may "
                "where a label is rare"
            )
        return Resampled(np.where(is_undefined, np.nan, scores), draws, effective_n)

    def _scores(self, rows: Rows, weights: Array | None, *, may_fail: bool) -> Array:
        """Return each run's score. With `may_fail`, it is NaN where the scorer raises."""
        scores = np.full(len(self.scorers), np.nan)
        for run, (scorer, output) in enumerate(zip(self.scorers, rows.outputs, strict=True)):
            try:
                scores[run] = scorer.score(rows.truth, output, weights)
            except SCORER_FAILURES as error:
                if not may_fail:
                    cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
                    raise Undefined(f"the scorer raised {cause}") from error
        return scores

    def _rarer_class(self, positions: Array, units: Units) -> float:
        """Return how many units hold the rarer of two labels; infinity for any other truth."""
        scorer = self.scorers[0]
        if scorer.truth.ndim > 1 or not scorer.is_classification:
            return math.inf
        truth = scorer.truth[positions]
        labels = np.unique(truth)
        if len(labels) == 1:
            raise Undefined("every row holds the same label")
        if len(labels) > 2:
            return math.inf
        return min(units.count_holding(truth == label) for label in labels)

    def _draw_all(self, rows: Rows, units: Units) -> Array:
        """Return the scores on every resample, (n_runs, n_draws), and show the progress."""
        n_resamples, _, n_jobs, verbose = self.resampling
        draw = delayed(partial(self._draw, rows, units, get_config()))
        tasks = map(draw, range(0, n_resamples, BATCH_DRAWS))
        if not can_show_bar(verbose):
            return np.concatenate(Parallel(n_jobs)(tasks)).T
        with progress_bar(
            verbose, f"Resampling {self.scorers[0].name}", "draw", n_resamples
        ) as bar:

            def show(n_batches: int) -> None:
                bar.update(min(n_batches * BATCH_DRAWS, n_resamples) - bar.n)

            return np.concatenate(ReportingParallel(n_jobs, show)(tasks)).T

    def _draw(self, rows: Rows, units: Units, config: dict[str, Any], start: int) -> Array:
        """Return the scores on one batch of resamples, of shape (n_draws, n_runs).

        `config` is the caller's configuration of scikit-learn, which a worker would lack.
        """
        rng = np.random.default_rng([self.resampling.seed, start])
        scores = []
        for _ in range(min(BATCH_DRAWS, self.resampling.n_resamples - start)):
            # Each row is repeated as often as its unit is drawn, and keeps its place in the order.
            copies = np.bincount(rng.integers(units.count, size=units.count), None, units.count)
            drawn = np.repeat(
                np.arange(units.n_rows), copies if units.codes is None else copies[units.codes]
            )
            weights = None if units.weights is None else units.weights[drawn]
            with config_context(**config):
                scores.append(self._scores(rows.take(drawn), weights, may_fail=True))
        return np.array(scores)


def as_numbers(values: Any) -> Array:
    """Return one number for each row of a truth or an output, equal where the rows are.

    Rows of several numbers become a random projection, and anything else that is no number a
    checksum. That is enough to count disagreements, and a file can hold it.
    """
    if values.ndim > 1 and values.dtype.kind in "biuf":
        columns = values.reshape(values.shape[0], -1)
        factors = np.random.default_rng(0).uniform(1, 2, columns.shape[1])
        # Both ways round alike in every row, and for any layout in memory, as @ on arrays may not.
        if sparse.issparse(columns):
            return np.asarray(sparse.csr_array(columns, dtype=float) @ factors)
        return np.asarray(sum(map(np.multiply, columns.T, factors)), float)
    if values.dtype.kind in "biuf":
        return np.asarray(values)
    return np.array([zlib.crc32(repr(row).encode()) for row in values.tolist()])
