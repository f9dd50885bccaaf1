"""Planning a cross-validation: which splits are fitted, with which seeds, and when to stop."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from .._validation import Array, Seed, check_int, draw_seed
from .cache import open_cache
from .design import survey
from .fitting import Fit, Task
from .gathering import gather_run, gather_scores
from .halves import draw_halves, lack_for_halves
from .probes import Probe
from .record import CVRecord, Halves
from .running import Runner
from .setup import Setup
from .splits import Splits, draw_splits, is_number_of_folds
from .time_order import is_time_series

# Given each metric's scores so far, tells whether further repeats are needless.
StoppingRule: TypeAlias = Callable[[dict[str, Array]], bool]


class Experiment:
    """Building one refuses bad plans and draws the splits; only `run` fits anything."""

    def __init__(
        self, setup: Setup, *, cv: Any, n_repeats: int | None, halves: bool, random_state: Seed
    ) -> None:
        self.setup, self.random_state, self.seed = setup, random_state, draw_seed(random_state)
        work = setup.work
        self.splits = draw_splits(
            cv,
            n_repeats=n_repeats,
            n_rows=len(work.y),
            X=work.X,
            y=work.y,
            classes=setup.classes,
            groups=setup.groups,
            split_params=setup.split_params,
            seed=self._seeds(1)[0],
        )
        self.halves = None
        if halves:
            (seed,) = self._seeds(1, for_halves=True)
            self.halves = draw_halves(cv, self.splits, setup, seed)
        self.allows_halves = not lack_for_halves(cv, self.splits, setup)
        self.shuffled_time = is_number_of_folds(cv) and is_time_series(setup)
        probe = Probe(work.y, classification=work.classification, params=work.routes.score)
        self.reversed_metrics = probe.reversed_metrics(setup.metrics)
        self.unchecked_metrics: tuple[str, ...] = ()
        if all(len(test) == 1 for test in self.splits.tests()):
            self.unchecked_metrics = probe.check_single_rows(setup.metrics)

    def _seeds(self, count: int, *, for_halves: bool = False) -> list[int]:
        """Return the seed of the splits, then one for the fits on each."""
        sequence = np.random.SeedSequence(self.seed, spawn_key=(1,) if for_halves else ())
        # Shifted down to leave room for an estimator's several parts within 31 bits.
        seeds: list[int] = (sequence.generate_state(count) >> 2).tolist()
        return seeds

    def _tasks(self, splits: Splits, *, for_halves: bool = False) -> list[Task]:
        seeds = self._seeds(len(splits) + 1, for_halves=for_halves)[1:]
        # Split by split, so that a model that cannot be fitted fails at the start.
        return [
            Task(model=model, split=split, train=train, test=test, seed=seeds[split])
            for split, (train, test) in enumerate(splits.packed)
            for model in range(len(self.setup.work.names))
        ]

    def run(
        self, *, memory: Any, n_jobs: int | None, verbose: int, stop: StoppingRule | None = None
    ) -> CVRecord:
        work = self.setup.work
        verbose = check_int("verbose", int(verbose) if isinstance(verbose, bool) else verbose, 0)
        tasks = self._tasks(self.splits)
        half_tasks = self._tasks(self.halves, for_halves=True) if self.halves else []
        cache, n_fits = open_cache(memory, work, self.random_state), len(tasks) + len(half_tasks)
        step = len(tasks) // self.splits.n_repeats if stop else len(tasks)
        fits: list[Fit] = []
        with Runner(work, cache=cache, n_jobs=n_jobs, verbose=verbose, n_fits=n_fits) as runner:
            for start in range(0, len(tasks), step):
                if stop and fits and stop(gather_scores(fits, len(work.names))):
                    break
                fits += runner.run(tasks[start : start + step])
            halves = self._run_halves(runner, half_tasks)
        splits = self.splits.first(self.splits.n_repeats * len(fits) // len(tasks))
        return self._record(splits, fits, halves, may_stop=stop is not None)

    def _run_halves(self, runner: Runner, tasks: Sequence[Task]) -> Halves | None:
        if self.halves is None:
            return None
        try:
            scores = gather_scores(runner.run(tasks), len(self.setup.work.names))
        except Exception as error:
            error.add_note("That split is a half-sample, which holds half of the rows.")
            raise
        return Halves(splits=self.halves, scores=scores)

    def _record(
        self, splits: Splits, fits: list[Fit], halves: Halves | None, *, may_stop: bool
    ) -> CVRecord:
        setup, names = self.setup, self.setup.work.names
        default_classes = setup.classes if setup.is_default_metric else None
        design = replace(
            survey(splits, setup.work.X, setup.groups, default_classes),
            shuffled_time=self.shuffled_time,
            reversed_metrics=self.reversed_metrics,
            unchecked_metrics=self.unchecked_metrics,
            allows_halves=self.allows_halves and not may_stop,
            n_planned_repeats=self.splits.n_repeats if may_stop else None,
        )
        return CVRecord(
            names=names,
            scores=gather_scores(fits, len(names)),
            test_train_ratio=splits.test_train_ratio,
            splits=splits,
            fit_times=np.reshape([fit.seconds for fit in fits], (-1, len(names))).T.copy(),
            design=design,
            run=gather_run(setup, splits, fits, self.seed),
            halves=halves,
        )
