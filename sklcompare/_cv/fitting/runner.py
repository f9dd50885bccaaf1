"""All the fits, spread with joblib: progress, and reuse of those already done."""

import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any, Self

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config

from ..._utils.warnings import collected_warnings
from .cache import FitCache
from .cluster import Cluster
from .fit import Fit, Task, Workload, fit_and_score


class Runner:
    """Fits batch after batch of one workload's tasks, under one progress bar.

    `n_fits` is the most that all batches will hold. The bar ends full if they held fewer.
    """

    def __init__(
        self,
        work: Workload,
        *,
        cache: FitCache | None,
        n_jobs: int | None,
        verbose: int,
        n_fits: int,
    ) -> None:
        self.work, self.cache, self.n_jobs, self.n_fits = work, cache, n_jobs, n_fits
        self.wants_bar = bool(verbose and find_spec("tqdm"))
        self.wants_lines = bool(verbose) and not self.wants_bar
        backend, _ = get_active_backend()
        self.cluster = Cluster(backend, work) if hasattr(backend, "client") else None
        self.bar: Any = None
        self.n_done, self.lock = 0, threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self.cluster:
            self.cluster.close()
        if self.bar is not None:
            if error_type is None:
                self.bar.total = self.n_done
            self.bar.close()

    def run(self, tasks: Sequence[Task]) -> list[Fit]:
        kept = [self.cache.get(task) if self.cache else None for task in tasks]
        pending = [task for task, fit in zip(tasks, kept, strict=True) if fit is None]
        n_before = self.n_done + len(tasks) - len(pending)
        if self.wants_bar and self.bar is None:
            self.bar, self.n_done = _progress_bar(self.n_fits, n_before), n_before
        fresh = iter(self._fit(pending, lambda count: self._show(n_before + count)))
        self._show(n_before + len(pending))
        return [next(fresh) if fit is None else fit for fit in kept]

    def _fit(self, tasks: Sequence[Task], on_progress: Callable[[int], None]) -> list[Fit]:
        if not tasks:
            return []
        function = _WithCallersSettings(self.cache.fit_and_keep if self.cache else fit_and_score)
        if self.cluster:
            return self.cluster.run(function, tasks, on_progress)
        parallel = _ReportingParallel(self.n_jobs, self.wants_lines, on_progress)
        fits: list[Fit] = parallel([delayed(function)(self.work, task) for task in tasks])
        return fits

    def _show(self, n_done: int) -> None:
        # joblib reports from another thread, and its last report may come after the results.
        with self.lock:
            if n_done <= self.n_done:
                return
            if self.bar is not None:
                self.bar.update(n_done - self.n_done)
            elif self.wants_lines and self.cluster:  # elsewhere joblib prints them
                print(f"Done {n_done} out of {self.n_fits} fits", file=sys.stderr)
            self.n_done = n_done


class _WithCallersSettings:
    """Takes scikit-learn's configuration and the warning filters along to a worker.

    scikit-learn's own `delayed` does that with catch_warnings, which is not safe in threads.
    """

    def __init__(self, function: Callable[[Workload, Task], Fit]) -> None:
        self.function, self.config, self.filters = function, get_config(), list(warnings.filters)

    def __call__(self, work: Workload, task: Task) -> Fit:
        with config_context(**self.config), collected_warnings(self.filters):
            return self.function(work, task)


def _progress_bar(total: int, done: int) -> Any:
    # A notebook without widgets gets the text bar, which is nothing to warn of.
    with collected_warnings(filters=[]):
        from tqdm.auto import tqdm

    # Slow and fast models alternate, so only the plain mean predicts the time left.
    return tqdm(total=total, initial=done, desc="Fitting", unit="fit", smoothing=0, miniters=1)


class _ReportingParallel(Parallel):  # type: ignore[misc]
    """Reports through joblib's own hook, since not every backend can return a generator."""

    def __init__(self, n_jobs: int | None, prints: bool, on_progress: Callable[[int], None]):
        if prints:
            # joblib estimates the time left only once it has handed out every task.
            super().__init__(n_jobs, verbose=10, pre_dispatch="all")
        else:
            super().__init__(n_jobs, verbose=0)
        self.on_progress = on_progress

    def __repr__(self) -> str:
        return "Fitting"  # begins each of joblib's messages

    def print_progress(self) -> None:
        super().print_progress()
        self.on_progress(self.n_completed_tasks)
