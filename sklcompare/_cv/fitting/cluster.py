"""Fits on a Dask cluster, whose workers may come late and may die.

They go straight to the client. joblib would send the data with every fit, cannot go on once
the data is lost, and fits on the client while the cluster has only one thread.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from joblib import parallel_config

from ...exceptions import notify
from .fit import Fit, Task, Workload

# How often the data is sent again without a single fit ending in between.
MAX_FRUITLESS_SENDS = 3
SECONDS_TO_NOTICE_A_DEATH = 0.5


class Cluster:
    def __init__(self, backend: Any, work: Workload) -> None:
        self.backend, self.work = backend, work
        self.data: Any = None  # the workload's future

    def run(
        self,
        function: Callable[[Workload, Task], Fit],
        tasks: Sequence[Task],
        on_progress: Callable[[int], None],
    ) -> list[Fit]:
        from distributed import as_completed

        fits: dict[int, Fit] = {}
        n_fruitless = 0
        while pending := [position for position in range(len(tasks)) if position not in fits]:
            if n_fruitless == MAX_FRUITLESS_SENDS:
                raise RuntimeError(
                    f"The cluster lost the data {n_fruitless} times in a row, because its workers "
                    "keep dying. A fit may need more memory than a worker has."
                )
            n_fruitless += 1
            futures: dict[Any, int] = {}
            try:
                self._send_data()
                if self.data is None:
                    continue
                for position in pending:
                    futures[self._submit(function, tasks[position])] = position
                # A comparison that itself runs on a worker frees that worker's thread.
                with self.backend.retrieval_context():
                    for future in as_completed(futures):  # type: ignore[no-untyped-call]
                        fits[futures[future]], n_fruitless = future.result(), 0
                        on_progress(len(fits))
            except CancelledError:
                # Dask drops spare copies of the data, so one death can take the last.
                self.data = None
            finally:
                self.backend.client.cancel(list(futures))
        return [fits[position] for position in range(len(tasks))]

    def close(self) -> None:
        """Free the workers' memory now, since a traceback may keep this object alive."""
        if self.data is not None:
            self.backend.client.cancel([self.data])
            self.data = None

    def _send_data(self) -> None:
        if self.data is not None:
            return
        if not self.backend.client.nthreads():
            notify("The Dask cluster has no workers yet, so the fits wait for one.")
            self.backend.effective_n_jobs(-1)  # waits as long as the user's configuration says
        try:
            self.data = self.backend.client.scatter(self.work, broadcast=True, hash=False)
        except OSError:  # a worker died, and the scheduler still counted on it
            time.sleep(SECONDS_TO_NOTICE_A_DEATH)

    def _submit(self, function: Callable[[Workload, Task], Fit], task: Task) -> Any:
        options = {"pure": False} | self.backend.submit_kwargs
        return self.backend.client.submit(_fit_in_worker, function, self.data, task, **options)


def _fit_in_worker(function: Callable[[Workload, Task], Fit], work: Workload, task: Task) -> Fit:
    # Otherwise a forest sends each tree, with the training rows, back to the scheduler.
    with parallel_config(backend="threading", n_jobs=1):
        return function(work, task)
