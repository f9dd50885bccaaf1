"""All the fits, spread with joblib: progress, and reuse of those already done."""

import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from joblib.parallel import get_active_backend, parallel_config
from sklearn.utils.parallel import Parallel, delayed

from .cache import FitCache
from .fitting import Fit, Task, Workload, fit_and_score, routed_warnings


def run_tasks(
    work: Workload, tasks: Sequence[Task], cache: FitCache | None, n_jobs: int | None, verbose: int
) -> list[Fit]:
    kept = [cache and cache.get(task) for task in tasks]
    function = cache.fit_and_keep if cache else fit_and_score
    pending = [task for task, fit in zip(tasks, kept, strict=True) if not fit]
    calls = _calls(function, work, pending, n_jobs) if pending else []
    with routed_warnings():
        if verbose and find_spec("tqdm"):
            with _progress_bar(len(tasks), len(tasks) - len(calls)) as bar:
                fresh = _ParallelWithBar(n_jobs, bar)(calls)
        else:
            # joblib estimates the time left only once it has handed out every task.
            talk = {"verbose": 10, "pre_dispatch": "all"} if verbose else {"verbose": 0}
            fresh = Parallel(n_jobs, **talk)(calls) if calls else []
    remaining = iter(fresh)
    return [fit or next(remaining) for fit in kept]


def _calls(
    function: Callable[..., Fit], work: Workload, tasks: Sequence[Task], n_jobs: int | None
) -> list[Any]:
    backend, _ = get_active_backend()
    if not (hasattr(backend, "client") and backend.effective_n_jobs(n_jobs) > 1):
        return [delayed(function)(work, task) for task in tasks]
    # On Dask, joblib would send the data with every fit, or to one worker that may die.
    everywhere = backend.client.scatter(work, broadcast=True, hash=False)
    return [delayed(_within_worker)(function, everywhere, task) for task in tasks]


def _within_worker(function: Callable[..., Fit], work: Workload, task: Task) -> Fit:
    # Otherwise a forest sends each tree, with the training rows, back to the scheduler.
    with parallel_config(backend="threading", n_jobs=1):
        return function(work, task)


def _progress_bar(total: int, done: int) -> Any:
    with warnings.catch_warnings():
        # A notebook without widgets gets the text bar, which is nothing to warn of.
        warnings.filterwarnings("ignore", "IProgress not found")
        from tqdm.auto import tqdm

    # Slow and fast models alternate, so only the plain mean predicts the time left.
    return tqdm(total=total, initial=done, desc="Fitting", unit="fit", smoothing=0, miniters=1)


class _ParallelWithBar(Parallel):  # type: ignore[misc]
    """Reports through joblib's own hook, since not every backend can return a generator."""

    def __init__(self, n_jobs: int | None, bar: Any) -> None:
        super().__init__(n_jobs)
        self.bar = bar

    def print_progress(self) -> None:
        self.bar.update(self.bar.initial + self.n_completed_tasks - self.bar.n)
