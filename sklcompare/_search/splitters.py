"""How a finished search split its data.

The corrected t-test needs the ratio of test rows to training rows, which scikit-learn's searches do
not keep. `read_splitter` recovers that, and what else it can, from the search's splitter. A race
needs none of it, since it keeps its `Splitting`.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.base import is_classifier

from .._cv import checks
from .._cv.record import Design, design_of
from .._cv.setup import wants_groups
from .._cv.splits import Splits, describe, draw_splits, is_number_of_folds
from .._cv.target import read_target
from .._decision import checks as shared
from .._decision.catalogue import Findings
from .._input.frames import check_same_order, count_rows
from .._input.labels import Encoded, encode_groups
from .._input.validation import check_length
from .candidates import single_metric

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
# The splitters that know nothing of groups or of time, so that shuffled folds can stand in.
PLAIN = (
    *(ms.KFold, ms.StratifiedKFold, ms.RepeatedKFold, ms.RepeatedStratifiedKFold),
    *(ms.LeaveOneOut, ms.LeavePOut, *SHUFFLES),
)


class Splitting(NamedTuple):
    """What is known of a search's splits."""

    design: Design
    findings: Findings  # on the data
    ratio: float | None  # of test rows to training rows
    kept: Sequence[int]  # the positions of the splits that are no copies of earlier ones
    splits: Splits | None = None  # if they were drawn again


def is_plain(cv: Any) -> bool:
    """Tell whether shuffled folds would ask what this `cv` asks, given any groups."""
    return is_number_of_folds(cv) or type(cv) in PLAIN


def classifies(search: Any) -> bool:
    # Not every search passes on the tags of its estimator.
    estimator = getattr(search, "estimator", None)
    return hasattr(estimator, "__sklearn_tags__") and bool(is_classifier(estimator))


def read_splitter(search: Any, *, X: Any, y: Any, groups: Any, n_splits: int) -> Splitting:
    """Return what a search's splitter tells of its `n_splits` splits.

    The splitter is run again where it can be. Otherwise only its type and settings are read, and
    saved results have none.
    """
    encoded = None if groups is None else encode_groups(groups, count_rows(X) or len(groups))
    if not hasattr(search, "cv"):
        n_groups, findings = _count_groups(None, encoded, n_splits)
        return Splitting(Design(n_groups=n_groups), findings, None, range(n_splits))
    cv, target = search.cv, None
    if X is not None and y is not None:
        check_same_order(X=X, y=y, groups=groups)
        # Any other y, such as the true labels of a clustering, matters only to the splitter.
        if classifies(search) and not sparse.issparse(y):
            y, target = read_target(y, classification=True)
        elif np.ndim(y) == 1 and np.asarray(y).dtype.kind in "iuf":
            target = np.asarray(y, dtype=float)
        check_length("y", count_rows(y) or 0, "X", count_rows(X) or 0)
    if cv is None or isinstance(cv, numbers.Integral):
        # Without y the stratification is unknown, and the ratio does not depend on it.
        cv = ms.check_cv(cv, y, classifier=classifies(search))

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
        if is_unseeded(cv):  # these splits are only like the search's own
            design, kept = replace(design, n_dropped_repeats=0), range(n_splits)
        return Splitting(design, findings, splits.test_train_ratio, kept, splits)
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
    return Splitting(design, findings, ratio, range(n_splits))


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


def is_unseeded(cv: Any) -> bool:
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
