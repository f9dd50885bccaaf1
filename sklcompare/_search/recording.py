"""One search as a `CVRecord`: its candidates' scores, with what is known of how they came about."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn import model_selection as ms
from sklearn.base import clone

from .._cv.record import CVRecord
from .._cv.scores import check_design, of_repeats
from .._cv.search_notes import Rerun, SearchNotes
from .._cv.setup import has_frozen_step, wants_groups
from .._cv.splits import Splits
from .._decision.catalogue import Findings
from .._input.estimators import final_step
from .._input.frames import count_rows
from .._input.reading import of_fractions
from .._input.scorers import UNNAMED, names_of
from .._metrics.probes import Probe, synthetic_target
from .._results.rows import Origin
from .candidates import Candidates
from .race import Race
from .results import values_by_id
from .splitters import Splitting, classifies, is_plain, read_splitter

# How far a ratio that the user gives may be from the splitter's, as a share of that. It is a
# judgement, which leaves room for rounding.
RATIO_TOLERANCE = 0.05


class Data(NamedTuple):
    """What the user says of a search's data and splits: the arguments of `compare_search`."""

    X: Any = None
    y: Any = None
    groups: Any = None
    n_folds: int | None = None
    test_train_ratio: float | None = None


class Recorded(NamedTuple):
    """All that it takes to rank a search's candidates."""

    search: Any
    candidates: Candidates
    record: CVRecord
    origins: dict[int, Origin]  # by each candidate's position
    splits: Splits | None  # if they were drawn again


def race_of(search: Any) -> Race | None:
    race = getattr(search, "race_", None)
    return race if isinstance(race, Race) else None


def record_search(search: Any, candidates: Candidates, data: Data) -> Recorded:
    """Join the candidates' scores with what the search and the user say of the splits."""
    n_splits = candidates.scores[candidates.metric].shape[1]
    splitting = _splitting(search, data, n_splits)
    design, findings, ratio, kept, splits = with_given_sizes(splitting, data, n_splits)
    if ratio is None:
        ways = "n_folds (the folds per repeat), or test_train_ratio (test rows over training rows)"
        if hasattr(getattr(search, "cv", None), "split"):
            ways = f"the X, y and groups that it was fitted on, or {ways}"
        raise ValueError(f"The sizes of the search's splits are unknown. Pass {ways}.")
    findings = dict(findings)  # a race keeps its own
    if list(candidates.scores) == [UNNAMED]:
        findings |= of_fractions(candidates.scores[UNNAMED])
    if hasattr(search, "cv"):
        findings |= _probe_scorers(search, candidates.metric, data.y)
    estimator = getattr(search, "estimator", None) if hasattr(search, "cv") else None
    if has_frozen_step([estimator, values_by_id(candidates.params)]):
        findings["frozen_step"] = {}
    # These candidates were chosen by their scores on the same data, which no test allows for.
    if candidates.halving or candidates.adaptive:
        findings["selected_on_same_data"] = {"by": "halving" if candidates.halving else "search"}
    # A copy, so that the rows stay what was scored if the user goes on to change the estimator.
    tuned = clone(estimator) if hasattr(estimator, "get_params") else None
    scoring = getattr(search, "scoring", None)
    named = scoring if isinstance(scoring, dict) else {}
    record = CVRecord(
        candidates.names,
        {key: values.take(kept, axis=1) for key, values in candidates.scores.items()},
        ratio,
        design=replace(design, is_search=True, halving=candidates.halving),
        scorer_names=names_of(named),
        findings=findings | candidates.findings,
        search=SearchNotes(
            rerun=None if tuned is None else _rerun(search, candidates.scores, design.n_groups),
            dropped={key: x.take(kept, axis=1) for key, x in candidates.dropped.items()},
        ),
    )
    origins = dict.fromkeys(candidates.params, Origin(estimator=tuned))
    return Recorded(search, candidates, record, origins, splits)


def _splitting(search: Any, data: Data, n_splits: int) -> Splitting:
    """Return what a race kept of its splits, or else what the search's splitter tells."""
    if (race := race_of(search)) is None:
        return read_splitter(search, X=data.X, y=data.y, groups=data.groups, n_splits=n_splits)
    splitting = race.course.testable()
    if data.X is not None and count_rows(data.X) != splitting.design.n_rows:
        raise ValueError(
            f"X has {count_rows(data.X)} rows, but the race ran on {splitting.design.n_rows}."
        )
    if data.groups is not None and not splitting.design.n_groups:
        raise ValueError("The race was fitted without groups. Pass them to its fit.")
    return splitting


def with_given_sizes(splitting: Splitting, data: Data, n_splits: int) -> Splitting:
    """Take in the user's `n_folds` or `test_train_ratio`, unless the splits contradict it."""
    if data.n_folds is None and data.test_train_ratio is None:
        return splitting
    n_folds, given = check_design(n_splits, data.n_folds, data.test_train_ratio)
    if splitting.ratio is not None and abs(given / splitting.ratio - 1) > RATIO_TOLERANCE:
        argument = f"n_folds={n_folds}" if n_folds else f"test_train_ratio={given:.4g}"
        raise ValueError(
            f"{argument} contradicts the search's splits, whose test-to-train ratio is "
            f"{splitting.ratio:.4g}. Leave it out; n_folds counts the folds per repeat."
        )
    return splitting._replace(
        design=replace(splitting.design, n_folds=n_folds),
        findings=splitting.findings | of_repeats(n_splits, n_folds),
        ratio=given,
    )


def _named_scorers(scoring: Any) -> dict[str, Any]:
    """Return the scorers of a list or a dict by metric, and none for a single scorer."""
    if isinstance(scoring, list | tuple | set):
        return {name: name for name in scoring}
    return dict(scoring) if isinstance(scoring, Mapping) else {}


def scorers_of(search: Any, metrics: Iterable[str]) -> dict[str, Any]:
    """Return what scored each metric: a scorer's name, or else a function."""
    scoring = getattr(search, "scoring", None)
    # The headings of the results were read without any spaces at their ends.
    if named := {name.rstrip(): scorer for name, scorer in _named_scorers(scoring).items()}:
        return {metric: named[metric] for metric in metrics}
    if scoring is not None:
        return dict.fromkeys(metrics, scoring)
    # An estimator's own score has a name only if it is that of a scorer.
    own = getattr(type(final_step(search.estimator)), "score", None)
    return {metric: own if metric == UNNAMED else metric for metric in metrics}


def _rerun(search: Any, metrics: Iterable[str], n_groups: int | None) -> Rerun:
    """Return what it takes to score a search's candidates again."""
    race, cv = race_of(search), search.cv
    has_times = bool(race and race.course.has_times)
    scorers = scorers_of(search, metrics)
    return Rerun(
        scorers={metric: x if isinstance(x, str) else "" for metric, x in scorers.items()},
        is_one_scorer=not _named_scorers(getattr(search, "scoring", None)),
        has_groups=not has_times and bool(n_groups or (hasattr(cv, "split") and wants_groups(cv))),
        has_times=has_times,
        keeps_cv=cv is not None if has_times else not is_plain(cv),
    )


def _probe_scorers(search: Any, metric: str, y: Any) -> Findings:
    """Return what the search's own scorers tell of their direction, and of one-row test folds."""
    scoring = getattr(search, "scoring", None)
    scorers = _named_scorers(scoring) or {metric: scoring or metric}
    classification = classifies(search)
    # Without a target that the probe can use, the scorers are tried on a made-up one.
    if y is None or not (classification or np.asarray(y).dtype.kind in "biuf"):
        y = synthetic_target(classification, getattr(search, "classes_", None))
    probe = Probe(y, classification=classification)
    findings: Findings = {"reversed_scorer": {"metrics": probe.reversed_metrics(scorers)}}
    is_single_rows = isinstance(search.cv, ms.LeaveOneOut)
    if is_single_rows and (unchecked := probe.check_single_rows({metric: scorers[metric]})):
        findings["single_row_folds"] = {"metrics": unchecked}
    return findings
