"""One system that was trained several times.

The public functions flatten their systems with `each_run`, and from there on read every run as a
model of its own. `Origin.n_runs` records which belong together.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._input.frames import count_rows
from .._input.scorers import PREDICTION_METHODS
from .._input.tables import column_names, read_columns


class Runs:
    """One system trained several times, such as with several seeds.

    It stands wherever a fitted model, its predictions or its per-example scores may, on a
    held-out set. Its score is the mean over the runs, and the interval allows for the noise of
    the runs as well as that of the rows. Runs are not paired, and their numbers may differ.

    Parameters
    ----------
    runs : list, dict or data frame
        Each run's fitted model, predictions or scores. A frame has a column for each run, and
        an array a row.

    Attributes
    ----------
    runs : tuple
        Each run's fitted model, predictions or scores, in the order given. A dict's keys and a
        frame's headings are not kept.

    See Also
    --------
    compare_fitted, compare_predictions, compare_per_example : Take it for A or B.
    rank_fitted, rank_predictions, rank_per_example : Take it for any model.

    Examples
    --------
    >>> from sklcompare import Runs, compare_per_example
    >>> new = Runs([[0.9, 0.7, 0.6, 0.8], [0.8, 0.5, 0.7, 0.6], [1.0, 0.9, 0.65, 0.85]])
    >>> old = Runs([[0.6, 0.65, 0.3, 0.7], [0.5, 0.35, 0.4, 0.6]])
    >>> test = compare_per_example(new, old).ttest
    >>> round(test.mean_difference, 4), round(test.scale, 4)
    (0.2375, 0.0944)
    """

    def __init__(self, runs: Any) -> None:
        if column_names(runs) is not None:
            runs = read_columns("Runs", runs).values()
        elif _is_model(runs) or not isinstance(runs, Iterable):
            raise TypeError(f"Runs takes a list of runs; got {type(runs).__name__}.")
        elif isinstance(runs, np.ndarray) and runs.ndim == 2 and len(runs) > runs.shape[1]:
            raise ValueError(
                f"Runs takes a row for each run, and this array has shape {runs.shape}. Transpose "
                "it or, if there are more runs than examples, pass list(array)."
            )
        self.runs = tuple(runs)
        if not self.runs or any(np.isscalar(run) or isinstance(run, Runs) for run in self.runs):
            raise ValueError(
                "Runs takes each run's fitted model, or its prediction or score for every example."
            )
        models = [id(run) for run in self.runs if _is_model(run)]
        if len(set(models)) < len(models):
            raise ValueError(
                "Runs holds one model twice, and fit overwrites a model. Fit a clone for each run."
            )

    def __repr__(self) -> str:
        return f"Runs(<{len(self.runs)} runs>)"


def runs_of(system: Any) -> tuple[Any, ...]:
    """Return a system's runs. Anything that is no `Runs` is a single run."""
    return system.runs if isinstance(system, Runs) else (system,)


def each_run(systems: Mapping[str, Any]) -> dict[str, Any]:
    """Return all the systems' runs in order, by what messages should call them."""
    found: dict[str, Any] = {}
    for argument, system in systems.items():
        if isinstance(system, Runs):
            found |= {f"{argument}.runs[{place}]": run for place, run in enumerate(system.runs)}
            continue
        members = list(system.values()) if isinstance(system, Mapping) else system
        if isinstance(members, list | tuple) and members and _is_model(members[0]):
            raise TypeError(
                f"{argument} holds several models. Rank them with rank_fitted or, if they are "
                "runs of one system, wrap them in Runs([...])."
            )
        found[argument] = system
    return found


def refuse_shared_models(runs: Mapping[str, Any]) -> None:
    """Refuse one fitted object under two arguments, or two pipelines of the very same steps."""
    seen: dict[tuple[int, ...], str] = {}
    for argument, model in runs.items():
        parts = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
        if (first := seen.setdefault(tuple(map(id, parts)), argument)) != argument:
            raise ValueError(
                f"{first} and {argument} are one and the same model: fit returns the model itself, "
                "so a second fit overwrites the first. Fit a clone for each, as in "
                "sklearn.base.clone(model).fit(X, y)."
            )


def refuse_matrices(scores: Mapping[str, Any]) -> None:
    """Refuse per-example scores with several columns, which may be runs that were not declared."""
    for argument, values in scores.items():
        shape = getattr(values, "shape", None)
        if isinstance(values, list | tuple) and values:
            shape = len(values), count_rows(values[0]) or 1
        if shape and len(shape) == 2 and shape[1] > 1:
            raise ValueError(
                f"{argument} must be one-dimensional; got shape {shape}. For runs of one system, "
                "such as seeds, pass Runs([run_1, run_2, ...]): their average would hide the "
                "noise of training. Several samples of each answer can just be averaged."
            )


def _is_model(value: Any) -> bool:
    return any(callable(getattr(value, method, None)) for method in PREDICTION_METHODS)
