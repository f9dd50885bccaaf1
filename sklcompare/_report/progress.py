"""The progress bar of long work: fits, and the draws of a bootstrap. It needs tqdm."""

import multiprocessing
import sys
import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from joblib import Parallel

from .._warnings import collected_warnings

# Unless a bar was asked for, work that ends sooner than this shows none. A judgement.
SECONDS_UNSHOWN = 3.0


def can_show_bar(verbose: int | None) -> bool:
    """Tell whether work gets a bar. With `verbose` at None, only where someone is watching."""
    return bool((_is_watched() if verbose is None else verbose) and find_spec("tqdm"))


def _is_watched() -> bool:
    """Tell a terminal or a notebook from a log or a pipe, and the user's own call from a worker."""
    is_main = multiprocessing.current_process().name == "MainProcess"
    if not is_main or threading.current_thread() is not threading.main_thread():
        return False
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return is_notebook or bool(getattr(sys.stderr, "isatty", bool)())


def progress_bar(verbose: int | None, title: str, unit: str, total: int, done: int = 0) -> Any:
    """Return a tqdm bar, where `can_show_bar` allows one."""
    # A notebook without widgets gets the text bar, which is nothing to warn of.
    with collected_warnings(filters=[]):
        from tqdm.auto import tqdm

    # A bar that nobody asked for waits before it shows, and is cleared at the end. It is
    # redrawn seldom, since an exported notebook keeps a line for each time.
    unasked = {"delay": SECONDS_UNSHOWN, "leave": False, "mininterval": SECONDS_UNSHOWN / 3}
    style = unasked if verbose is None else {}
    # Slow and fast steps alternate, so only the plain mean predicts the time left.
    return tqdm(total=total, initial=done, desc=title, unit=unit, smoothing=0, miniters=1, **style)


class ReportingParallel(Parallel):  # type: ignore[misc]
    """Reports through joblib's own hook, since not every backend can return a generator."""

    def __init__(
        self,
        n_jobs: int | None,
        on_progress: Callable[[int], None],
        prints: bool = False,
        pre_dispatch: int | str = "2*n_jobs",
    ) -> None:
        if prints:
            # joblib estimates the time left only once it has handed out every task.
            super().__init__(n_jobs, verbose=10, pre_dispatch="all")
        else:
            super().__init__(n_jobs, verbose=0, pre_dispatch=pre_dispatch)
        self.on_progress = on_progress

    def __repr__(self) -> str:
        return "Fitting"  # begins each of joblib's messages

    def print_progress(self) -> None:
        super().print_progress()
        self.on_progress(self.n_completed_tasks)
