"""One row of a leaderboard, and the ways in which a user may point at one."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._decision.ttest import TTestResult
from .._storage.layout import Finite, Probability
from .._text import listed, one_line, quoted


@dataclass(frozen=True, repr=False)
class LeaderboardRow:
    """One model of a :class:`Leaderboard`.

    Attributes
    ----------
    index : int
        Its position in the input.
    name : str
        Its name, which is unique on the board.
    params : dict
        A search candidate's parameters; empty for other models.
    mean_score : float
        Its mean over the splits, or its score on the held-out rows.
    ttest : TTestResult
        The unadjusted test, with the leader as A and this model as B.
    adjusted_pvalue : float
        The p-value of its trailing the leader by more than the ROPE, adjusted for the leader
        having been picked as the best-looking of all. It is 1 for the leader.
    contender : bool
        Whether it may still be the best, which it may unless that test shows it to trail.
    good_enough : bool
        Whether it is shown not to trail the leader by more than the ROPE, on the main metric and
        any other that has a margin, and no other scored metric and no segment shows it worse. The
        leader is.
    fit_time : float or None
        Its mean seconds for a fit, where that is known.

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> compare_scores({"a": [0.7, 0.6, 0.8], "b": [0.8, 0.9, 0.7]}, n_folds=3).leader
    LeaderboardRow(index=1, name='b', mean_score=0.8, adjusted_pvalue=1, contender=True)
    """

    index: int
    name: str
    params: dict[Any, Any]
    mean_score: Finite
    ttest: TTestResult
    adjusted_pvalue: Probability
    contender: bool
    good_enough: bool
    fit_time: float | None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LeaderboardRow):
            return NotImplemented
        # Fit times vary from run to run, and parameters cannot be compared with ==.
        ours, theirs = (vars(row) | {"params": None, "fit_time": None} for row in (self, other))
        return ours == theirs and _is_same(self.params, other.params)

    def __repr__(self) -> str:
        return (
            f"LeaderboardRow(index={self.index}, name={self.name!r}, "
            f"mean_score={self.mean_score:.4g}, adjusted_pvalue={self.adjusted_pvalue:.3g}, "
            f"contender={self.contender})"
        )


def _is_same(first: Any, second: Any) -> bool:
    """Compare parameters, which may be arrays, NaN or estimators, or the text of a saved one."""
    first, second = (x.tolist() if isinstance(x, np.ndarray) else x for x in (first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_is_same(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_is_same, first, second))
    if isinstance(first, numbers.Number) and isinstance(second, numbers.Number):
        return bool(first == second or (first != first and second != second))
    return one_line(first) == one_line(second)


RowKey: TypeAlias = LeaderboardRow | str | int


def name_of_row(
    argument: str, key: RowKey, names: Mapping[int, str], excluded: Mapping[int, str] | None = None
) -> str:
    """Return the name of the row that a user means by a row, a name or an index.

    `names` holds each row's name by its index, and `excluded` why other indexes have no row.
    """
    if isinstance(key, LeaderboardRow):
        if names.get(key.index) != key.name:
            raise ValueError(f"The row {key.name!r} comes from another leaderboard.")
        return key.name
    if isinstance(key, bool) or not isinstance(key, str | numbers.Integral):
        raise TypeError(f"{argument} takes a row, or its name or index; got {quoted(key)}.")
    # Models are often keyed by a number, such as their epoch, and are then named by its text.
    found = [name for index, name in names.items() if {key, str(key)} & {name, index}]
    if len(found) > 1:
        raise ValueError(
            f"{key} is the name of one row and the index of another. Pass the name as text, "
            f"{str(key)!r}, or the row itself."
        )
    if found:
        return found[0]
    if excluded and not isinstance(key, str) and key in excluded:
        raise ValueError(f"Candidate {key} is excluded: {excluded[key]}.")
    known = listed([f"{name!r} ({index})" for index, name in names.items()])
    raise ValueError(f"No row has the name or index {key!r}. The rows are {known}.")
