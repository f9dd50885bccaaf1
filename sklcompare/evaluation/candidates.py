"""A search's cv_results_, read as the candidates that can be compared."""

import numbers
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from .._metrics import UNNAMED
from .._text import counted, listed
from .._validation import Array, as_floats, as_vector, check_choice
from .estimators import final_step
from .parameters import candidate_names, read_params


class Candidates(NamedTuple):
    metric: str
    names: tuple[str, ...]
    params: dict[int, dict[str, Any]]  # by position in cv_results_
    scores: dict[str, Array]
    favoured: list[bool]  # promoted to a later round of halving
    excluded: dict[int, str]
    halving: bool


def read_candidates(search: Any, metric: str | None) -> Candidates:
    columns = _read_columns(search)
    scores = _read_scores(columns)
    if list(scores) == [UNNAMED]:
        name = single_metric(search)
        scores, metric = {name: scores[UNNAMED]}, name if metric == UNNAMED else metric
    metric = _choose_metric(search, metric, list(scores))
    params = read_params(columns, len(scores[metric]))

    failures = _failures(search, columns, scores[metric])
    halving = "iter" in columns and "n_resources" in columns
    rounds = as_vector("iter", columns["iter"]) if halving else np.zeros(len(params))
    sound = np.delete(rounds, list(failures))
    if not len(sound):
        raise ValueError(f"No candidate has usable scores; the first {failures[0]}.")
    numbered, sizes = np.unique(sound, return_counts=True)
    compared = numbered[sizes >= min(2, sizes.max())].max()
    excluded = failures | {
        index: f"ran in halving round {rounds[index]:.0f}, while round {compared:.0f} is compared"
        for index in np.flatnonzero(rounds != compared).tolist()
    }

    in_round = np.flatnonzero(rounds == compared).tolist()
    names = candidate_names({index: params[index] for index in in_round})
    kept = [index for index in in_round if index not in excluded]
    resource = getattr(search, "resource", None)

    def identity(index: int) -> str:
        return repr([item for item in params[index].items() if item[0] != resource])

    promoted = set(map(identity, np.flatnonzero(rounds > compared).tolist()))
    return Candidates(
        metric,
        tuple(names[index] for index in kept),
        {index: params[index] for index in kept},
        {key: s[kept] for key, s in scores.items() if np.isfinite(s[kept]).all()},
        [bool(promoted) and identity(index) in promoted for index in kept],
        dict(sorted(excluded.items())),
        halving,
    )


def single_metric(search: Any) -> str:
    """Name the metric of a search that has only one."""
    scoring = getattr(search, "scoring", UNNAMED)
    if scoring is None:
        score = getattr(type(final_step(getattr(search, "estimator", None))), "score", None)
        return {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}.get(score, UNNAMED)
    return scoring if isinstance(scoring, str) else UNNAMED


def _read_columns(search: Any) -> dict[str, Any]:
    results = getattr(search, "cv_results_", search)
    if isinstance(results, Mapping) or hasattr(results, "columns"):
        return {str(name): results[name] for name in getattr(results, "columns", results)}
    if hasattr(search, "fit"):
        raise ValueError(
            f"search ({type(search).__name__}) has no cv_results_. Pass a search that is fitted."
        )
    raise TypeError(
        "search must be a fitted search, or its cv_results_ as a dict or a data frame; "
        f"got {type(search).__name__}."
    )


def _read_scores(columns: Mapping[str, Any]) -> dict[str, Array]:
    """Return {metric: (n_candidates, n_splits)}, with NaN for what is missing."""
    found: dict[str, dict[int, Array]] = defaultdict(dict)
    for name, values in columns.items():
        if match := re.fullmatch(r"split(\d+)_test_(.+)", name, re.DOTALL):
            found[match[2]][int(match[1])] = as_floats(name, as_vector(name, values))
    if not found:
        raise ValueError(
            "search has no columns such as split0_test_score; means alone cannot be tested. "
            f"Its columns are {listed(list(columns)) or 'none'}."
        )
    for metric, splits in found.items():
        if lost := set(range(max(splits))) - set(splits):
            raise ValueError(f"search lacks the column split{min(lost)}_test_{metric}.")
        if len(splits) < 2:
            raise ValueError("The search has one split, and the test needs at least two.")
    return {
        metric: np.column_stack([splits[number] for number in sorted(splits)])
        for metric, splits in found.items()
    }


def _choose_metric(search: Any, metric: str | None, metrics: list[str]) -> str:
    if metric is None:
        metric = metrics[0] if len(metrics) == 1 else getattr(search, "refit", None)
        if not isinstance(metric, str):
            raise ValueError(
                f"The search scored {listed(list(map(repr, metrics)), 20)}, and refit names none "
                "of them. Pass the one to rank by as metric."
            )
    return str(check_choice("metric", metric, metrics))


def _failures(search: Any, columns: Mapping[str, Any], scores: Array) -> dict[int, str]:
    n_splits = counted(scores.shape[1], "split")
    signs = {"failed or gave no finite score": ~np.isfinite(scores)}
    error_score = getattr(search, "error_score", None)
    if isinstance(error_score, numbers.Real):
        signs[f"gave the error_score of a failed fit ({error_score})"] = scores == error_score
    elif error_score is None:
        unscored = _never_scored(columns, scores)
        signs["failed before scoring"] = np.broadcast_to(unscored[:, np.newaxis], scores.shape)
        _refuse_ambiguous_zeros(scores, unscored)
    return {
        index: f"{sign} on {flags[index].sum()} of {n_splits}"
        for sign, flags in reversed(signs.items())
        for index in np.flatnonzero(flags.any(axis=1)).tolist()
    }


def _never_scored(columns: Mapping[str, Any], scores: Array) -> Array:
    """Flag fits that all failed, in saved results, which do not say what a failure scores."""
    times = np.column_stack(
        [columns.get(f"mean_{step}_time", np.ones(len(scores))) for step in ("score", "fit")]
    )
    is_rounded = (times.round(6) == times).all()
    unscored: Array = (times[:, 0] == 0) & (scores == scores[:, :1]).all(axis=1) & ~is_rounded
    return unscored


def _refuse_ambiguous_zeros(scores: Array, unscored: Array) -> None:
    lossless = np.flatnonzero((scores == 0).all(axis=1) & ~unscored)
    if len(lossless) and (scores < 0).any() and not (scores > 0).any():
        raise ValueError(
            f"Candidate {lossless[0]} has a loss of exactly 0 on every split, so it is either "
            "perfect or failed under error_score=0. Pass the search itself; or drop the row if it "
            "failed, and use compare_scores if it did not."
        )
