"""Fits on a Dask cluster, whose workers may come late and may die.

The `Runner` comes here when joblib's backend is Dask, and the fits then go straight to the Dask
client. joblib would send the data with every fit, cannot go on once the data is lost, and fits on
the client while the cluster has only one thread. See "A cluster" in docs/long_runs.md.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeAlias

from joblib import parallel_config

from ...exceptions import notify
from .fit import Failure, Fit, Workload

# How often the data is sent without a single fit ending in between, before the run gives up. This
# and the pause below are judgements.
MAX_FRUITLESS_SENDS = 3
# The pause after a failed send, in which the scheduler can notice that a worker is gone.
SECONDS_TO_NOTICE_A_DEATH = 0.5

Fits: TypeAlias = list[Fit | Failure]
Job: TypeAlias = Callable[[Workload], Fits]


class Cluster:
    """Runs jobs through the client of joblib's Dask backend, sending the workload only once."""

    def __init__(self, backend: Any, work: Workload) -> None:
        self.backend, self.work = backend, work
        self.data: Any = None  # the workload's future

    def count_threads(self) -> int:
        """Return how many jobs the cluster can run at once, or 1 while it has no workers."""
        return sum(self.backend.client.nthreads().values()) or 1

    def run(self, jobs: Sequence[Job], on_progress: Callable[[int], None]) -> list[Fits]:
        """Return each job's fits, in order. `on_progress` is told how many fits have finished."""
        # A comparison that itself runs on a worker frees that worker's thread meanwhile. joblib
        # takes the thread back only if no error passes through its context.
        waiting = self.backend.retrieval_context()
        waiting.__enter__()
        try:
            return self._run(jobs, on_progress)
        finally:
            waiting.__exit__(None, None, None)

    def _run(self, jobs: Sequence[Job], on_progress: Callable[[int], None]) -> list[Fits]:
        """Submit the unfinished jobs until none is left, sending the data again if it is lost."""
        from distributed import as_completed

        client, options = self.backend.client, {"pure": False} | self.backend.submit_kwargs
        fits: dict[int, Fits] = {}
        n_fruitless = n_done = 0
        while pending := [position for position in range(len(jobs)) if position not in fits]:
            n_fruitless += 1
            futures: dict[Any, int] = {}
            try:
                self._send_data()
                for position in pending:
                    future = client.submit(_fit_in_worker, jobs[position], self.data, **options)
                    futures[future] = position
                for future in as_completed(futures):  # type: ignore[no-untyped-call]
                    fits[futures[future]], n_fruitless = future.result(), 0
                    n_done += len(fits[futures[future]])
                    on_progress(n_done)
            except CancelledError as error:
                # Dask drops spare copies of the data, so one death can take the last.
                self.data = None
                if n_fruitless == MAX_FRUITLESS_SENDS:
                    raise RuntimeError(
                        f"The cluster lost the data {n_fruitless} times in a row, because its "
                        "workers keep dying. A fit may need more memory than a worker has."
                    ) from error
            finally:
                # After an error or an interrupt, no fit is left running on the cluster.
                client.cancel(list(futures))
        return [fits[position] for position in range(len(jobs))]

    def close(self) -> None:
        """Free the workers' memory now, since a traceback may keep this object alive."""
        if self.data is not None:
            self.backend.client.cancel([self.data])
            self.data = None

    def _send_data(self) -> None:
        """Send the workload to every worker, unless it is there already."""
        n_failed = 0
        while self.data is None:
            if not self.backend.client.nthreads():
                notify("The Dask cluster has no workers yet, so the fits wait for one.")
                self.backend.effective_n_jobs(-1)  # waits as long as the user's configuration says
            try:
                self.data = self.backend.client.scatter(self.work, broadcast=True, hash=False)
            except OSError as error:  # as when a worker died, and the scheduler counted on it
                n_failed += 1
                if n_failed == MAX_FRUITLESS_SENDS:
                    raise RuntimeError(
                        f"The data could not be sent to the cluster in {n_failed} tries. "
                        f"The cause: {type(error).__name__}: {error}"
                    ) from error
                time.sleep(SECONDS_TO_NOTICE_A_DEATH)


def _fit_in_worker(job: Job, work: Workload) -> Fits:
    # Otherwise a forest sends each tree, with the training rows, back to the scheduler.
    with parallel_config(backend="threading", n_jobs=1):
        return job(work)
