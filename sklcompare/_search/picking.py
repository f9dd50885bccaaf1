"""What a race reads from its own leaderboard: the pick of `refit_simplest`, and what to expect.

A `rule` holds the arguments of `refit_simplest`, as `simplest_rule` returns them.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from .._cv.leaderboard import CVLeaderboard
from .._metrics.own_score import Score
from .._results.rows import cost_of_parameter
from .._results.wording import withheld_sentence
from .._typing import Array
from ..exceptions import ComparisonWarning, notify
from .compare import rank_search, simplest_rule
from .course import Course
from .race import Tolerance
from .recording import Data, with_given_sizes

# The level at which `refit_simplest` shows a candidate to be good enough.
CONFIDENCE_LEVEL = 0.95


def check_rule(
    rule: Mapping[str, Any], candidates: Sequence[Mapping[str, Any]], course: Course, n_splits: int
) -> Any:
    """Refuse now what the pick would refuse after all the fits, and return the `by` of `pick`."""
    with_given_sizes(course.testable(), Data(n_folds=rule["n_folds"]), n_splits)
    by = rule["by"]
    # The cost is made from all the candidates, since the survivors may lack the parameter.
    return by if callable(by) or by == "fit_time" else cost_of_parameter(by, candidates)


def default_tolerance(rule: Mapping[str, Any], metric: str, course: Course) -> Tolerance:
    """Return the tolerance of a race on `metric`, which is 0 without a rule."""
    if not rule:
        return 0.0
    rope, splitting = rule["rope"], course.testable()
    if isinstance(rope, Mapping):
        rope = rope.get(rule["metric"], rope.get(metric))
    return keeping_good_enough(rope or 0.0, len(splitting.kept), splitting.ratio or 0.0)


def keeping_good_enough(rope: float, n_splits: int, test_train_ratio: float) -> Tolerance:
    """Return the tolerance that keeps each candidate that may yet be shown to be good enough.

    Its gap and the half-width of its interval must fit in the ROPE together, so a noisy candidate
    gets less room than a steady one. See "The race" in docs/methods.md.
    """
    quantile = stdtrit(n_splits - 1, (1 + CONFIDENCE_LEVEL) / 2)

    def tolerance(variances: Array) -> Array:
        half_widths = quantile * np.sqrt(variances * (1 / n_splits + test_train_ratio))
        return np.asarray(np.minimum(half_widths - rope, 0))

    return tolerance


def _board(search: Any) -> CVLeaderboard:
    """Return a race's leaderboard, under the ROPE of any rule."""
    rule = simplest_rule(search.refit)
    return rank_search(
        search,
        Data(),
        metric=search.race_.metric,
        rope=rule.get("rope", 0.0),
        confidence_level=CONFIDENCE_LEVEL,
        accept=rule.get("accept", ()),
    )


def pick_simplest(search: Any, by: Any) -> int | None:
    """Return the position of the simplest survivor that is good enough, if that can be told."""
    board = _board(search)
    if board.withheld:  # an error would lose the fits, and the winner is never a wrong pick
        reason = withheld_sentence(board, "refit_simplest")
        notify(f"No simpler candidate was picked than the winner. {reason}", ComparisonWarning)
        return None
    return board.pick(by).index


def expected_score(search: Any) -> Score | None:
    """Return what to expect of a race's ``best_params_``, or None if that cannot be told."""
    if search.race_.course.splitting is None:
        return None
    board = _board(search)
    expected = board.expected_score
    if expected is None or search.best_index_ == board.leader.index:
        return expected
    picked = next(row for row in board.rows if row.index == search.best_index_)
    own = board.model_scores[picked.name][board.metric]
    optimism = board.model_scores[board.leader.name][board.metric].value - expected.value
    return Score(own.value - optimism, own.low - optimism, own.high - optimism)
