"""Finished fits, kept on disk under a key of everything that decides them."""

import io
import numbers
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import joblib
import numpy as np
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_memory

from .._version import versions
from ..exceptions import warn
from .fitting import Fit, Task, Workload, fit_and_score

# Their code changes only with their versions, which are part of every key.
VERSIONED = {"sklearn", "numpy", "scipy", "builtins"}


class FitCache:
    def __init__(self, memory: Any, work: Workload) -> None:
        self.entry = memory.cache(_entry, ignore=["compute"], verbose=0)
        settings = sklearn.get_config() | {"display": None, "print_changed_only": None}
        shared = joblib.hash((work.X, work.y, work.routes.score, versions(), settings))
        shared += _fingerprint(list(work.scorers.items()))
        self.model_keys = [
            shared + _fingerprint(clone(estimator)) + joblib.hash(params)
            for estimator, params in zip(work.estimators, work.routes.fit, strict=True)
        ]

    def _key(self, task: Task) -> str:
        return str(joblib.hash((self.model_keys[task.model], task.train, task.test, task.seed)))

    def get(self, task: Task) -> Fit | None:
        """Return a kept fit, or None if it is missing or damaged."""
        with suppress(_Missing):
            fit: Fit = self.entry(self._key(task), _raise_missing)
            return fit
        return None

    def fit_and_keep(self, work: Workload, task: Task) -> Fit:
        """Run in the worker, so that a fit is on disk the moment it ends."""
        fit: Fit = self.entry(self._key(task), partial(fit_and_score, work, task))
        return fit


def open_cache(memory: Any, work: Workload, random_state: Any) -> FitCache | None:
    if memory is None:
        return None
    memory = check_memory(os.fspath(memory) if isinstance(memory, os.PathLike) else memory)
    if not isinstance(random_state, numbers.Integral):
        warn(
            "memory can reuse nothing without a fixed random_state, because every run draws "
            "new splits and seeds. Set random_state to an integer."
        )
        return None
    try:
        return FitCache(memory, work)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        warn(
            "memory can reuse nothing, because an estimator, a scorer or the data cannot be "
            "hashed. Define lambdas and local functions or classes at the top of a module. "
            f"The cause: {str(error.args[-1])[:300]}"
        )
        return None


class _Missing(Exception):
    pass


def _raise_missing() -> Fit:
    raise _Missing


def _entry(key: str, compute: Callable[[], Fit]) -> Fit:
    return compute()


def _fingerprint(value: Any) -> str:
    """Hash a value with the code of its classes and functions, which joblib only names."""
    found: list[Any] = []

    class Finder(pickle.Pickler):
        def persistent_id(self, part: Any) -> None:
            if isinstance(part, type | FunctionType):
                found.extend(getattr(part, "__mro__", [part]))

    Finder(io.BytesIO()).dump(value)
    code = [repr(list(_code_of(definition))) for definition in dict.fromkeys(found)]
    return str(joblib.hash((value, sorted(code))))


def _code_of(definition: Any) -> Iterator[Any]:
    package = str(definition.__module__).partition(".")[0]
    if package in VERSIONED:
        return
    yield getattr(sys.modules.get(package), "__version__", None)
    members = vars(definition) if isinstance(definition, type) else {"": definition}
    for name, member in members.items():
        if not name.startswith("__"):  # pickling, for one, adds such attributes
            yield from _data(member)
        layer = getattr(member, "fget", getattr(member, "__func__", member))
        while layer is not None:
            if isinstance(layer, FunctionType):
                yield from _instructions(layer.__code__)
                yield from _data([layer.__defaults__, layer.__kwdefaults__])
            layer = getattr(layer, "__wrapped__", None)


def _data(value: Any) -> Iterator[Any]:
    """Yield the plain data in a class attribute or a default, alike in every process."""
    if isinstance(value, numbers.Number | str | bytes | range | slice | None):
        yield value
    elif isinstance(value, Set):
        yield sorted(repr(list(_data(item))) for item in value)
    elif isinstance(value, list | tuple | dict):
        yield [list(_data(x)) for x in (value.items() if isinstance(value, dict) else value)]
    elif isinstance(value, np.ndarray | BaseEstimator):
        yield joblib.hash(value)


def _instructions(code: CodeType) -> Iterator[Any]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
        else:
            yield from _data(constant)
