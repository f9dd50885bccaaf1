"""Several searches as one, once they are shown to share their metric, splits and data.

The test pairs two candidates split by split, so scores from other splits, rows or scorers would
give a confident answer to no question at all. A race keeps digests of its splits and its data.
scikit-learn's searches keep neither, so their splitters are run on the user's data, and their best
candidates are fitted again to see that those data give the scores that were kept.
"""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from .._cv.fitting.cache import UNHASHABLE
from .._cv.search_notes import SearchNotes
from .._cv.splits import Splits, is_number_of_folds
from .._decision.catalogue import Findings
from .._input.estimators import default_names, parts, seeded_clone
from .._input.tables import column_names
from .._text import make_distinct, one_line, quoted
from .._typing import Array
from .course import digest_of
from .recording import Data, Recorded, race_of, scorers_of
from .splitters import is_unseeded

# The check of a search's data. Both are judgements.
# The most splits on which a candidate is fitted again.
N_CHECKED_SPLITS = 5
# Scores are the same within this share of their spread over the splits, since a solver's last
# digits depend on the number of threads.
SAME_SCORE = 0.01

SHARE_CV = (
    "Give them all one cv that splits alike each time, such as "
    "cv=RepeatedStratifiedKFold(random_state=0), and fit them again. Races can share a "
    "random_state instead."
)
OTHERWISE = "Or give compare_estimators the searches themselves, or their best_estimator_."
SHARE_DATA = (
    "Pass the very X and y that every search was fitted on, with any scaling or choice of columns "
    "inside a pipeline. Parameters of fit, such as weights, can be shown equal only between races. "
    f"{OTHERWISE}"
)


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


def join_searches(each: Mapping[Any, Recorded], data: Data) -> Recorded:
    """Return all the searches' candidates as those of one search, numbered in one run."""
    if len(each) > 1:
        _check_metrics(each)
        _check_splits_and_data(each, data)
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
        findings=_all_findings([record.findings for record in records]),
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


def _check_splits_and_data(each: Mapping[str, Recorded], data: Data) -> None:
    """Refuse searches that are not shown to have run on the same splits of the same data."""
    digests = {name: _digest_of_splits(name, part, data) for name, part in each.items()}
    if differing := _first_that_differ(digests):
        raise ValueError(f"The searches {differing} did not use the same splits. {SHARE_CV}")
    races = {name: race for name, part in each.items() if (race := race_of(part.search))}
    if len(races) == len(each):
        if differing := _first_that_differ({x: races[x].course.data_digest for x in races}):
            raise ValueError(
                f"The races {differing} cannot be shown to have run on the same data. Fit them on "
                "the very same X, y and weights, with any scaling or choice of columns inside a "
                f"pipeline. {OTHERWISE}"
            )
        return
    splits = next(part.splits for part in each.values() if part.splits)
    for name, part in each.items():
        with naming(name):
            _check_scores_repeat(part, data, splits)


def _first_that_differ(digests: Mapping[str, str | None]) -> str:
    """Name the first search and the first that is not known to equal it, if there is one."""
    (first, digest), *others = digests.items()
    name = next((name for name, other in others if other is None or other != digest), None)
    return "" if name is None else f"{quoted(first)} and {quoted(name)}"


def _digest_of_splits(name: str, part: Recorded, data: Data) -> str | None:
    """Return the digest of the splits that a search really used, or raise if they are unknown."""
    if race := race_of(part.search):
        return race.course.splits_digest
    cv, search = part.search.cv, f"The search {quoted(name)}"
    if part.candidates.halving:
        raise ValueError(
            f"{search} is a halving search, whose rounds have resources of their own, so it cannot "
            f"share a board. Use a race or a full search. {OTHERWISE}"
        )
    if hasattr(cv, "split") and is_unseeded(cv):
        raise ValueError(
            f"{search} shuffled with no integer random_state, so its splits were its own. "
            f"{SHARE_CV}"
        )
    if not (is_number_of_folds(cv) or hasattr(cv, "split") or isinstance(cv, list | tuple)):
        raise ValueError(f"{search} has used up the splits that it was given. {SHARE_CV}")
    if data.X is None or part.splits is None:
        raise ValueError(
            f"{search} does not keep its data, so nothing shows that the searches ran on the same "
            "rows. Pass the X, y and any groups that they were fitted on, as in "
            "compare_search(searches, X, y)."
        )
    return digest_of(part.splits)


def _check_scores_repeat(part: Recorded, data: Data, splits: Splits) -> None:
    """Refuse a search whose best candidate does not get its scores again on the user's data."""
    metric, search = part.candidates.metric, part.search
    scores = part.record.scores[metric]
    best = int(np.argmax(scores.mean(axis=1) * (-1 if metric in part.candidates.losses else 1)))
    params = list(part.candidates.params.values())[best]
    model = clone(search.estimator).set_params(**clone(params, safe=False))
    kept = scores[best, :N_CHECKED_SPLITS]
    try:
        with warnings.catch_warnings(action="ignore"):  # the search has given them already
            results = cross_validate(
                # Many models, such as LogisticRegression, have a seed that changes nothing.
                seeded_clone(model, 0),
                data.X,
                data.y,
                cv=splits[:N_CHECKED_SPLITS],
                scoring=search.scoring,
                n_jobs=getattr(search, "n_jobs", None),
                error_score="raise",
            )
    except Exception as error:  # whatever the user's model raises
        raise ValueError(
            f"Its best candidate fails on this X and y ({one_line(error)}). {SHARE_DATA}"
        ) from error
    found = results.get(f"test_{metric}", results.get("test_score"))
    slack = SAME_SCORE * scores[best].std() + np.finfo(np.float32).eps * abs(kept)
    if (abs(found - kept) <= slack).all():
        return
    # Scores that merely lie within a model's own noise would not do: other rows give those too.
    seeds = (getattr(part, "random_state", 0) for part in parts(model))
    is_seeded = all(isinstance(seed, numbers.Integral) for seed in seeds)
    unseeded = "A model that draws at random needs an integer random_state to repeat its scores. "
    worst = abs(found - kept).argmax()
    raise ValueError(
        f"On this X and y its best candidate scores {found[worst]:.4g} on split "
        f"{splits.kept[worst]}, where the search has {kept[worst]:.4g}, so the searches cannot be "
        f"shown to share their data. {'' if is_seeded else unseeded}{SHARE_DATA}"
    )
