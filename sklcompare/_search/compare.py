"""`compare_search` and `refit_simplest`: the public entry points for a finished search.

`read_candidates` gives the scores. The corrected t-test also needs the ratio of test rows to
training rows, which a search does not keep, so most of this module recovers that from the search's
splitter. The two are joined in a `CVRecord`, and ranked as any other fold scores are.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.base import is_classifier

from .._cv import checks
from .._cv.docstrings import TEXTS
from .._cv.evidence import CVEvidence, CVTests
from .._cv.leaderboard import CVLeaderboard
from .._cv.record import CVRecord, Design, design_of
from .._cv.scores import check_design, of_repeats
from .._cv.setup import has_frozen_step, wants_groups
from .._cv.splits import Splits, describe, draw_splits
from .._cv.target import read_target
from .._decision import checks as shared
from .._decision.catalogue import Findings
from .._decision.diagnostics import warn_of_unsafe
from .._decision.options import Rope, check_options
from .._docstrings import fill_docstring
from .._input.frames import check_same_order, count_rows
from .._input.labels import Encoded, encode_groups
from .._input.reading import of_fractions
from .._input.scorers import UNNAMED
from .._input.tables import column_names
from .._input.validation import check_choice, check_int, check_length
from .._input.words import shared_loss
from .._metrics.probes import Probe, synthetic_target
from .._results.rows import LeaderboardRow, RowKey
from .._results.wording import withheld_sentence
from .._text import counted
from .candidates import Candidates, read_candidates, single_metric
from .results import SPLIT_COLUMN, values_by_id

# How far a ratio that the user gives may be from the splitter's, as a share of that. It is a
# judgement, which leaves room for rounding.
RATIO_TOLERANCE = 0.05
# The share of the rows that scikit-learn's shuffle splitters test, where no size is given.
DEFAULT_TEST_SIZE = 0.1

# The splitters whose test-to-train ratio is known without the data: those that make folds, and
# those that take a share of the rows. They are matched by exact type, since a subclass may leave
# rows out, as purged folds do.
PARTITIONS = (
    *(ms.KFold, ms.StratifiedKFold, ms.GroupKFold, ms.StratifiedGroupKFold),
    *(ms.RepeatedKFold, ms.RepeatedStratifiedKFold, ms.LeaveOneOut, ms.LeaveOneGroupOut),
)
SHUFFLES = (ms.ShuffleSplit, ms.StratifiedShuffleSplit)
# The splitters that cannot be run without y.
STRATIFIED = (
    *(ms.StratifiedKFold, ms.StratifiedGroupKFold),
    *(ms.RepeatedStratifiedKFold, ms.StratifiedShuffleSplit),
)


@fill_docstring(**TEXTS)
def compare_search(
    search: Any,
    X: Any = None,
    y: Any = None,
    *,
    groups: ArrayLike | None = None,
    metric: str | None = None,
    n_folds: int | None = None,
    test_train_ratio: float | None = None,
    baseline: RowKey | None = None,
    rope: Rope = 0.0,
    relative_rope: bool = False,
    greater_is_better: bool | None = None,
    confidence_level: float = 0.95,
    ttest_method: Literal["auto", "corrected"] = "auto",
    accept: Collection[str] = (),
) -> CVLeaderboard:
    """Tell which candidates of a finished search are really in the running. Nothing is fitted.

    Each candidate is tested against the leader with the corrected t-test of
    :func:`correlated_ttest`, allowing for the leader having been picked as the best. The test
    needs the ratio of test rows to training rows. That comes from the search's splitter where it
    can, and otherwise from `n_folds` or `test_train_ratio`; it is never guessed.

    Parameters
    ----------
    search : fitted search, dict or data frame
        A grid, randomised, halving or Optuna search, or its ``cv_results_``, also when read
        back from a CSV file.
    X : array-like, data frame, sparse matrix or list, optional
        The features that the search was fitted on. With them its splitter is run again, which
        gives the real sizes of the splits and allows more diagnostics.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs), optional
        The target that it was fitted on, which a stratified splitter needs to be run again.
    groups : array-like of shape (n_rows,), optional
        The groups that it was fitted with, which a splitter of groups needs to be run again.
    metric : str, optional
        Of several metrics, the one to rank by; by default the one that ``refit`` names.
    n_folds : int, optional
        The number of folds **per repeat**: 5, not 25, for five repeats of five folds. Give it for
        saved results, or where the search's splitter cannot tell.
    test_train_ratio : float, optional
        The number of test rows over the number of training rows, in place of `n_folds` for splits
        that are not folds.
    %(baseline)s
    %(rope_of_ranking)s
    %(relative_rope_of_leader)s
    greater_is_better : bool, optional
        False if `metric` is a loss. By default it is read from the search's own ranks, and is True
        where they do not put the lowest first. Saved results then get no verdict on a metric with
        positive scores, unless it is named as a scikit-learn scorer or a common gain.
    %(confidence_level_of_ranking)s
    ttest_method : {"auto", "corrected"}, default="auto"
        The test of a pair that is taken with :meth:`Leaderboard.compare`. "auto" triples the
        variance of the corrected t-test, which unstable models mislead; "corrected" is that test
        as published. The rows get the published test either way, except that "auto" tests a
        backtest in blocks of time.
    %(accept)s

    Returns
    -------
    Leaderboard
        A row for each candidate, best first, whose ``index`` is its position in the search's
        results. Candidates that failed, were pruned, or ran in another round of halving than the
        compared one are listed in ``excluded``.

    Raises
    ------
    ValueError
        If the sizes of the splits are unknown, if `n_folds` or `test_train_ratio` contradicts the
        splitter, if `X` has other features than the search was fitted on, or if `search` is a
        race, whose dropped candidates lack scores.
    TypeError
        If `X` is no data, but a number or a second search.

    Warns
    -----
    ComparisonWarning
        If an unsafe diagnostic withholds the answer.

    See Also
    --------
    compare_scores : The same for any table of fold scores.
    refit_simplest : Lets the search refit the simplest row that is good enough.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklcompare import compare_search
    >>> search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 3]})
    >>> board = compare_search(search.fit(*load_iris(return_X_y=True)))
    >>> [row.name for row in board.contenders]
    ['max_depth=3', 'max_depth=2']
    """
    candidates = read_candidates(search, metric, greater_is_better)
    if X is not None:
        _check_features(search, X)
    check_choice("ttest_method", ttest_method, ("auto", "corrected"))
    options = check_options(
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        accept=accept,
        losses=candidates.losses,
    )
    record = record_search(
        search,
        candidates,
        X=X,
        y=y,
        groups=groups,
        n_folds=n_folds,
        test_train_ratio=test_train_ratio,
    )
    board = CVLeaderboard.from_evidence(
        # With no method, the rows get the published test and only a pair is widened.
        CVEvidence(record, CVTests(ttest_method=None if ttest_method == "auto" else "corrected")),
        candidates.metric,
        options,
        candidates=candidates.params,
        fit_times=candidates.fit_times,
        excluded=candidates.excluded,
        favoured=candidates.favoured,
        baseline=baseline,
    )
    warn_of_unsafe(board.diagnostics, known=options.accept)
    return board


@fill_docstring()
def refit_simplest(
    by: str | Callable[[LeaderboardRow], Any],
    *,
    rope: float,
    n_folds: int,
    metric: str | None = None,
    accept: Collection[str] = (),
) -> Callable[[Any], int]:
    """Return a ``refit`` that takes the simplest candidate shown to be about as good as the best.

    The search calls it with its results. It ranks them with :func:`compare_search`, and takes the
    row that :meth:`Leaderboard.pick` gives. Weak evidence thus leaves you with the leader, and a
    withheld answer makes the search's ``fit`` raise.

    Parameters
    ----------
    by : str or callable
        What to have the least of: a parameter's name, "fit_time", or a function of a
        :class:`LeaderboardRow`. None and infinity count as the most, and ties go to the better
        score.
    rope : float
        The region of practical equivalence (ROPE): trailing the leader by up to this much, in
        the metric's units, does not matter.
    n_folds : int
        The number of folds **per repeat** of the search's ``cv``: 5, not 25, for five repeats of
        five folds.
    metric : str, optional
        The metric to rank by, which is needed if the search scores several.
    %(accept)s

    Returns
    -------
    callable
        The ``refit`` of a ``GridSearchCV`` or ``RandomizedSearchCV``: a function from
        ``cv_results_`` to the index of the chosen candidate. It can be pickled if `by` can.

    See Also
    --------
    compare_search : Shows the board that it picks from.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklcompare import refit_simplest
    >>> tree, grid = DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 3]}
    >>> search = GridSearchCV(tree, grid, refit=refit_simplest("max_depth", rope=0.15, n_folds=5))
    >>> search.fit(*load_iris(return_X_y=True)).best_params_
    {'max_depth': 2}
    """
    # Refused now, since the search calls its refit only after all the fits.
    if not (isinstance(by, str) or callable(by)):
        raise TypeError(f"by must be a parameter's name or a function of the row; got {by!r}.")
    check_int("n_folds", n_folds, 2)
    options = check_options(rope=rope, relative_rope=False, confidence_level=0.95, accept=accept)
    # A search maximises its scorers, which only the name of a loss puts in doubt.
    accept = options.accept if shared_loss([metric]) else (*options.accept, "looks_like_loss")
    return partial(_simplest, by=by, rope=rope, n_folds=n_folds, metric=metric, accept=accept)


def _simplest(cv_results: Any, *, by: str | Callable[[LeaderboardRow], Any], **options: Any) -> int:
    """Return the index of the chosen candidate. It is no closure, so that it can be pickled."""
    board = compare_search(cv_results, **options)
    if board.withheld:  # the user never holds this board, so cannot retest it
        raise ValueError(f"No row can be picked. {withheld_sentence(board, 'refit_simplest')}")
    return board.pick(by).index


def _check_features(search: Any, X: Any) -> None:
    """Refuse an `X` that cannot be the search's data, since it was meant as something else."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    if hasattr(first, "cv_results_") or any(
        SPLIT_COLUMN.fullmatch(str(heading)) for heading in column_names(first) or ()
    ):
        raise TypeError(
            "X must be the features that the search was fitted on, but is a second search. To "
            "compare two searches, pass both to compare_estimators, which runs them in each fold."
        )
    if hasattr(type(X), "fit") or (count_rows(X) is None and np.ndim(X) == 0):
        raise TypeError(
            f"X must be the features that the search was fitted on; got {type(X).__name__}. "
            "Options such as rope and metric are passed by keyword."
        )
    shape = (len(X),) if isinstance(first, numbers.Number) else getattr(X, "shape", ())
    # Only a search that was refitted knows its features. Estimators count an image's differently.
    n_features = getattr(search, "n_features_in_", None)
    if n_features and len(shape) in (1, 2) and math.prod(shape[1:]) != n_features:
        raise ValueError(
            f"X has the shape {tuple(shape)}, but the search was fitted on "
            f"{counted(n_features, 'feature')}. Pass the X that it was fitted on."
        )


def record_search(
    search: Any,
    candidates: Candidates,
    *,
    X: Any,
    y: Any,
    groups: Any,
    n_folds: int | None,
    test_train_ratio: float | None,
) -> CVRecord:
    """Join the candidates' scores with what the splitter and the user say of the splits."""
    n_splits = candidates.scores[candidates.metric].shape[1]
    design, findings, ratio, kept = _read_splitter(
        search, X=X, y=y, groups=groups, n_splits=n_splits
    )
    if n_folds is not None or test_train_ratio is not None:
        n_folds, given = check_design(n_splits, n_folds, test_train_ratio)
        if ratio is not None and abs(given / ratio - 1) > RATIO_TOLERANCE:
            argument = f"n_folds={n_folds}" if n_folds else f"test_train_ratio={given:.4g}"
            raise ValueError(
                f"{argument} contradicts the search's splits, whose test-to-train ratio is "
                f"{ratio:.4g}. Leave it out; n_folds counts the folds per repeat."
            )
        findings |= of_repeats(n_splits, n_folds)
        design, ratio = replace(design, n_folds=n_folds), given
    elif ratio is None:
        ways = "n_folds (the folds per repeat), or test_train_ratio (test rows over training rows)"
        if hasattr(getattr(search, "cv", None), "split"):
            ways = f"the X, y and groups that it was fitted on, or {ways}"
        raise ValueError(f"The sizes of the search's splits are unknown. Pass {ways}.")
    if list(candidates.scores) == [UNNAMED]:
        findings |= of_fractions(candidates.scores[UNNAMED])
    if hasattr(search, "cv"):
        findings |= _probe_scorers(search, candidates.metric, y)
    if has_frozen_step([getattr(search, "estimator", None), values_by_id(candidates.params)]):
        findings["frozen_step"] = {}
    # These candidates were chosen by their scores on the same data, which no test allows for.
    if candidates.halving or candidates.adaptive:
        findings["selected_on_same_data"] = {"by": "halving" if candidates.halving else "search"}
    scoring = getattr(search, "scoring", None)
    named = scoring if isinstance(scoring, dict) else {}
    return CVRecord(
        candidates.names,
        {key: values.take(kept, axis=1) for key, values in candidates.scores.items()},
        ratio,
        design=replace(design, is_search=True, halving=candidates.halving),
        scorer_names={key: name for key, name in named.items() if isinstance(name, str)},
        findings=findings | candidates.findings,
    )


def _classifies(search: Any) -> bool:
    # Not every search passes on the tags of its estimator.
    estimator = getattr(search, "estimator", None)
    return hasattr(estimator, "__sklearn_tags__") and bool(is_classifier(estimator))


def _read_splitter(
    search: Any, *, X: Any, y: Any, groups: Any, n_splits: int
) -> tuple[Design, Findings, float | None, Sequence[int]]:
    """Return what a search's splitter tells of its `n_splits` splits.

    That is the design, the findings on the data, the test-to-train ratio if it is known, and the
    positions of the splits that are no copies of earlier ones. The splitter is run again where it
    can be. Otherwise only its type and settings are read, and saved results have none.
    """
    encoded = None if groups is None else encode_groups(groups, count_rows(X) or len(groups))
    if not hasattr(search, "cv"):
        n_groups, findings = _count_groups(None, encoded, n_splits)
        return Design(n_groups=n_groups), findings, None, range(n_splits)
    cv, target = search.cv, None
    if X is not None and y is not None:
        check_same_order(X=X, y=y, groups=groups)
        # Any other y, such as the true labels of a clustering, matters only to the splitter.
        if _classifies(search) and not sparse.issparse(y):
            y, target = read_target(y, classification=True)
        elif np.ndim(y) == 1 and np.asarray(y).dtype.kind in "iuf":
            target = np.asarray(y, dtype=float)
        check_length("y", count_rows(y) or 0, "X", count_rows(X) or 0)
    if cv is None or isinstance(cv, numbers.Integral):
        # Without y the stratification is unknown, and the ratio does not depend on it.
        cv = ms.check_cv(cv, y, classifier=_classifies(search))

    if splits := _redraw(cv, X, y, encoded):
        # With copies dropped there may be fewer splits than the search ran, but never others.
        if splits.kept[-1] >= n_splits or not (splits.n_dropped_repeats or len(splits) == n_splits):
            raise ValueError(
                f"The search has {n_splits} splits, but its cv gives {len(splits)} on this data. "
                "Pass the X, y and groups that it was fitted on."
            )
        design, is_default = design_of(splits, encoded), getattr(search, "scoring", "") is None
        findings = checks.of_data(
            X,
            y,
            target,
            splits=splits,
            groups=encoded,
            is_default_accuracy=is_default and single_metric(search) == "accuracy",
            is_shuffled_by_default=False,
        )
        kept: Sequence[int] = splits.kept
        if _is_unseeded(cv):  # these splits are only like the search's own
            design, kept = replace(design, n_dropped_repeats=0), range(n_splits)
        return design, findings, splits.test_train_ratio, kept
    n_folds = n_splits // getattr(cv, "n_repeats", 1) if type(cv) in PARTITIONS else None
    n_groups, findings = _count_groups(cv, encoded, n_splits)
    design = Design(
        n_rows=count_rows(X),
        n_folds=n_folds,
        description=describe(cv) if hasattr(cv, "split") and cv is search.cv else "",
        time_ordered=isinstance(cv, ms.TimeSeriesSplit),
        n_groups=n_groups,
    )
    ratio = 1 / (n_folds - 1) if n_folds else _shuffle_ratio(cv)
    return design, findings, ratio, range(n_splits)


def _count_groups(cv: Any, groups: Encoded | None, n_splits: int) -> tuple[int | None, Findings]:
    """Return the number of groups, if they or the splits tell it, and the finding on it."""
    if groups:
        return len(groups.values), checks.of_groups(groups)
    if not isinstance(cv, ms.LeaveOneGroupOut | ms.LeavePGroupsOut):
        return None, {}
    # These make a split of every choice of so many groups, whose sizes must be taken as equal.
    n_left_out = getattr(cv, "n_groups", 1)
    n_groups = next(n for n in count(n_left_out) if math.comb(n, n_left_out) >= n_splits)
    return n_groups, shared.of_groups(n_groups, n_groups)


def _probe_scorers(search: Any, metric: str, y: Any) -> Findings:
    """Return what the search's own scorers tell of their direction, and of one-row test folds."""
    scoring = getattr(search, "scoring", None)
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    scorers = scoring if isinstance(scoring, dict) else {metric: scoring or metric}
    classification = _classifies(search)
    # Without a target that the probe can use, the scorers are tried on a made-up one.
    if y is None or not (classification or np.asarray(y).dtype.kind in "biuf"):
        y = synthetic_target(classification, getattr(search, "classes_", None))
    probe = Probe(y, classification=classification)
    findings: Findings = {"reversed_scorer": {"metrics": probe.reversed_metrics(scorers)}}
    is_single_rows = isinstance(search.cv, ms.LeaveOneOut)
    if is_single_rows and (unchecked := probe.check_single_rows({metric: scorers[metric]})):
        findings["single_row_folds"] = {"metrics": unchecked}
    return findings


def _redraw(cv: Any, X: Any, y: Any, groups: Encoded | None) -> Splits | None:
    """Run the search's splitter again, or return None if it lacks the data that it needs.

    A list of splits needs no data, since its positions tell the number of rows.
    """
    n_rows = count_rows(X)
    if isinstance(cv, list | tuple):
        sides = [np.asarray(side) for split in cv for side in split]
        n_rows = n_rows or max(len(s) if s.dtype == bool else int(s.max()) + 1 for s in sides)
    elif n_rows is None or not hasattr(cv, "split") or _lacks_input(cv, y, groups):
        return None
    by_group = {"groups": groups.decode()} if groups else {}
    return draw_splits(
        cv,
        n_repeats=None,
        n_rows=n_rows,
        X=X,
        y=y,
        classes=None,
        groups=groups,
        split_params=by_group,
        seed=0,
    )


def _is_unseeded(cv: Any) -> bool:
    """Tell whether a splitter draws other splits each time that it is run."""
    is_seeded = isinstance(getattr(cv, "random_state", 0), numbers.Integral)
    return getattr(cv, "shuffle", True) and not is_seeded


def _lacks_input(cv: Any, y: Any, groups: Encoded | None) -> bool:
    return (y is None and isinstance(cv, STRATIFIED)) or (groups is None and wants_groups(cv))


def _shuffle_ratio(cv: Any) -> float | None:
    """Return a shuffle splitter's test-to-train ratio, if its settings alone tell it."""
    if type(cv) not in SHUFFLES:
        return None
    test, train = cv.test_size, cv.train_size
    if isinstance(test, numbers.Integral) != isinstance(train, numbers.Integral):
        return None  # one is a number of rows, and the other depends on how many there are
    if test is None:
        test = DEFAULT_TEST_SIZE if train is None else 1 - train
    return float(test / (1 - test if train is None else train))
