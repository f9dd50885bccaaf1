"""Finished fits, kept on disk for ``memory``, and checked by a new fit before they are reused.

The `Runner` asks a `FitCache` for kept fits, and for the `Entry` to which each new one is written.
Each model has a folder, named by a hash of its parameters, its code, the data and the scorers. In
it each fit has a file, named by a hash of its split and seed.

No key can see a file, an environment variable or a global that a model reads. So the key holds what
is plain to see, and the check catches the rest. See "Resuming and reusing" in docs/long_runs.md.
"""

import hashlib
import inspect
import io
import numbers
import os
import pickle
import shutil
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import joblib
import numpy as np
import sklearn
from sklearn.base import clone
from sklearn.utils.validation import check_memory

from ..._input.labels import Encoded
from ..._text import listed, printable
from ..._version import versions
from ...exceptions import notify
from .code import describe_code
from .fit import Failure, Fit, Task, Workload

CHECKSUM_SIZE = hashlib.sha256().digest_size
# Two fits agree if they differ by at most this share of the largest value. It is a judgement, and
# not 0 because sums differ with the number of threads.
ROUNDING = 1e-6
# The most characters of an error that a warning quotes.
MAX_CAUSE_LENGTH = 300
# What pickling raises, and so joblib.hash, on a lambda, a local class or a lock.
UNHASHABLE = (pickle.PicklingError, TypeError, AttributeError)

FitAgain: TypeAlias = Callable[[Sequence[Task]], Sequence[Fit | Failure]]


class Entry(NamedTuple):
    """One fit's file, in its model's folder.

    A `generation` is a random name, given by the run that began a model's fits. Later runs add to
    it only after checking it. So its fits are known to come from the same code, and one vouches for
    all.
    """

    path: Path
    generation: str

    def write(self, fit: Fit) -> Fit:
        """Write a fit behind its checksum, and return it, with a note if the write failed.

        This runs in the worker, so that a fit is on disk the moment it ends.
        """
        content = pickle.dumps((self.generation, fit))
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_bytes(hashlib.sha256(content).digest() + content)
        except OSError as error:
            return fit._replace(write_error=str(error))
        return fit

    @property
    def finished_mark(self) -> Path:
        """The path of an empty file, which exists once a run of this generation has finished."""
        return self.path.with_name(f"{self.generation}.finished")


def _read(path: Path) -> tuple[Entry, Fit] | None:
    """Return a kept fit, or None if it is missing, half written or damaged."""
    try:
        sealed = path.read_bytes()
    except OSError:
        return None
    checksum, content = sealed[:CHECKSUM_SIZE], sealed[CHECKSUM_SIZE:]
    if checksum != hashlib.sha256(content).digest():
        return None
    generation, fit = pickle.loads(content)
    return Entry(path, generation), fit


class FitCache:
    """One run's view of the cache: where its fits belong, and which kept ones it has checked."""

    def __init__(self, folder: Path, work: Workload, shared_key: str) -> None:
        self.folder, self.work, self.shared_key = folder, work, shared_key
        # By the model's position and the candidate's label; None if it cannot be hashed.
        self.model_keys: dict[tuple[int, str], str | None] = {}
        self.generation = uuid.uuid4().hex  # for the models that have no trusted fits yet
        self.generations: dict[Path, str] = {}  # that each model's new fits join
        self.is_trusted: dict[Path, bool] = {}  # by the generation's finished_mark
        self.said: set[str] = set()  # the warnings given, without their causes

    def entry(self, task: Task) -> Entry | None:
        """Return where a new fit belongs, or None if its model cannot be hashed."""
        model = task.model, task.label
        if model not in self.model_keys:
            self.model_keys[model] = self._model_key(task)
        if (model_key := self.model_keys[model]) is None:
            return None
        folder = self.folder / model_key
        entry = Entry(
            folder / joblib.hash((task.train, task.test, task.seed)),
            self.generations.get(folder, self.generation),
        )
        # This run's own fits need no check.
        if entry.generation == self.generation:
            self.is_trusted[entry.finished_mark] = True
        return entry

    def _model_key(self, task: Task) -> str | None:
        """Return the name of a model's folder, or warn and return None if it cannot be hashed."""
        work, model = self.work, task.model
        # A clone has the parameters alone, so whatever the model has learned is left out.
        recipe = clone((work.estimators[model], dict(task.settings)), safe=False)
        try:
            own_key = _key((recipe, work.routes.fit[model], work.cutters.get(model)))
        except UNHASHABLE as error:
            self._say_once(_cannot_hash(printable(work.names[model]), error))
            return None
        return str(joblib.hash((self.shared_key, own_key)))

    def reuse(self, tasks: Sequence[Task], fit_again: FitAgain) -> dict[Task, Fit | Failure]:
        """Return the fits that need not be run: those kept, and those made to check them."""
        entries = ((task, self.entry(task)) for task in tasks)
        kept = {task: found for task, entry in entries if entry and (found := _read(entry.path))}
        # One fit of each generation is run again, and stands for all of them.
        unchecked: dict[Path, Task] = {}
        for task, (entry, _) in kept.items():
            if entry.finished_mark not in self.is_trusted:
                unchecked.setdefault(entry.finished_mark, task)
        new = self._check({task: kept[task] for task in unchecked.values()}, fit_again)
        return {
            task: fit for task, (entry, fit) in kept.items() if self.is_trusted[entry.finished_mark]
        } | new

    def _check(
        self, kept: dict[Task, tuple[Entry, Fit]], fit_again: FitAgain
    ) -> dict[Task, Fit | Failure]:
        """Fit some kept tasks again, and decide whether to trust the generation of each.

        A generation is trusted if the new fit agrees with the kept one. It is also trusted if the
        model never repeats itself and its run did not finish, so that the run can resume. Otherwise
        the model's folder is emptied. Return the new fits of the models that were emptied. The
        table under "Resuming and reusing" in docs/long_runs.md has these cases.
        """
        second = dict(zip(kept, fit_again(list(kept)), strict=True))
        differing = [task for task, (_, fit) in kept.items() if not _agree(fit, second[task])]
        # A third fit tells a model that has changed from one that never repeats itself.
        third = dict(zip(differing, fit_again(differing), strict=True))
        new: dict[Task, Fit | Failure] = {}
        changed, unseeded, resumed = [], [], []
        for task, (entry, _) in kept.items():
            fit, name = second[task], printable(task.label or self.work.names[task.model])
            if task in third:
                if isinstance(fit, Failure) or _agree(fit, third[task]):
                    changed.append(name)
                    new[task] = fit
                elif os.path.exists(entry.finished_mark):
                    unseeded.append(name)
                    new[task] = fit
                else:
                    resumed.append(name)
            self.is_trusted[entry.finished_mark] = task not in new
            if task in new:
                shutil.rmtree(entry.path.parent, ignore_errors=True)
                if isinstance(fit, Fit):
                    self.note_writes([Entry(entry.path, self.generation).write(fit)])
            else:
                self.generations[entry.path.parent] = entry.generation
        to_seed = "Seed all that is random in it, or a change in its code cannot be told."
        for names, finding in (
            (changed, "a new fit differs from the one kept, so all are fitted again."),
            (unseeded, f"two new fits of one split differ, so all are fitted again. {to_seed}"),
            (resumed, f"two new fits of one split differ; an unfinished run is resumed. {to_seed}"),
        ):
            if names:
                notify(f"memory checked the fits of {listed(names, 3)}: {finding}")
        return new

    def note_writes(self, fits: Sequence[Fit | Failure]) -> None:
        """Warn if any of these fits could not be written."""
        for fit in fits:
            if isinstance(fit, Fit) and fit.write_error:
                self._say_once(
                    "memory cannot be written, so new fits are not kept. "
                    f"The cause: {fit.write_error}"
                )

    def _say_once(self, message: str) -> None:
        """Warn, unless this run has given the same warning, perhaps with another cause."""
        if (subject := message.partition("The cause")[0]) not in self.said:
            self.said.add(subject)
            notify(message)

    def mark_finished(self) -> None:
        """Record that the run ended without an error, so that a later one is no resumption."""
        for mark in self.is_trusted:
            with suppress(OSError):  # then the fits were not written either
                mark.touch()


def _agree(first: Fit, second: Fit | Failure) -> bool:
    """Tell whether two fits have the same outputs, predictions and scores, up to rounding."""
    if isinstance(second, Failure) or first.scores.keys() != second.scores.keys():
        return False
    pairs = [(first.outputs, second.outputs), (first.predictions, second.predictions)]
    pairs += [
        (np.array(first.scores[name]), np.array(second.scores[name])) for name in first.scores
    ]
    return all(_are_close(*pair) for pair in pairs)


def _are_close(old: Any, new: Any) -> bool:
    if isinstance(old, Encoded) != isinstance(new, Encoded):
        return False
    if isinstance(old, Encoded):
        return old.values == new.values and np.array_equal(old.codes, new.codes)
    slack = ROUNDING * abs(old[np.isfinite(old)]).max(initial=0)
    return old.shape == new.shape and np.allclose(old, new, rtol=0, atol=slack, equal_nan=True)


def open_cache(memory: Any, work: Workload, random_state: Any) -> FitCache | None:
    """Return the cache for a run, or None if there is no `memory` or it could never be reused.

    In the second case a warning says why.
    """
    location = memory if isinstance(memory, str | os.PathLike) else check_memory(memory).location
    if location is None:
        return None
    if not isinstance(random_state, numbers.Integral):
        notify(
            "memory can reuse nothing without a fixed random_state, because every run draws "
            "new splits and seeds. Set random_state to an integer."
        )
        return None
    # The key that all the models share leaves out the models themselves, so that a new rival keeps
    # the baseline's fits. The data are hashed apart, and settings of display not at all.
    of_models = {"names": None, "estimators": None, "cutters": None}
    shared = vars(work) | of_models | {"X": None, "y": None, "routes": work.routes.score}
    settings = sklearn.get_config() | {"display": None, "print_changed_only": None}
    try:
        data_key = joblib.hash((work.X, work.y), coerce_mmap=True)
        shared_key = _key((data_key, shared, settings, versions()))
    except UNHASHABLE as error:
        notify(_cannot_hash("any model", error))
        return None
    # Where Memory's own clear and reduce_size look.
    folder = Path(location, "joblib", "sklcompare").expanduser().absolute()
    return FitCache(folder, work, shared_key)


def _cannot_hash(subject: str, error: Exception) -> str:
    return (
        f"memory cannot reuse the fits of {subject}, because a parameter, a scorer or the data "
        "cannot be hashed. Define lambdas and local functions or classes at the top of a module. "
        f"The cause: {str(error.args[-1])[:MAX_CAUSE_LENGTH]}"
    )


def _key(value: Any) -> str:
    """Hash a value with the code and the release of its classes and functions."""
    value_key = joblib.hash(value, coerce_mmap=True)
    # The pickle is made only to visit the code. The callback keeps arrays from being copied into
    # it.
    finder = _CodeFinder(io.BytesIO(), protocol=5, buffer_callback=lambda array: None)
    finder.found = set()
    finder.dump(value)
    return str(joblib.hash((value_key, sorted(finder.found))))


class _CodeFinder(pickle.Pickler):
    """A pickler that notes what the classes and functions are, which a pickle would only name."""

    found: set[str]

    def reducer_override(self, value: Any) -> Any:
        if inspect.isclass(value) or inspect.isroutine(value):
            self.found.update(describe_code(value))
        # This tells the pickler to treat the value as usual.
        return NotImplemented
