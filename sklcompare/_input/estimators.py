"""Estimators and splitters: their kind, parts and seeds, and their names in words.

Cross-validation and searches check and seed the user's estimators here before they fit them. The
second half of the module describes estimators for reports, and serves fitted models too.
"""

import inspect
import numbers
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags

from .._text import listed, make_distinct, printable, without_addresses

# How much is said of an estimator: the characters of its repr, the entries of a list of settings,
# and the differences that go into its name. All are judgements, as is the length of one setting.
MAX_RECIPE, MAX_SETTINGS, MAX_DIFFERENCES = 3000, 8, 3
MAX_SETTING_LENGTH = 40
UNSET = "deprecated"  # scikit-learn's default for a parameter that is on its way out
SEARCH_PARAMETERS = {"estimator", "scoring", "refit", "error_score"}


def check_estimators(estimators: Mapping[str, Any]) -> str | None:
    """Refuse what cannot be cross-validated together, and return the estimators' task.

    The task is the `estimator_type` of their tags, such as "classifier", or None if none has one.
    The keys of `estimators` are what messages call them.
    """
    for name, estimator in estimators.items():
        if isinstance(estimator, type):
            raise TypeError(f"{name} is a class; pass an instance instead: {estimator.__name__}().")
        if isinstance(estimator, FrozenEstimator):
            raise ValueError(
                f"{name} is a FrozenEstimator, which is never refitted and would be scored on "
                "its own training rows. For fitted models, use compare_fitted or rank_fitted."
            )
        if not all(hasattr(estimator, method) for method in ("get_params", "fit")):
            raise TypeError(
                f"{name} must be a scikit-learn estimator, with get_params and fit; "
                f"got {type(estimator).__name__}."
            )
    by_task = {get_tags(estimator).estimator_type: name for name, estimator in estimators.items()}
    by_task.pop(None, None)
    # Clusterers and density estimators, say, may well be scored by one metric.
    if len(by_task) > 1 and by_task.keys() & {"classifier", "regressor"}:
        first, second, *_ = (f"{name} is {_with_article(task)}" for task, name in by_task.items())
        raise ValueError(f"{first} and {second}; compare models of one kind.")
    return next(iter(by_task), None)


def _with_article(task: str) -> str:
    return f"{'an' if task[0] in 'aeiou' else 'a'} {task.replace('_', ' ')}"


def is_search(estimator: Any) -> bool:
    """Tell a search over parameters, of any package, by what they all take."""
    if not hasattr(estimator, "get_params"):
        return False
    return SEARCH_PARAMETERS.issubset(estimator.get_params(deep=False))


def forget_fit(estimator: Any) -> None:
    """Drop what an earlier `fit` learned, so that a `fit` that fails leaves no old answer."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)


def default_names(estimators: Sequence[Any]) -> list[str]:
    """Name each estimator by the class of its final step, and number those that would clash."""
    finals = map(final_step, estimators)
    names = [(final if isinstance(final, type) else type(final)).__name__ for final in finals]
    return make_distinct(names, [f"({n + 1})" for n in range(len(names))])


def final_step(estimator: Any) -> Any:
    """Return the last step of a pipeline, however nested, or else the estimator itself."""
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator.steps[-1][1]
    return estimator


def has_method(estimator: Any, method: str) -> bool:
    """Tell whether a model has a method, or may have it once it is fitted."""
    # The class is asked too, since a stack has no predict until it is fitted.
    step = final_step(estimator)
    return hasattr(type(step), method) or hasattr(step, method)


def steps_of(estimator: Any) -> list[Any]:
    """Return the steps that rows pass through, inside any pipelines and searches."""
    if is_search(estimator):
        return steps_of(estimator.estimator)
    if isinstance(estimator, Pipeline):
        inner = (steps_of(step) for _, step in estimator.steps if step not in (None, "passthrough"))
        return list(chain(*inner))
    return [estimator]


def parts(value: Any) -> Iterator[Any]:
    """Yield every estimator and splitter inside a value, those in parameter grids too.

    An estimator comes before its own parts. A FrozenEstimator is yielded but not entered, since
    what it holds is never fitted again.
    """
    if isinstance(value, float | int | str):  # most are, and a large search holds many
        return
    children: Any = ()
    if isinstance(value, Mapping):
        children = value.values()
    elif isinstance(value, list | tuple):
        children = value
    elif isinstance(value, type):
        return
    elif hasattr(value, "get_params"):
        yield value
        if not isinstance(value, FrozenEstimator):
            children = value.get_params(deep=False).values()
    elif hasattr(value, "get_n_splits"):
        yield value
    for child in children:
        yield from parts(child)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Clone an estimator or splitter, and seed every part of it that has no seed."""
    copy = clone(estimator, safe=False)
    seed_parts(copy, seed)
    return copy


def seed_parts(estimator: Any, seed: int, as_seed: Callable[[int], int] = int) -> list[Any]:
    """Seed, in place, every part of an estimator that has no seed, and return all of its parts.

    The k-th unseeded part of a class gets seed + k: the same forest is seeded alike in two
    different pipelines, and two forests in one ensemble differently. `as_seed` turns each such
    number into what the part is given.
    """
    seen: Counter[type] = Counter()
    found = []
    for part in parts(estimator):
        found.append(part)
        if isinstance(part, FrozenEstimator):
            continue
        is_estimator = hasattr(part, "get_params")
        options = part.get_params(deep=False) if is_estimator else vars(part)
        if options.get("random_state", 0) is None:
            own_seed = as_seed(seed + seen[type(part)])
            seen[type(part)] += 1
            if is_estimator:
                part.set_params(random_state=own_seed)
            else:
                part.random_state = own_seed
        elif _shuffles_unseeded(part, options):
            is_stratified = is_classifier(estimator) and part.target_type != "continuous"
            own_seed = as_seed(seed + seen[type(part)])
            seen[type(part)] += 1
            splitter = StratifiedKFold if is_stratified else KFold
            part.set_params(cv=splitter(part.cv, shuffle=True, random_state=own_seed))
    return found


def _shuffles_unseeded(part: Any, options: Mapping[str, Any]) -> bool:
    """Tell a TargetEncoder that only a splitter can seed, as from scikit-learn 1.9."""
    return (
        isinstance(part, TargetEncoder)
        and isinstance(options.get("cv"), int)
        and all(options.get(name, UNSET) == UNSET for name in ("shuffle", "random_state"))
    )


def recipe(estimator: Any) -> str:
    """Return an estimator's repr, cut short and without memory addresses, for the record."""
    return printable(without_addresses(estimator), MAX_RECIPE)


def in_words(value: Any) -> str:
    """Describe an estimator or a splitter, with its steps and the settings that are not defaults.

    A pipeline reads like "StandardScaler, then SVC with C=10". The estimators inside any other are
    only named, after "built on".
    """
    if isinstance(value, Pipeline):
        steps = [step for _, step in value.steps if not isinstance(step, str | None)]
        return ", then ".join(map(in_words, steps))
    settings = _settings(value)
    parameters = inspect.signature(type(value).__init__).parameters
    defaults = {name: _plain(parameter.default) for name, parameter in parameters.items()}
    if isinstance(value, ColumnTransformer):
        # `_with_columns` adds this setting, and one without a default would not be shown.
        defaults["columns"] = None
    changed = [
        f"{name}={text}"
        for name, setting in settings.items()
        if (text := _plain(setting)) is not None and text != defaults.get(name, text)
    ]
    words = type(value).__name__
    if changed:
        words += f" with {listed(changed, MAX_SETTINGS)}"
    if inner := list(dict.fromkeys(_class_names(list(settings.values())))):
        words += f" (built on {listed(inner, MAX_SETTINGS)})"
    return words


def telling_names(names: Sequence[str], estimators: Sequence[Any]) -> list[str]:
    """Name models of one class by what differs between them, instead of by a number.

    A wrapper is named with the model inside it. Names that the user chose are returned as they are.
    """
    if list(names) != default_names(estimators):
        return list(names)
    finals = [type(final_step(estimator)) for estimator in estimators]
    told = [
        name if _predictor(x) is final_step(x) else _by_differences(x, [x])
        for name, x in zip(names, estimators, strict=True)
    ]
    for final in {final for final in finals if finals.count(final) > 1}:
        places = [place for place, other in enumerate(finals) if other is final]
        twins = [estimators[place] for place in places]
        for place in places:
            told[place] = _by_differences(estimators[place], twins)
    return make_distinct(told, [f"({place + 1})" for place in range(len(told))])


def _by_differences(estimator: Any, twins: Sequence[Any]) -> str:
    """Name an estimator by the steps and settings that set it apart from its `twins`.

    The twins are all the estimators whose final step is of the same class, itself included. A name
    reads like ``StandardScaler + SVC(C=10)``.
    """
    final = type(final_step(estimator)).__name__
    # A step that every twin has tells nothing, so only the others are named.
    shared = Counter(_class_names(estimator))
    for twin in twins:
        shared &= Counter(_class_names(twin))
    own_steps = list(Counter(_class_names(estimator)) - shared)
    others = list(map(all_settings, twins))
    differing = [
        (key[0].__name__, f"{key[1]}={text}")
        for key, text in all_settings(estimator).items()
        if text != UNSET and any(other.get(key, text) != text for other in others)
    ][:MAX_DIFFERENCES]
    # A setting stands by its own step, but by the last one if that holds the step.
    inside = set(_class_names(final_step(estimator)))
    settings: dict[str, list[str]] = {step: [] for step in own_steps[:MAX_DIFFERENCES]}
    for step, setting in differing:
        settings.setdefault(final if step in inside else step, []).append(setting)
    # The final step is always named, and comes last.
    last = settings.pop(final, [])
    if (inner := _predictor(estimator)) is not final_step(estimator):
        settings.pop(type(inner).__name__, None)
        last.insert(0, type(inner).__name__)
    settings[final] = last
    return " + ".join(f"{x}({', '.join(own)})" if own else x for x, own in settings.items())


def _predictor(estimator: Any) -> Any:
    """Return the model that predicts, inside any pipelines, searches and other wrappers."""
    step = final_step(estimator)
    settings = _settings(step) if hasattr(step, "get_params") and not isinstance(step, type) else {}
    inner = settings.get("regressor", settings.get("estimator"))
    return _predictor(inner) if hasattr(inner, "fit") else step


def _class_names(value: Any) -> list[str]:
    """Return the class names of the estimators and splitters in a value, pipelines aside."""
    return [type(part).__name__ for part in parts(value) if not isinstance(part, Pipeline)]


def all_settings(estimator: Any) -> dict[tuple[type, str, int], str]:
    """Return the text of every part's plain settings.

    A key is the part's class, the setting's name, and the part's number among those of its class.
    So it is the same wherever the part stands in a pipeline.
    """
    found = {}
    seen: Counter[type] = Counter()
    for part in parts(estimator):
        seen[type(part)] += 1
        for name, setting in _settings(part).items():
            if (text := _plain(setting)) is not None:
                found[type(part), name, seen[type(part)]] = text
    return found


def _settings(value: Any) -> Mapping[str, Any]:
    """Return the parameters of an estimator or a splitter, without those of its parts."""
    if isinstance(value, ColumnTransformer):
        return _with_columns(value)
    if hasattr(value, "get_params"):
        return dict(value.get_params(deep=False))
    # scikit-learn's repeated splitters keep their number of folds in cvargs.
    return {**getattr(value, "cvargs", {}), **getattr(value, "__dict__", {})}


def _with_columns(transformer: ColumnTransformer) -> dict[str, Any]:
    """Return a ColumnTransformer's settings, with its steps and its columns listed apart.

    The columns often are all that differs between two models. Many are only counted, and those
    chosen by a function, a slice or a mask are left out.
    """
    settings = dict(transformer.get_params(deep=False))
    kept = [entry[1:] for entry in settings.pop("transformers") if entry[1] != "drop"]
    settings["steps"] = [step for step, _ in kept if not isinstance(step, str)]
    if not any(callable(taken) or isinstance(taken, slice) for _, taken in kept):
        columns = [x for _, taken in kept for x in np.ravel(np.array(taken, object)).tolist()]
        if not any(isinstance(column, bool) for column in columns):
            settings["columns"] = columns if len(columns) <= MAX_SETTINGS else len(columns)
    return settings


def _plain(value: Any) -> str | None:
    """Return a setting's text, if it is short and means something to a reader."""
    if isinstance(value, float | np.floating):
        return str(float(f"{value:.4g}"))
    if isinstance(value, str | numbers.Integral | np.bool_ | None):
        return printable(value, MAX_SETTING_LENGTH)
    if isinstance(value, list | tuple) and len(value) <= MAX_SETTINGS:
        items = list(map(_plain, value))
        return None if None in items else f"[{', '.join(map(str, items))}]"
    if isinstance(value, Mapping) and len(value) <= MAX_SETTINGS:
        pairs = [(_plain(key), _plain(item)) for key, item in value.items()]
        if all(None not in pair for pair in pairs):
            return f"{{{', '.join(f'{key}: {item}' for key, item in pairs)}}}"
    return value.__name__ if inspect.isroutine(value) else None
