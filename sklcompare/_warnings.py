"""Warnings collected thread by thread, such as those of one fit among several.

Fits, scorers and drawing run inside `collected_warnings`. The standard `catch_warnings` would not
do, since it replaces the filters of the whole process, and fits may run in threads.

Here the process's filters all stay in force, behind one more filter that matches only in a thread
that is collecting. That filter lets every warning through to `_Hook.show`, which stands in for
``warnings.showwarning`` and applies the thread's own filters. The warnings that sklcompare itself
issues are in `exceptions.py`.
"""

import inspect
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

Filter: TypeAlias = tuple[str, Any, Any, Any, int]  # an entry of warnings.filters
NOTHING = re.compile("(?!)")  # matches no text at all


class _Collector(threading.local):
    """What this thread collects, and under which filters.

    It also takes the place of the message's regular expression in `_FILTER`. The warnings module
    calls its `match`, which differs from thread to thread, and by default matches nothing.
    `match` must not be Python code, during which another thread could change the filters.
    """

    match: Any = NOTHING.match
    pattern = NOTHING.pattern
    filters: Sequence[Filter] | None = None
    caught: list[str]

    def __reduce__(self) -> tuple[Any, ...]:
        return re.compile, (self.pattern,)  # scikit-learn sends the filters to its workers


_THREAD = _Collector()
_FILTER: Filter = ("always", _THREAD, Warning, None, 0)


class _Hook:
    """Keeps the filter and `show` in place from the first collector until the last has gone."""

    def __init__(self) -> None:
        self.lock, self.n_users = threading.Lock(), 0
        self.saved_show: Any = warnings.showwarning

    @contextmanager
    def installed(self) -> Iterator[None]:
        with self.lock:
            self.n_users += 1
            filters: Any = warnings.filters
            filters.insert(0, _FILTER)
            # Or a warning that has been shown once would never reach the filters again.
            _forget_shown_warnings()
            if warnings.showwarning != self.show:
                self.saved_show, warnings.showwarning = warnings.showwarning, self.show
        try:
            yield
        finally:
            with self.lock:
                self.n_users -= 1
                with suppress(ValueError):  # gone after resetwarnings
                    filters.remove(_FILTER)
                # Others' catch_warnings, ending out of turn, may have put a copy in its place.
                filters = warnings.filters
                while not self.n_users and _FILTER in filters:
                    filters.remove(_FILTER)
                if not self.n_users and warnings.showwarning == self.show:
                    warnings.showwarning = self.saved_show

    def show(
        self, message: Any, category: Any, filename: str, lineno: int, *more: Any, **named: Any
    ) -> None:
        """Stand in for ``warnings.showwarning``: collect a warning, raise it, or pass it on."""
        if not _THREAD.match(str(message)):
            self.saved_show(message, category, filename, lineno, *more, **named)
            return
        action = _action(str(message), category, _module_name(filename), lineno)
        if action == "error":
            raise message
        if action != "ignore" and not _THREAD.caught:
            first_line = str(message).strip().partition("\n")[0]
            _THREAD.caught.append(f"{category.__name__}: {first_line}")


_HOOK = _Hook()


def _forget_shown_warnings() -> None:
    """Tell the warnings module that the filters changed, by adding and removing an idle one."""
    warnings.filterwarnings("default", NOTHING.pattern, append=True)
    with suppress(ValueError):
        filters: Any = warnings.filters
        filters.remove(("default", re.compile(NOTHING.pattern, re.IGNORECASE), Warning, None, 0))


def _action(text: str, category: type[Warning], module: str, lineno: int) -> str:
    """Apply this thread's filters as the warnings module applies the process's."""

    def matches(pattern: Any, value: str) -> bool:
        return pattern in (None, value) or (hasattr(pattern, "match") and pattern.match(value))

    for action, texts, parent, modules, line in _THREAD.filters or ():
        is_here = matches(modules, module) and line in (0, lineno)
        if is_here and issubclass(category, parent) and matches(texts, text):
            return action
    return "default"


def _module_name(filename: str) -> str:
    """Return the name of the module that warned, which filters match but `show` is not given."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename != filename:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")) if frame else filename


def current_filters() -> list[Filter]:
    """Return the filters that hold in this thread."""
    filters = warnings.filters if _THREAD.filters is None else _THREAD.filters
    return [entry for entry in list(filters) if entry is not _FILTER]


@contextmanager
def collected_warnings(
    filters: Sequence[Filter] | None = None, message: str = ""
) -> Iterator[list[str]]:
    """Yield a list that receives this thread's first warning, and show none of them.

    `filters` replace the current ones in this thread alone, so with `[]` nothing raises.
    With `message`, warnings that start otherwise take their usual course.
    """
    outer = vars(_THREAD).copy()
    _THREAD.filters = current_filters() if filters is None else filters
    _THREAD.match, _THREAD.caught = re.compile(message).match, []
    try:
        with _HOOK.installed():
            yield _THREAD.caught
    finally:
        vars(_THREAD).clear()
        vars(_THREAD).update(outer)
