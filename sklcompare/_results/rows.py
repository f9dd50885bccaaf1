"""One row of a leaderboard, and the ways in which a user may point at one or put a cost on it."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from sklearn.base import clone

from .._decision.ttest import TTestResult
from .._storage.layout import Finite, Probability
from .._text import listed, one_line, quoted

# scikit-learn's parameters that take an integer as a count, and a float as a share.
COUNTS_OR_SHARES = {
    *("max_features", "max_samples", "min_samples", "min_samples_leaf", "min_samples_split"),
    *("max_df", "min_df", "min_frequency", "n_components", "n_features_to_select"),
}
# Parameters of scikit-learn and the boosting libraries of which more makes a model simpler.
REGULARISERS = {
    *("alpha", "ccp_alpha", "l2_regularization", "reg_param", "shrinkage", "n_neighbors"),
    *("min_samples_leaf", "min_samples_split", "min_weight_fraction_leaf", "min_impurity_decrease"),
    *("min_df", "min_frequency", "min_child_samples", "min_child_weight", "min_split_gain"),
    *("min_data_in_leaf", "reg_alpha", "reg_lambda", "lambda_l1", "lambda_l2", "l2_leaf_reg"),
}


class Origin(NamedTuple):
    """The search that a row is a candidate of."""

    search: str | None = None  # its name, where several share the board
    estimator: Any = None  # the one that it tuned


@dataclass(frozen=True, repr=False)
class LeaderboardRow:
    """One model of a :class:`Leaderboard`.

    Attributes
    ----------
    index : int
        Its position in the input. The candidates of several searches are numbered in one run.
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
    search : str or None
        The name of its search, where several share the board.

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
    search: str | None = field(default=None, repr=False)
    # The constructor does not take it, and so no file holds it.
    _tuned: Any = field(default=None, init=False, repr=False)

    @property
    def estimator(self) -> Any:
        """A search's candidate, as a new, unfitted estimator with `params` set.

        It is None for any other model, and where the board comes from a table or a file.
        """
        if self._tuned is None:
            return None
        return clone(self._tuned).set_params(**clone(self.params, safe=False))

    @property
    def origin(self) -> Origin:
        """The search that this row is a candidate of.

        :meta private:
        """
        return Origin(self.search, self._tuned)

    def coming_from(self, origin: Origin) -> Self:
        """Complete a row that has just been made, and return it.

        :meta private:
        """
        vars(self).update(search=origin.search, _tuned=origin.estimator)
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LeaderboardRow):
            return NotImplemented
        # Fit times vary from run to run, and parameters cannot be compared with ==.
        ignored = dict.fromkeys(["params", "fit_time", "_tuned"])
        ours, theirs = (vars(row) | ignored for row in (self, other))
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


def search_columns(rows: Sequence[LeaderboardRow]) -> dict[str, Any]:
    """Return a data frame's columns ``search`` and ``param_*``, as far as the rows have them.

    A parameter that a candidate lacks is NaN, and one that is None stays None.
    """
    columns: dict[str, Any] = {}
    if rows[0].search is not None:
        columns["search"] = [row.search for row in rows]
    for key in dict.fromkeys(key for row in rows for key in row.params):
        values = [row.params.get(key, np.nan) for row in rows]
        is_numeric = all(isinstance(value, numbers.Real) for value in values)
        columns[f"param_{key}"] = values if is_numeric else np.fromiter(values, object)
    return columns


def cost_of_parameter(
    name: str, candidates: Sequence[Mapping[Any, Any]]
) -> Callable[[LeaderboardRow], Any]:
    """Return the function that reads a row's parameter, if that puts the `candidates` in order."""
    known = list(dict.fromkeys(key for params in candidates for key in params))
    # The board shows a step's parameter by its last part.
    keys = [name] if name in known else [x for x in known if str(x).endswith(f"__{name}")]
    if len(keys) != 1:
        choices = ", ".join(map(repr, [*known, "fit_time"]))
        raise ValueError(f"by must be a function of the row, or one of {choices}; got {name!r}.")
    parameter = keys[0].rpartition("__")[2]

    def cost(params: Mapping[Any, Any]) -> Any:
        value = params.get(keys[0])
        # Many estimators take 0 or -1 for "no limit", which is the most complex choice.
        if value is None or (parameter.startswith("max_") and value <= 0):
            return None
        return value

    for value in (params.get(keys[0]) for params in candidates):
        if not isinstance(value, numbers.Real | None):
            raise ValueError(
                f"{name} holds {quoted(value)}, which is no number. Pass a function of the row "
                "that tells how complex it is."
            )
    if parameter in COUNTS_OR_SHARES:
        _refuse_counts_with_shares(name, [x for x in map(cost, candidates) if x is not None])
    sign = -1 if parameter in REGULARISERS else 1
    return lambda row: None if (value := cost(row.params)) is None else sign * value


def _refuse_counts_with_shares(name: str, values: Sequence[Any]) -> None:
    """Refuse values such as 2 and 1.0 of ``max_features``, whose order depends on the data."""
    shares = [x for x in values if not isinstance(x, numbers.Integral) and x <= 1]
    counts = [x for x in values if isinstance(x, numbers.Integral) or x > 1]
    if shares and counts:
        raise ValueError(
            f"{name} holds both counts, such as {counts[0]}, and shares, such as {shares[0]}, so "
            "their order is unknown. Pass a function of the row that turns both into counts."
        )
