"""Leading steps of a pipeline, fitted once on a split for all the models that begin with them.

The first model that needs a stage fits it as it would alone. The later ones take its fitted steps
and a copy of its output, for as long as nothing shows that their own fit would have differed. A
stage that fails is never kept, so each model meets the error itself.
"""

import pickle
import random
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from ..._input.estimators import parts
from ..._input.scorers import is_sklearn_scorer
from ..._warnings import collected_warnings
from .routing import calls_score, requested_arguments
from .seeding import is_known
from .snapshots import fingerprint, snapshot

if TYPE_CHECKING:
    from .fit import OnSplit

# A number for each of a pipeline's leading steps. Equal steps have equal numbers.
Prefix: TypeAlias = tuple[int, ...]


def leading_steps(pipeline: Any) -> list[int]:
    """Return the positions of the steps before the last, without those that pass rows through."""
    steps = enumerate(pipeline.steps[:-1])
    return [place for place, (_, step) in steps if step is not None and step != "passthrough"]


def part_of(
    pipeline: Any, places: Sequence[int], params: Mapping[str, Any]
) -> tuple[Any, Mapping[str, Any]]:
    """Return a pipeline in which only the steps at `places` act, and its fit parameters."""
    part = Pipeline(
        [
            (name, step if place in places or step is None else "passthrough")
            for place, (name, step) in enumerate(pipeline.steps)
        ]
    )
    # Without routing, a step that passes rows through ignores the parameters in its name.
    is_routed = params and get_config()["enable_metadata_routing"]
    return part, requested_arguments(part, "fit", params) if is_routed else params


class _Output(NamedTuple):
    """What a stage made of some rows. Its time and warning include those of earlier stages."""

    data: bytes
    seconds: float
    caught: list[str]


class Stage:
    """Some consecutive steps, and their outputs on one split."""

    def __init__(self, steps: Sequence[Any], before: "Stage | None", is_exposed: bool) -> None:
        self.steps, self.before = steps, before
        # Under "fit", and under "train" and "test" where those rows were transformed after it.
        self.outputs: dict[str, _Output] = {}
        # scikit-learn's own steps change after their fit only by drawing random numbers.
        self.may_change = is_exposed or any(
            not is_known(part) or hasattr(part, "random_state") for part in parts(steps)
        )
        self.state: bytes | None = None

    def is_as_fitted(self) -> bool:
        """Tell whether these steps and those before them are as their fit left them."""
        if "fit" not in self.outputs or (self.before and not self.before.is_as_fitted()):
            return False
        if self.may_change and (self.state is None or fingerprint(self.steps) != self.state):
            self.outputs.clear()
        return bool(self.outputs)


class Sharing:
    """One model's use of the stages of its split.

    `prefixes` are where its stages end, and `stages` holds those that earlier models left.
    """

    def __init__(self, prefixes: Sequence[Prefix], stages: dict[Prefix, Stage]) -> None:
        self.prefixes, self.stages = prefixes, stages
        self.caught: list[str] = []  # receives the warnings of the stages
        self.seconds_spared = 0.0  # by which the clock falls short of a separate fit's

    def fit(self, split: "OnSplit", params: Mapping[str, Any], pipeline: Any) -> float:
        """Fit a seeded pipeline, and return the seconds that it would have taken alone."""
        places = leading_steps(pipeline)
        # Any other scorer is handed the steps themselves, and may change them.
        scorers = split.work.scorers.values()
        is_exposed = not all(is_sklearn_scorer(x) or calls_score(x) for x in scorers)
        # Stages that this model does not begin with are done with, since the models are sorted.
        for prefix in list(self.stages):
            if prefix not in self.prefixes or not self.stages[prefix].is_as_fitted():
                del self.stages[prefix]

        def fit_stage(stage: Stage, own: Sequence[int], data: Callable[[], Any]) -> Any:
            (X, *y), (part, arguments) = data(), part_of(pipeline, own, params)
            X = part.fit_transform(X, *y, **arguments)
            stage.state = fingerprint(stage.steps) if stage.may_change else None
            return X, *y  # a step may write into the target too

        data: Callable[[], Any] = partial(split.data, split.train)
        stage, n_done = None, 0
        for prefix in self.prefixes:
            own, n_done = places[n_done : len(prefix)], len(prefix)
            if prefix not in self.stages:
                steps = [pipeline.steps[place][1] for place in own]
                self.stages[prefix] = Stage(steps, stage, is_exposed)
            stage = self.stages[prefix]
            for place, step in zip(own, stage.steps, strict=True):
                pipeline.steps[place] = pipeline.steps[place][0], step
            data = partial(self._output, stage, "fit", partial(fit_stage, stage, own, data))
        self.end = places[n_done - 1]
        rest, arguments = part_of(pipeline, range(self.end + 1, len(pipeline)), params)
        start = self.clock()
        rest.fit(*data(), **arguments)
        return self.clock() - start

    def clock(self) -> float:
        """Return the time as it would be if nothing were shared."""
        return time.perf_counter() + self.seconds_spared

    def shortcut(self, pipeline: Any, side: str, features: Callable[[], Any]) -> Any:
        """Return a stand-in for a fitted pipeline, which takes any X for one side's `features`.

        It is None if `fit_seeded` has fitted the pipeline again, alone.
        """
        stage, (name, step) = self.stages[self.prefixes[-1]], pipeline.steps[self.end]
        if step is not stage.steps[-1]:
            return None
        transformed = _Transformed(lambda _: self._transform(stage, side, features))
        return Pipeline([(name, transformed), *pipeline.steps[self.end + 1 :]])

    def _transform(self, stage: Stage, side: str, features: Callable[[], Any]) -> Any:
        """Return what a stage, and those before it, make of one side of the split."""

        def transform() -> Any:
            X = self._transform(stage.before, side, features) if stage.before else features()
            for step in stage.steps:
                X = step.transform(X)
            return X

        return self._output(stage, side, transform)

    def _output(self, stage: Stage, key: str, compute: Callable[[], Any]) -> Any:
        """Return a copy of a kept output, or else compute it, and keep it if it would recur."""
        start = self.clock()
        if key in stage.outputs and (key == "fit" or stage.is_as_fitted()):
            kept = stage.outputs[key]
            output, seconds, caught = pickle.loads(kept.data), kept.seconds, kept.caught
        else:
            generators, outer = _global_generators(), self.caught
            try:
                with collected_warnings() as caught:
                    self.caught = caught
                    output = compute()
            finally:
                self.caught = outer
            seconds = self.clock() - start
            if _global_generators() != generators:
                stage.outputs.clear()
            elif (key == "fit" or stage.is_as_fitted()) and (data := snapshot(output)):
                stage.outputs[key] = _Output(data, seconds, caught)
        self.caught += caught
        self.seconds_spared += seconds - (self.clock() - start)
        return output


def _global_generators() -> bytes:
    """Return the state of NumPy's and Python's generators, from which no two fits draw alike."""
    return pickle.dumps((np.random.get_state(legacy=False), random.getstate()))  # noqa: NPY002


class _Transformed(BaseEstimator):  # type: ignore[misc]
    """Stands in a pipeline for its shared steps."""

    def __init__(self, transform: Callable[[Any], Any]) -> None:
        self.transform = transform
