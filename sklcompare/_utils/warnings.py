"""Warnings collected thread by thread, such as those of one fit among several."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class _Router:
    """Takes over the warnings module from when its first user comes until its last has gone.

    catch_warnings cannot do that: threads restore each other's state in the wrong order.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.n_users = 0
        self.this_thread = threading.local()
        self.saved_filters, self.saved_show = warnings.filters, warnings.showwarning

    def acquire(self, filters: Sequence[Any] | None) -> None:
        with self.lock:
            if not self.n_users:
                self.saved_filters = warnings.filters
                warnings.filters = list(warnings.filters if filters is None else filters)
            if warnings.showwarning != self.show:
                self.saved_show, warnings.showwarning = warnings.showwarning, self.show
            # Appended, so that the user's own filters come first.
            warnings.simplefilter("always", append=True)
            self.n_users += 1

    def release(self) -> None:
        with self.lock:
            self.n_users -= 1
            if not self.n_users:
                warnings.filters, warnings.showwarning = self.saved_filters, self.saved_show

    def show(self, message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
        caught = getattr(self.this_thread, "caught", None)
        if caught is None:
            self.saved_show(message, category, *where, **more)
        elif not caught:
            first_line = str(message).strip().partition("\n")[0]
            caught.append(f"{category.__name__}: {first_line}")


_ROUTER = _Router()


@contextmanager
def collected_warnings(filters: Sequence[Any] | None = None) -> Iterator[list[str]]:
    """Yield a list that receives this thread's first warning. `filters` are the caller's."""
    thread = _ROUTER.this_thread
    outer, thread.caught = getattr(thread, "caught", None), []
    _ROUTER.acquire(filters)
    try:
        yield thread.caught
    finally:
        _ROUTER.release()
        thread.caught = outer
