"""Runs fits in parallel, shows their progress, and reuses those already done.

An `Experiment` or a racing search opens one `Runner` for its whole run. Each task is looked up in
the cache, if there is one, and the rest go to joblib or straight to a Dask cluster, together where
they share steps. The fits come back in the order of the tasks.
"""

import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, count
from typing import Any, Self, cast

from joblib import delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config

from ..._report.progress import ReportingParallel, can_show_bar, progress_bar
from ..._warnings import Filter, collected_warnings, current_filters
from .batches import Batch, Batcher
from .cache import Entry, FitCache
from .cluster import Cluster, Fits
from .fit import Failure, Fit, Task, Workload, fit_and_score
from .stages import Prefix, Sharing, Stage


class Runner:
    """Fits round after round of one workload's tasks, under one progress bar.

    `n_fits` is how many all rounds are expected to hold, and `expect` revises it. Use it as a
    context manager: leaving it frees the cluster's copy of the data and, if there was no error,
    marks the cached run as finished and shows the bar as full.
    """

    def __init__(
        self,
        work: Workload,
        *,
        cache: FitCache | None,
        n_jobs: int | None,
        verbose: int | None,
        n_fits: int,
        pre_dispatch: int | str = "2*n_jobs",
    ) -> None:
        self.work, self.cache, self.n_jobs, self.n_fits = work, cache, n_jobs, n_fits
        self.pre_dispatch, self.batcher = pre_dispatch, Batcher(work)
        self.verbose, self.wants_bar = verbose, can_show_bar(verbose)
        self.wants_lines = bool(verbose) and not self.wants_bar
        backend, _ = get_active_backend()
        # joblib's Dask backend is known by its client, which spares importing Dask.
        self.cluster = Cluster(backend, work) if hasattr(backend, "client") else None
        self.bar: Any = None
        self.n_done, self.lock = 0, threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self.cluster:
            self.cluster.close()
        if self.cache and error_type is None:
            self.cache.mark_finished()
        if self.bar is not None:
            if error_type is None:
                self.bar.total = self.n_done
            self.bar.close()

    def expect(self, n_more: int, title: str | None = None) -> None:
        """Say how many fits are still to come, at most, and what the bar is to call them."""
        self.n_fits = self.n_done + n_more
        if self.bar is not None:
            self.bar.total = self.n_fits
            if title:
                self.bar.set_description_str(title, refresh=False)
            if self.verbose:  # a bar that nobody asked for may still be waiting to show
                self.bar.refresh()
        elif title and self.wants_lines:
            print(title, file=sys.stderr)

    def run(self, tasks: Sequence[Task]) -> list[Fit]:
        """Return each task's fit. The first that fails raises its own error."""
        return cast(list[Fit], self._run(tasks, may_fail=False))

    def attempt(self, tasks: Sequence[Task]) -> list[Fit | Failure]:
        """Return each task's fit, or why it failed. Failures are not kept in the cache."""
        return self._run(tasks, may_fail=True)

    def _run(self, tasks: Sequence[Task], *, may_fail: bool) -> list[Fit | Failure]:
        """Take what the cache can give, fit the rest, and return all in the order of `tasks`."""
        cache = self.cache
        if self.n_done + len(tasks) > self.n_fits:
            self.expect(len(tasks))
        fits: dict[Task, Fit | Failure] = {}
        if cache:
            # The fits that check the cache get no entry, so that they overwrite nothing.
            fits = cache.reuse(tasks, lambda some: self._fit(some, may_fail))
        pending = [task for task in tasks if task not in fits]
        n_before = self.n_done + len(fits)
        # The bar starts only now, at the reused fits, so that they do not distort its speed.
        if self.wants_bar and self.bar is None:
            self.bar = progress_bar(self.verbose, "Fitting", "fit", self.n_fits, n_before)
            self.n_done = n_before
        entry = cache.entry if cache else None
        fresh = self._fit(pending, may_fail, entry, lambda n: self._show(n_before + n))
        self._show(n_before + len(pending))
        if cache:
            cache.note_writes(fresh)
        fits.update(zip(pending, fresh, strict=True))
        return [fits[task] for task in tasks]

    def _fit(
        self,
        tasks: Sequence[Task],
        may_fail: bool,
        entry: Callable[[Task], Entry | None] | None = None,
        on_progress: Callable[[int], None] = lambda n: None,
    ) -> Fits:
        """Run tasks in parallel. `on_progress` is told how many of them have finished."""
        if not tasks:
            return []
        n_workers = self.cluster.count_threads() if self.cluster else effective_n_jobs(self.n_jobs)
        batches = self.batcher.deal(tasks, n_workers)
        job = partial(_Job, get_config(), current_filters(), may_fail, self.cache is not None)
        jobs = [job(x, [entry(task) if entry else None for task in x]) for x in batches]
        if self.cluster:
            results = self.cluster.run(jobs, on_progress)
        else:
            # joblib tells only how many jobs have finished. In this process, each fit can tell.
            totals, n_done = [0, *accumulate(map(len, batches))], count(1)
            on_fit = (lambda: on_progress(next(n_done))) if n_workers == 1 else None
            parallel = ReportingParallel(
                self.n_jobs, lambda n: on_progress(totals[n]), self.wants_lines, self.pre_dispatch
            )
            results = parallel([delayed(job)(self.work, on_fit) for job in jobs])
        fits = dict(zip(chain(*batches), chain(*results), strict=True))
        return [fits[task] for task in tasks]

    def _show(self, n_done: int) -> None:
        """Move the progress on to `n_done` fits in all, and never back."""
        # joblib reports from another thread, and its last report may come after the results.
        with self.lock:
            if n_done <= self.n_done:
                return
            if self.bar is not None:
                self.bar.update(n_done - self.n_done)
            elif self.wants_lines and self.cluster:  # elsewhere joblib prints them
                print(f"Done {n_done} out of {self.n_fits} fits", file=sys.stderr)
            self.n_done = n_done


@dataclass(frozen=True)
class _Job:
    """A batch, with all that a worker needs to run it as the caller would, and to cache it.

    That includes the caller's configuration of scikit-learn and warning filters. scikit-learn's own
    `delayed` carries those too, but applies the filters with catch_warnings, whose state all
    threads share.
    """

    config: dict[str, Any]
    filters: list[Filter]
    may_fail: bool  # whether an error is returned as a Failure, and not raised
    with_outputs: bool
    batch: Batch
    entries: list[Entry | None]  # where the cache keeps each fit

    def __call__(self, work: Workload, on_fit: Callable[[], None] | None = None) -> Fits:
        stages: dict[Prefix, Stage] = {}
        fits = []
        for (task, prefixes), entry in zip(self.batch.items(), self.entries, strict=True):
            fit = self._fit(work, task, Sharing(prefixes, stages) if prefixes else None)
            fits.append(entry.write(fit) if entry and isinstance(fit, Fit) else fit)
            if on_fit:
                on_fit()
        return fits

    def _fit(self, work: Workload, task: Task, sharing: Sharing | None) -> Fit | Failure:
        try:
            with config_context(**self.config), collected_warnings(self.filters):
                return fit_and_score(work, task, sharing, with_outputs=self.with_outputs)
        except Exception as error:
            if not self.may_fail:
                raise
            return Failure(f"{type(error).__name__}: {error}")
