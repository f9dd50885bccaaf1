"""Fitting a seeded clone, without letting the seed change what the model is.

``clone`` copies a seed. So a wrapper that averages ten clones of an unseeded tree would, once that
tree is seeded, average ten copies of one. scikit-learn's ensembles seed their own members, but what
any other wrapper does shows only once it is fitted. Such a model is then fitted again, with seeds
that differ from clone to clone.
"""

import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import joblib
import numpy as np
from sklearn.frozen import FrozenEstimator

from ..._input.estimators import all_settings, seed_parts
from ..._input.isolation import IMMUTABLE

# This many clones with one seed are taken for an ensemble even where they learned from different
# rows, as in bagging. Two more often do different jobs, such as one model for each arm of a trial.
# It is a judgement.
MIN_MEMBERS = 3

# Returns the positional and keyword arguments of ``fit``, as new copies at each call.
Arguments: TypeAlias = Callable[[], tuple[Sequence[Any], Mapping[str, Any]]]


def fit_seeded(
    new_clone: Callable[[], Any],
    seed: int,
    arguments: Arguments,
    first_fit: Callable[[Any], float] | None = None,
) -> tuple[Any, float]:
    """Return a fitted clone whose unseeded parts follow `seed`, and the seconds of its fit.

    Where no seed can keep a wrapper's members apart, the clone is fitted as the user gave it.
    `first_fit` fits the plainly seeded clone in another way, and returns the seconds.
    """

    def fit(model: Any) -> tuple[Any, float]:
        data, params = arguments()
        start = time.perf_counter()
        model.fit(*data, **params)
        return model, time.perf_counter() - start

    seeds: set[int] = set()  # all that we gave, to tell them from the user's own

    def plain(value: int) -> int:
        seeds.add(value)
        return value

    model = new_clone()
    # scikit-learn's own models need no look inside, which spares most fits the time.
    may_clone = not all(map(is_known, seed_parts(model, seed, plain))) and bool(seeds)
    fitted = (model, first_fit(model)) if first_fit else fit(model)
    if not may_clone:
        return fitted
    if any(len(twins) >= MIN_MEMBERS or _are_identical(twins) for twins in _twins(model, seeds)):
        del fitted  # it may be large
        model = new_clone()
        seed_parts(model, seed, lambda value: _BranchingSeed(value, seeds))
        fitted = fit(model)
        # The wrapper hands one seed to its members without copying it, or clones them in workers.
        if any(map(_are_identical, _twins(fitted[0], seeds))):
            fitted = fit(new_clone())
    return fitted


class _BranchingSeed(int):
    """A seed of which each copy is another seed. They are all added to the set `family`.

    ``clone`` copies parameters with ``deepcopy``. Unlike a RandomState, this is still an integer,
    which every model takes.
    """

    family: set[int]

    def __new__(cls, value: int, family: set[int]) -> "_BranchingSeed":
        seed = super().__new__(cls, value)
        seed.family = family
        family.add(value)
        return seed

    def __deepcopy__(self, memo: dict[int, Any]) -> "_BranchingSeed":
        (value,) = np.random.SeedSequence([int(self), len(self.family)]).generate_state(1).tolist()
        return _BranchingSeed(value >> 1, self.family)  # some models take only 31 bits

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)  # so that a race's winner can be loaded without this class


def is_known(part: Any) -> bool:
    """Tell whether a part is fitted by scikit-learn's code or by ours, or is not fitted at all."""
    module = getattr(getattr(type(part), "fit", None), "__module__", "sklearn")
    return str(module).partition(".")[0] in ("sklearn", "sklcompare")


def _twins(model: Any, seeds: set[int]) -> list[list[Any]]:
    """Return each set of estimators that a wrapper made with equal settings and one of `seeds`."""
    seen, found = {id(model)}, defaultdict(list)

    def holds_seed(estimator: Any) -> bool:
        """Tell whether an estimator or any inside it has such a seed, and note its members."""
        attributes = getattr(estimator, "__dict__", {})
        holders = [
            (name, inner)
            for name, value in attributes.items()
            for inner in _estimators_in(value, seen)
            if holds_seed(inner)
        ]
        if len(holders) > 1 and not is_known(estimator):
            recipes = estimator.get_params(deep=False)  # the user's, from which members are made
            for member in (inner for name, inner in holders if name not in recipes):
                found[id(estimator), frozenset(all_settings(member).items())].append(member)
        seed = attributes.get("random_state")
        return bool(holders) or (isinstance(seed, int) and seed in seeds)

    holds_seed(model)
    return [twins for twins in found.values() if len(twins) > 1]


def _estimators_in(value: Any, seen: set[int]) -> Iterator[Any]:
    """Yield the estimators in any containers, but not their parts, nor what has been `seen`."""
    if id(value) in seen or isinstance(value, type | FrozenEstimator):
        return
    items: Any = ()
    if isinstance(value, list | tuple):
        items = value
    elif isinstance(value, dict):
        items = value.values()
    elif isinstance(value, np.ndarray) and value.dtype.kind == "O":
        items = value.ravel()
    elif hasattr(value, "get_params") and hasattr(value, "fit"):
        seen.add(id(value))
        yield value
    if not IMMUTABLE.issuperset(map(type, items)):  # a vocabulary, say, may be very long
        seen.add(id(value))
        for item in items:
            yield from _estimators_in(item, seen)


def _are_identical(twins: Sequence[Any]) -> bool:
    """Tell whether the first two of some fitted estimators have learned the very same."""
    with suppress(pickle.PicklingError, TypeError, AttributeError):  # they may hold a lambda
        return bool(joblib.hash(twins[0]) == joblib.hash(twins[1]))
    return False
