"""Several searches as one, once they are shown to share their metric and their splits.

The test pairs two candidates split by split, so scores from other splits or scorers would give a
confident answer to no question at all. A race keeps digests of its splits and its data.
scikit-learn's searches keep neither. Their splitters are compared instead, and their data are taken
to be the same unless their labels or the sizes of their losses show otherwise.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any

import joblib
import numpy as np
from sklearn.model_selection import check_cv

from .._cv.fitting.cache import UNHASHABLE
from .._cv.search_notes import SearchNotes
from .._cv.splits import is_number_of_folds
from .._decision.catalogue import Findings
from .._input.estimators import default_names
from .._input.tables import column_names
from .._text import make_distinct, quoted
from .._typing import Array
from .course import digest_of
from .recording import Recorded, race_of, scorers_of
from .splitters import classifies, is_unseeded

# Searches whose best losses differ by this factor seem to have had other targets, such as prices
# and their logarithms. It is a judgement.
MAX_LOSS_RATIO = 100

SHARE_CV = (
    "Give them all one cv that splits alike each time, such as "
    "cv=RepeatedStratifiedKFold(random_state=0), and fit them again. Races can share a "
    "random_state instead."
)
OTHERWISE = "Or give compare_estimators the searches themselves, or their best_estimator_."


def name_searches(given: Any) -> dict[str | None, Any]:
    """Return the searches by name. One that came alone, or its results, has the name None."""
    is_dict = isinstance(given, Mapping)
    members = list(given.values() if is_dict else given if isinstance(given, list | tuple) else ())
    # A column of results has no fit, unless it is a pandas Series with that label.
    if not any(hasattr(type(x), "fit") or (is_dict and column_names(x)) for x in members):
        return {None: given}
    if is_dict:
        names = list(map(str, given))
        names = make_distinct(names, [f"({n + 1})" for n in range(len(names))])
    else:
        names = default_names([getattr(search, "estimator", search) for search in members])
    for name, search in zip(names, members, strict=True):
        if not (hasattr(search, "cv") and hasattr(search, "estimator")):
            raise TypeError(
                f"{quoted(name)} is a {type(search).__name__}, and only searches can share a "
                "board: saved results do not show their splits or their data. For a model that "
                "was not tuned, fit GridSearchCV(model, {}) with the same cv and scoring."
            )
    return dict(zip(names, members, strict=True))


@contextmanager
def naming(name: str | None) -> Iterator[None]:
    """Say in an error which of several searches it is about."""
    try:
        yield
    except ValueError as error:
        if name is None:
            raise
        raise ValueError(f"Of the search {quoted(name)}: {error}") from error


def join_searches(each: Mapping[Any, Recorded]) -> Recorded:
    """Return all the searches' candidates as those of one search, numbered in one run."""
    if len(each) > 1:
        _check_metrics(each)
        _check_splits(each)
        _check_data(each)
    searches = list(each.values())
    first, records = searches[0], [part.record for part in searches]
    starts = list(accumulate((part.candidates.n_results for part in searches), initial=0))

    def renumbered(by_search: Sequence[Mapping[int, Any]]) -> dict[int, Any]:
        pairs = zip(starts[:-1], by_search, strict=True)
        return {start + index: value for start, own in pairs for index, value in own.items()}

    names = [f"{search}: {name}" for search, part in each.items() for name in part.record.names]
    params = renumbered([part.candidates.params for part in searches])
    candidates = first.candidates._replace(
        losses=tuple(dict.fromkeys(chain(*(part.candidates.losses for part in searches)))),
        params=params,
        fit_times=list(chain(*(part.candidates.fit_times for part in searches))),
        favoured=list(chain(*(part.candidates.favoured for part in searches))),
        excluded=renumbered([part.candidates.excluded for part in searches]),
    )
    notes = [record.search or SearchNotes() for record in records]
    record = replace(
        first.record,
        names=tuple(make_distinct(names, [f"#{index}" for index in params])),
        scores=_stacked([record.scores for record in records]),
        scorer_names=dict(chain(*(record.scorer_names.items() for record in records))),
        findings=_all_findings([record.findings for record in records]) | _of_scale(each),
        search=replace(
            notes[0], n_searches=len(searches), dropped=_stacked([x.dropped for x in notes])
        ),
    )
    origins = [
        {index: origin._replace(search=name) for index, origin in part.origins.items()}
        for name, part in each.items()
    ]
    return first._replace(candidates=candidates, record=record, origins=renumbered(origins))


def _stacked(tables: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Stack each metric's scores, with NaN for the searches that lack it."""
    blanks = [(table, np.full(x.shape, np.nan)) for table in tables for x in [*table.values()][:1]]
    return {
        metric: np.vstack([table.get(metric, blank) for table, blank in blanks])
        for metric in dict.fromkeys(chain(*tables))
    }


def _all_findings(by_search: Sequence[Findings]) -> Findings:
    """Return what was found of any search, with every metric that one of them found reversed."""
    findings = dict(chain(*(found.items() for found in by_search)))
    metrics = chain(*(found["reversed_scorer"]["metrics"] for found in by_search))
    return findings | {"reversed_scorer": {"metrics": list(dict.fromkeys(metrics))}}


def _check_metrics(each: Mapping[str, Recorded]) -> None:
    """Refuse searches that rank by different metrics, or that mean two things by one name."""
    (first, reference), *_ = each.items()
    seen: dict[str, tuple[str, Any]] = {}
    for name, part in each.items():
        if part.candidates.metric != reference.candidates.metric:
            raise ValueError(
                f"The searches need one metric, but {quoted(first)} goes by "
                f"{quoted(reference.candidates.metric)} and {quoted(name)} by "
                f"{quoted(part.candidates.metric)}. Give them the same scoring or, if they all "
                "scored one, pass it as metric."
            )
        for metric, scorer in scorers_of(part.search, part.record.scores).items():
            owner, known = seen.setdefault(metric, (name, scorer))
            if not _is_same_scorer(known, scorer):
                raise ValueError(
                    f"The searches need one metric, but {quoted(owner)} and {quoted(name)} have "
                    f"different scorers for {quoted(metric)}. Give them the very same scoring."
                )


def _is_same_scorer(first: Any, second: Any) -> bool:
    with suppress(*UNHASHABLE):  # as a lambda is
        return first is second or bool(joblib.hash(first) == joblib.hash(second))
    return False


def _check_splits(each: Mapping[str, Recorded]) -> None:
    """Refuse searches that are not shown to have split alike."""
    digests = {name: _digest_of_splits(name, part) for name, part in each.items()}
    advice = SHARE_CV
    if None in digests.values():
        digests = {name: _digest_of_splitter(part.search) for name, part in each.items()}
        advice += " If unlike splitters gave the same splits, pass X, y and any groups to show it."
    if differing := _first_that_differ(digests):
        raise ValueError(
            f"The searches {differing} cannot be shown to have used the same splits. {advice}"
        )


def _check_data(each: Mapping[str, Recorded]) -> None:
    """Refuse searches that show that they were fitted on other data."""
    races = {name: race for name, part in each.items() if (race := race_of(part.search))}
    labels = {
        name: str(len(classes))
        for name, part in each.items()
        if (classes := getattr(part.search, "classes_", None)) is not None
    }
    if differing := _first_that_differ({x: races[x].course.data_digest for x in races}):
        raise ValueError(
            f"The races {differing} cannot be shown to have run on the same data. Fit them on "
            "the very same X, y and weights, with any scaling or choice of columns inside a "
            f"pipeline. {OTHERWISE}"
        )
    # One model may need its labels as codes, so only their number must agree.
    if differing := _first_that_differ(labels):
        raise ValueError(
            f"The searches {differing} have unequal numbers of labels, and so were not fitted on "
            "the same data. Fit them on one X and y."
        )


def _of_scale(each: Mapping[str, Recorded]) -> Findings:
    """Find the searches whose losses are too small beside another's to be of the same target."""
    best = {
        name: x.record.scores[x.candidates.metric].mean(axis=1).max() for name, x in each.items()
    }
    if any(map(classifies, (part.search for part in each.values()))) or max(best.values()) >= 0:
        return {}
    apart = [name for name, score in best.items() if score * MAX_LOSS_RATIO > min(best.values())]
    return {"other_scale": {"columns": apart}} if apart else {}


def _first_that_differ(digests: Mapping[str, str | None]) -> str:
    """Name the first search and the first that is not known to equal it, if there is one."""
    if not digests:
        return ""
    (first, digest), *others = digests.items()
    name = next((name for name, other in others if other is None or other != digest), None)
    return "" if name is None else f"{quoted(first)} and {quoted(name)}"


def _digest_of_splits(name: str, part: Recorded) -> str | None:
    """Return the digest of a search's splits, or None if it takes the data to draw them again."""
    if race := race_of(part.search):
        return race.course.splits_digest
    cv, search = part.search.cv, f"The search {quoted(name)}"
    if part.candidates.halving:
        raise ValueError(
            f"{search} is a halving search, whose rounds use different resources, so it cannot "
            f"share a board. Use a race or a full search. {OTHERWISE}"
        )
    if hasattr(cv, "split") and is_unseeded(cv):
        raise ValueError(
            f"{search} shuffled with no integer random_state, so no other search shares its "
            f"splits. {SHARE_CV}"
        )
    if not (is_number_of_folds(cv) or hasattr(cv, "split") or isinstance(cv, list | tuple)):
        raise ValueError(f"{search} has used up the splits that it was given. {SHARE_CV}")
    return None if part.splits is None else digest_of(part.splits)


def _digest_of_splitter(search: Any) -> str | None:
    """Return a text that is equal for searches that split any data alike, or None if unknown."""
    cv, race = search.cv, race_of(search)
    if race and (race.course.has_times or is_number_of_folds(cv) or is_unseeded(cv)):
        return None  # it drew splits of its own
    if is_number_of_folds(cv):
        cv = check_cv(cv, [0, 1], classifier=classifies(search))
    try:
        return str(joblib.hash(cv))
    except UNHASHABLE:  # then only the very same splitter is known to be equal
        return str(id(cv))
