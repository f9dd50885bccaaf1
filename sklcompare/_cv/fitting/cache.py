"""Finished fits, kept on disk under a key of everything that decides them."""

import hashlib
import numbers
import os
import pickle
from typing import Any

import joblib
import sklearn
from sklearn.base import clone
from sklearn.utils.validation import check_memory

from ..._utils.text import shown
from ..._version import versions
from ...exceptions import notify, warn
from .fingerprint import Unaccountable, fingerprint
from .fit import Fit, Task, Workload, fit_and_score

CHECKSUM_SIZE = hashlib.sha256().digest_size


class FitCache:
    """`model_keys` holds None for a model whose fits are not to be kept."""

    def __init__(self, memory: Any, model_keys: list[str | None]) -> None:
        self.model_keys = model_keys
        self.entry = memory.cache(_entry, ignore=["sealed"], verbose=0)
        try:
            self.entry.check_call_in_cache("", None)
        except ValueError:  # joblib's note on the folder is damaged
            self.entry.clear(warn=False)

    def _key(self, task: Task) -> str | None:
        model_key = self.model_keys[task.model]
        return model_key and fingerprint((model_key, task.train, task.test, task.seed))

    def get(self, task: Task) -> Fit | None:
        """Return a kept fit, or None if it is missing or damaged."""
        key = self._key(task)
        if key is None:
            return None
        try:
            sealed = self.entry(key, None)
        except _Missing:
            return None
        if not isinstance(sealed, bytes) or sealed != _seal(key, sealed[CHECKSUM_SIZE:]):
            return None
        fit: Fit = pickle.loads(sealed[CHECKSUM_SIZE:])
        return fit

    def fit_and_keep(self, work: Workload, task: Task) -> Fit:
        """Run in the worker, so that a fit is on disk the moment it ends."""
        fit = fit_and_score(work, task)
        if key := self._key(task):
            self.entry.call(key, _seal(key, pickle.dumps(fit)))
        return fit


def open_cache(memory: Any, work: Workload, random_state: Any) -> FitCache | None:
    if memory is None:
        return None
    memory = check_memory(os.fspath(memory) if isinstance(memory, os.PathLike) else memory)
    if not isinstance(random_state, numbers.Integral):
        warn(
            "memory can reuse nothing without a fixed random_state, because every run draws "
            "new splits and seeds. Set random_state to an integer. [memory_unused]"
        )
        return None
    recipes = list(zip(map(clone, work.estimators), work.routes.fit, strict=True))
    try:
        data = joblib.hash((work.X, work.y), coerce_mmap=True)
        # Lambdas live on the variables around them, which the fingerprint does not all follow.
        joblib.hash((recipes, work.scorers))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        warn(
            "memory can reuse nothing, because an estimator, a scorer or the data cannot be "
            "hashed. Define lambdas and local functions or classes at the top of a module. "
            f"The cause: {str(error.args[-1])[:300]} [memory_unused]"
        )
        return None
    settings = sklearn.get_config() | {"display": None, "print_changed_only": None}
    shared = _account_for("the scoring", (work.scorers, work.routes.score, versions(), settings))
    if shared is None:
        return None
    keys = [
        _account_for(shown(name), (shared, data, recipe))
        for name, recipe in zip(work.names, recipes, strict=True)
    ]
    return FitCache(memory, keys)


def _account_for(subject: str, value: Any) -> str | None:
    try:
        return fingerprint(value)
    except Unaccountable as error:
        notify(
            f"memory cannot reuse the fits that involve {subject}, whose parameters or code hold "
            f"{error}: a change in that would go unnoticed. Create it inside the method that "
            "uses it."
        )
        return None


def _seal(key: str, pickled: bytes) -> bytes:
    return hashlib.sha256(key.encode() + pickled).digest() + pickled


class _Missing(Exception):
    pass


def _entry(key: str, sealed: bytes | None) -> bytes:
    """Stand for one file of the cache: called with `sealed` to write it, and without to read."""
    if sealed is None:
        raise _Missing
    return sealed
