"""A search's results, read as the candidates that can be compared.

`compare_search` calls `read_candidates`, which builds on the columns that `results` reads. It
settles the metric and its direction, and sets aside each candidate that has no full set of scores
beside the others: those that failed, were pruned or dropped from a race, or ran in another round of
successive halving.
"""

import math
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier

from .._decision.catalogue import Findings
from .._input.estimators import final_step
from .._input.frames import row_labels
from .._input.reading import Reading, is_gain
from .._input.scorers import UNNAMED
from .._input.tables import cells_of
from .._input.validation import as_floats, as_vector, check_choice, check_flag, is_missing
from .._text import counted, listed
from .._typing import Array
from .results import (
    candidate_names,
    numbers_in,
    ranks_lowest_first,
    read_params,
    read_results,
    read_split_scores,
)

# Times with no more decimals than this are taken to have been rounded for a file. A judgement.
ROUNDED_DECIMALS = 6
# What an estimator's own score measures.
OWN_METRICS = {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}
# These define it again, only to let X be None. Alone, their searches' metric is called "score".
SHARED_METRICS = OWN_METRICS | {
    KNeighborsClassifier.score: "accuracy",
    RadiusNeighborsClassifier.score: "accuracy",
    DummyClassifier.score: "accuracy",
    DummyRegressor.score: "r2",
}


class Candidates(NamedTuple):
    """The candidates to compare. `names`, `params`, `scores` and the lists share one order."""

    metric: str
    losses: tuple[str, ...]  # the metrics for which lower is better
    names: tuple[str, ...]
    params: dict[int, dict[str, Any]]  # by position in the results
    scores: dict[
        str, Array
    ]  # each (n_candidates, n_splits), with a row of NaN for one that lacks it
    fit_times: list[float | None]  # mean seconds
    favoured: list[bool]  # promoted to a later round of halving, which breaks a tie
    excluded: dict[int, str]  # why each of the others was left out, by position in the results
    halving: bool
    adaptive: bool  # proposed in the light of earlier candidates' scores
    findings: Findings  # on the labels of saved results
    dropped: dict[str, Array]  # the scores of those that a race dropped, as far as they ran
    n_results: int  # all the candidates, be they compared or not


def read_candidates(
    search: Any, metric: str | None, greater_is_better: bool | None, *, is_shared: bool = False
) -> Candidates:
    """Read a search, or its saved results, and keep the candidates that can be compared."""
    columns = read_results(search)
    scores = read_split_scores(columns)
    is_saved, reading = not hasattr(search, "cv"), Reading()
    is_summary = _summary_rows(search, columns, scores, reading) if is_saved else False
    for values in scores.values():
        values[is_summary] = np.nan
    is_loss = {key: ranks_lowest_first(columns, key, values) for key, values in scores.items()}
    # A search with one metric calls it just "score", but its scoring may tell the real name.
    if list(scores) == [UNNAMED]:
        name = single_metric(search, is_shared=is_shared)
        scores, is_loss = {name: scores[UNNAMED]}, {name: is_loss[UNNAMED]}
        metric = name if metric == UNNAMED else metric
    metric = _choose_metric(search, metric, list(scores))
    is_loss[metric] = _settle_direction(metric, is_loss[metric], greater_is_better)
    params = read_params(columns, len(scores[metric]))

    blank = _blank_rows(columns, scores[metric]) | is_summary
    failures = _failures(search, columns, scores[metric], is_loss[metric])
    left_race, is_dropped = _left_race(columns, scores)
    failures |= left_race
    dropped = {key: values[is_dropped] for key, values in scores.items() if is_dropped.any()}
    sound = [index for index in range(len(params)) if index not in failures]
    if not sound:
        raise ValueError(f"No candidate has usable scores; the first {failures[0]}.")
    halving = "iter" in columns and "n_resources" in columns
    # Rounds of halving use different resources, so only one of them can be compared. Any other
    # search counts as a single round.
    rounds = np.zeros(len(params))
    if halving:
        rounds = as_floats("iter", as_vector("iter", columns["iter"]))
    compared = _compared_round(rounds, sound)
    excluded = failures | {
        index: f"ran in halving round {rounds[index]:.0f}, while round {compared:.0f} is compared"
        for index in np.flatnonzero(rounds != compared).tolist()
    }

    in_round = np.flatnonzero((rounds == compared) & ~blank).tolist()
    names = candidate_names({index: params[index] for index in in_round})
    kept = [index for index in in_round if index not in excluded]
    resource = getattr(search, "resource", None)

    def identity(index: int) -> str:
        """Return what tells a candidate across rounds: its parameters, less the resource."""
        return repr([item for item in (params[index] or {}).items() if item[0] != resource])

    promoted = set(map(identity, np.flatnonzero(rounds > compared).tolist()))
    # Another metric is still read for the pairs that have it, so it is kept if there is one.
    for key, values in list(scores.items()):
        is_lacking = ~np.isfinite(values) | _flattering_errors(search, values, is_loss[key])
        scores[key] = np.where(is_lacking.any(axis=1, keepdims=True), np.nan, values)[kept]
        if np.isfinite(scores[key][:, 0]).sum() < min(2, len(kept)):
            del scores[key]
    fit_times = numbers_in(columns, "mean_fit_time", len(params))[kept].tolist()
    findings = reading.of_names()
    # Saved results have no scorer to probe, only each metric's name. Scores that are never positive
    # are a loss that the scorer has negated.
    if unknown := [
        key
        for key, values in scores.items()
        if is_saved and not is_loss[key] and (key != metric or greater_is_better is None)
        if (values > 0).any() and not is_gain(key, values)
    ]:
        findings["looks_like_loss"] = {"metrics": unknown}
    return Candidates(
        metric=metric,
        losses=tuple(key for key in scores if is_loss[key]),
        names=tuple(names[index] for index in kept),
        params={index: params[index] or {} for index in kept},
        scores=scores,
        fit_times=[seconds if math.isfinite(seconds) else None for seconds in fit_times],
        favoured=[bool(promoted) and identity(index) in promoted for index in kept],
        excluded={index: excluded[index] for index in sorted(excluded) if not blank[index]},
        halving=halving,
        adaptive=hasattr(search, "trials_") or "COMPLETE" in _trial_states(columns),
        findings=findings,
        dropped={key: values for key, values in dropped.items() if key in scores},
        n_results=len(params),
    )


def single_metric(search: Any, *, is_shared: bool = False) -> str:
    """Name the metric of a search that has only one, on a board of its own or a shared one."""
    scoring = getattr(search, "scoring", UNNAMED)
    if scoring is None:
        score = getattr(type(final_step(getattr(search, "estimator", None))), "score", None)
        return (SHARED_METRICS if is_shared else OWN_METRICS).get(score, UNNAMED)
    return scoring if isinstance(scoring, str) else UNNAMED


def _choose_metric(search: Any, metric: str | None, metrics: list[str]) -> str:
    """Return the metric to rank by: the given one, the only one, or the one that refit names."""
    if metric is None:
        metric = metrics[0] if len(metrics) == 1 else getattr(search, "refit", None)
        if not isinstance(metric, str):
            raise ValueError(
                f"The search scored {listed(list(map(repr, metrics)), 20)}, and refit names none "
                "of them. Pass the one to rank by as metric."
            )
    return str(check_choice("metric", metric, metrics))


def _settle_direction(metric: str, is_ranked_as_loss: bool, greater_is_better: bool | None) -> bool:
    """Tell whether lower is better, by the user's word or else by the search's own ranks."""
    if greater_is_better is None:
        return is_ranked_as_loss
    # False against the ranks is allowed, since it corrects a search that maximised a loss.
    if check_flag("greater_is_better", greater_is_better) and is_ranked_as_loss:
        raise ValueError(
            f"greater_is_better=True contradicts the search's own ranks, which put the lowest "
            f"{metric!r} first. Leave it out, or drop the column of ranks if that is wrong."
        )
    return not greater_is_better


def _compared_round(rounds: Array, sound: list[int]) -> float:
    """Return the last round of halving with two usable candidates, or else the last with one.

    `sound` holds the positions of the candidates that did not fail.
    """
    if len(rounds) == 1 and rounds[0] > 0:
        raise ValueError(
            "search holds only the last round of a halving search, with one candidate. Pass the "
            "search itself or its all_cv_results_, which scikit-learn has from version 1.10."
        )
    numbered, sizes = np.unique(rounds[sound], return_counts=True)
    return float(numbered[sizes >= min(2, sizes.max())].max())


def _summary_rows(
    table: Any, columns: Mapping[str, Any], scores: Mapping[str, Array], reading: Reading
) -> Array:
    """Flag the rows such as "Mean" that were added to saved results in a spreadsheet."""
    stacked = np.hstack(list(scores.values()))
    parts = [row_labels(table), *(cells_of(columns.get(x, ())) for x in ("Unnamed: 0", "params"))]
    labels: list[Any] = list(range(len(stacked)))
    for row, cell in (pair for cells in parts for pair in enumerate(cells[: len(labels)])):
        if isinstance(cell, str) and not cell.startswith("{"):  # as parameters do
            labels[row] = cell
    return ~reading.rows_to_keep(labels, stacked)


def _blank_rows(columns: Mapping[str, Any], scores: Array) -> Array:
    """Flag the empty rows that spreadsheets leave, which are no candidates."""
    blank = np.asarray(np.isnan(scores).all(axis=1))
    for column in columns.values() if blank.any() else ():
        cells = np.fromiter(cells_of(column), object)
        if len(cells) == len(blank):
            blank[blank] = [is_missing(cell) or not str(cell).strip() for cell in cells[blank]]
    return blank


def _failures(
    search: Any, columns: Mapping[str, Any], scores: Array, is_loss: bool
) -> dict[int, str]:
    """Return why each failed or pruned candidate cannot be compared, by its position.

    A failed fit leaves the search's ``error_score`` in place of a score, but a true score may equal
    it, as an F1 of 0 does. So it counts as a failure only where it flatters the candidate, or where
    that was never scored. Saved results do not say what it was, and can show only the latter.
    """
    n_splits = counted(scores.shape[1], "split")
    signs = {"failed or gave no finite score": ~np.isfinite(scores)}
    error_score = getattr(search, "error_score", None)
    unscored = _never_scored(columns, scores)
    everywhere = np.broadcast_to(unscored[:, np.newaxis], scores.shape)
    if isinstance(error_score, numbers.Real):
        signs[f"gave the error_score of a failed fit ({error_score})"] = _flattering_errors(
            search, scores, is_loss
        ) | (everywhere & (scores == error_score))
    elif error_score is None:
        signs["failed before scoring"] = everywhere
        _refuse_ambiguous_zeros(-scores if is_loss else scores, unscored)
    # In reverse, so that the first sign that a candidate shows is the one reported.
    failures = {
        index: f"{sign} on {flags[index].sum()} of {n_splits}"
        for sign, flags in reversed(signs.items())
        for index in np.flatnonzero(flags.any(axis=1)).tolist()
    }
    pruned = [index for index, state in enumerate(_trial_states(columns)) if state == "PRUNED"]
    return failures | dict.fromkeys(pruned, "stopped early, by pruning")


def _left_race(
    columns: Mapping[str, Any], scores: Mapping[str, Array]
) -> tuple[dict[int, str], Array]:
    """Return why each candidate left a race, by its position, and flag those that were dropped."""
    n_candidates, n_splits = next(iter(scores.values())).shape
    n_run = numbers_in(columns, "n_splits_run", n_candidates)
    # A race gives a failed candidate no mean on any metric, whatever its error_score is.
    headings = [x for x in columns if x.startswith("mean_test_")]
    means = np.reshape([numbers_in(columns, x, n_candidates) for x in headings], (-1, n_candidates))
    has_failed = np.isfinite(n_run) & np.isnan(means).all(axis=0) & bool(headings)
    is_dropped = (n_run < n_splits) & ~has_failed
    reasons = dict.fromkeys(np.flatnonzero(has_failed).tolist(), "failed, and left the race")
    dropped = np.flatnonzero(is_dropped).tolist()
    return reasons | dict.fromkeys(dropped, "dropped out of the race, not run in full"), is_dropped


def _flattering_errors(search: Any, scores: Array, is_loss: bool) -> Array:
    """Flag the scores that equal the search's ``error_score``, and flatter their candidate.

    They do if they are better than the mean of its other scores, as 0 is for a loss. A candidate
    with no other score is judged by those of all the rest.
    """
    error_score = getattr(search, "error_score", None)
    if not isinstance(error_score, numbers.Real):
        return np.zeros(scores.shape, bool)
    is_equal = scores == error_score
    # How much better error_score is than each score. Those that equal it add nothing to a sum.
    gains = np.where(np.isfinite(scores), float(error_score) - scores, 0) * (-1 if is_loss else 1)
    flatters = np.where(is_equal.all(axis=1), gains.sum() >= 0, gains.sum(axis=1) > 0)
    flags: Array = is_equal & flatters[:, np.newaxis]
    return flags


def _trial_states(columns: Mapping[str, Any]) -> list[str]:
    """Return what became of each trial, if the search is Optuna's."""
    return list(map(str, cells_of(columns.get("state", ()))))


def _never_scored(columns: Mapping[str, Any], scores: Array) -> Array:
    """Flag the candidates whose fits all failed.

    Such a candidate spent no time on scoring, and has the same score on every split. Where the
    times were rounded, a time of 0 proves nothing, and none is flagged.
    """
    scoring, fitting = (
        numbers_in(columns, f"mean_{x}_time", len(scores)) for x in ("score", "fit")
    )
    times = np.concatenate([scoring, fitting])
    is_rounded = np.array_equal(times.round(ROUNDED_DECIMALS), times, equal_nan=True)
    unscored: Array = (scoring == 0) & (scores == scores[:, :1]).all(axis=1) & (not is_rounded)
    return unscored


def _refuse_ambiguous_zeros(scores: Array, unscored: Array) -> None:
    """Refuse negated losses among which a candidate has 0 on every split.

    It would lead the board, although in saved results it may just as well have failed.
    """
    lossless = np.flatnonzero((scores == 0).all(axis=1) & ~unscored)
    if len(lossless) and (scores < 0).any() and not (scores > 0).any():
        raise ValueError(
            f"Candidate {lossless[0]} has a loss of exactly 0 on every split, so it is either "
            "perfect or failed under error_score=0. Pass the search itself; or drop the row if it "
            "failed, and use compare_scores if it did not."
        )
