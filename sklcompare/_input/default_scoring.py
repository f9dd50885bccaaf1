"""What models are scored by where the user names no metric.

That is accuracy or R², with two exceptions: a search knows the metric that it tunes for, and
some targets suit neither default, which leaves each model's own ``score``.

Cross-validation and the comparison of fitted models call `default_scoring`, and then read what it
returns as if the user had passed it as `scoring`.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from .._text import printable
from .estimators import final_step, has_method, is_search
from .scorers import as_scorer, entry_of, is_sklearn_scorer, parts_of


class Goal(NamedTuple):
    """The metric by which a search picks its winner."""

    metric: str  # its name, or nothing for a lone function
    scorer: Any  # a name of scikit-learn's, or a callable


def own_score(estimator: Any, *data: Any, **params: Any) -> Any:
    """Score a model by its own method, as ``cross_val_score`` does by default."""
    return estimator.score(*data, **params)


def default_scoring(estimators: Mapping[str, Any], usual_metric: str | None) -> Any:
    """Return the `scoring` to use in place of None, or None for the `usual_metric`.

    `usual_metric` is "accuracy" or "r2", or None where neither fits the target. A search's own
    metric comes first, then the usual one, and last `own_score`. Searches that are tuned for
    different metrics are refused, since either choice would favour one of them.
    """
    goals = goals_of_searches(estimators)
    # A search that names no metric is taken to tune for the usual one, and must agree too.
    if chosen := [(name, goal) for name, goal in goals.items() if goal]:
        first, goal = chosen[0]
        for name, other in goals.items():
            other = other or Goal(usual_metric or "its own score", usual_metric)
            if not _is_same_scorer(goal.scorer, other.scorer):
                raise ValueError(
                    f"{first} is tuned for {printable(goal.metric or goal.scorer)} and {name} for "
                    f"{printable(other.metric or other.scorer)}, so it is unclear what to compare "
                    "them by. Name the metric with scoring."
                )
        _check_others_can_be_scored(estimators, first, goal)
        # A dict carries the metric's name into the report.
        return {goal.metric: goal.scorer} if goal.metric else goal.scorer
    if usual_metric:
        return None
    for name, estimator in estimators.items():
        if not hasattr(type(final_step(estimator)), "score"):
            raise ValueError(
                f"Neither accuracy nor R² suits this target, and {name} has no score method. Name "
                "the metric with scoring."
            )
    return own_score


def _check_others_can_be_scored(estimators: Mapping[str, Any], search: str, goal: Goal) -> None:
    """Refuse a search's metric if another model lacks what it takes, since nobody asked for it."""
    scorer = as_scorer(goal.scorer)
    methods = parts_of(scorer).methods if is_sklearn_scorer(scorer) else ()
    for name, estimator in estimators.items():
        if methods and not any(has_method(estimator, method) for method in methods):
            raise ValueError(
                f"{search} is tuned for {printable(goal.metric or scorer)}, which needs "
                f"{' or '.join(methods)}, and {name} lacks that. Name the metric with scoring."
            )


def goals_of_searches(estimators: Mapping[str, Any]) -> dict[str, Goal | None]:
    """Return the goal of each model that is a search, or ends in one; None if it names none."""
    finals = {name: final_step(estimator) for name, estimator in estimators.items()}
    return {name: _goal_of(name, final) for name, final in finals.items() if is_search(final)}


def _goal_of(name: str, search: Any) -> Goal | None:
    """Return what a search picks its winner by, or None if its `scoring` is None."""
    scoring, refit = search.scoring, search.refit
    if scoring is None:
        return None
    if isinstance(scoring, str):
        return Goal(scoring, scoring)
    if callable(scoring):  # it may return a dict, of which refit then names one entry
        if isinstance(refit, str):
            return Goal(refit, partial(entry_of, scoring, refit))
        return Goal("", scoring)
    if not (isinstance(refit, str) and refit in scoring):
        raise ValueError(
            f"{name} scores several metrics, and its refit names none of them. Name the one to "
            "compare by with scoring."
        )
    return Goal(refit, scoring[refit] if isinstance(scoring, Mapping) else refit)


def _is_same_scorer(first: Any, second: Any) -> bool:
    """Tell whether two scorers, or names of scorers, compute the same thing.

    Scorers have no equality, and two calls of make_scorer with one function give two objects. So
    their functions are compared, and their reprs for the keywords.
    """
    first, second = as_scorer(first), as_scorer(second)
    if is_sklearn_scorer(first) and is_sklearn_scorer(second):
        return parts_of(first).function is parts_of(second).function and repr(first) == repr(second)
    if isinstance(first, partial) and isinstance(second, partial):
        return first.func is second.func and repr(first) == repr(second)
    return bool(first == second)
