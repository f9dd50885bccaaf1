"""The front doors that rank scores which already exist."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._metrics import UNNAMED
from ._validation import (
    Array,
    check_flag,
    check_length,
    check_model_names,
    check_same_order,
    check_scores,
)
from .evaluation.candidates import read_candidates
from .evaluation.design import Design
from .evaluation.fold_scores import check_design
from .evaluation.hazards import has_frozen_step
from .evaluation.record import CVRecord
from .evaluation.search_splits import probe_search, survey_search
from .results.leaderboard import Leaderboard, rank
from .results.options import Rope, check_options


def compare_scores(
    scores: Any,
    *,
    n_folds: int | None = None,
    test_train_ratio: float | None = None,
    rope: float = 0.0,
    relative_rope: bool = False,
    greater_is_better: bool = True,
    confidence_level: float = 0.95,
) -> Leaderboard:
    """Rank models by their scores on the same cross-validation splits.

    Parameters
    ----------
    scores : dict of {name: array-like}, or data frame
        One entry or column for each model, with a score for each split.
    n_folds : int, optional
        The folds **per repeat**: 5, not 25, for five repeats of five folds.
    test_train_ratio : float, optional
        Test rows over training rows, for splits that are not folds. Give exactly one of
        `n_folds` and `test_train_ratio`.
    rope : float, default=0.0
        Trailing the leader by up to this much does not matter.
    relative_rope : bool, default=False
        Read `rope` as a fraction of the leader's absolute mean score.
    greater_is_better : bool, default=True
        False for a loss.
    confidence_level : float, default=0.95
        The confidence that the contenders hold the truly best model.

    Returns
    -------
    Leaderboard

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> scores = {"a": [0.91, 0.94, 0.92], "b": [0.92, 0.92, 0.91], "c": [0.6, 0.62, 0.59]}
    >>> [row.name for row in compare_scores(scores, n_folds=3).contenders]
    ['a', 'b']
    """
    options = check_options(
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        losses=() if check_flag("greater_is_better", greater_is_better) else (UNNAMED,),
    )
    if not isinstance(scores, Mapping) and not hasattr(scores, "columns"):
        raise TypeError(
            "scores must be a dict or a data frame, with one entry or column for each model; "
            f"got {type(scores).__name__}."
        )
    keys = list(getattr(scores, "columns", scores))
    names = check_model_names("scores", keys)
    given = {f"scores[{key!r}]": scores[key] for key in keys}
    columns = {label: check_scores(label, values) for label, values in given.items()}
    first = next(iter(columns))
    for label, values in columns.items():
        check_length(label, len(values), first, len(columns[first]))
        check_same_order(**{first: given[first], label: given[label]})
        if hasattr(scores, "columns") and _numbers_the_splits(label, values):
            raise ValueError(
                f"{label} seems to number the splits, and would be ranked as a model. Drop it "
                "(read_csv takes index_col=0), or pass a dict if it does hold scores."
            )
    n_folds, ratio = check_design(len(columns[first]), n_folds, test_train_ratio)
    table = np.array(list(columns.values()))
    record = CVRecord(names, {UNNAMED: table}, ratio, design=Design(n_folds=n_folds))
    return rank(record, UNNAMED, options)


def _numbers_the_splits(label: str, values: Array) -> bool:
    is_named_so = re.search("unnamed|index|fold|split|run|repeat|seed", label, re.IGNORECASE)
    counts_up = len(values) > 3 and (np.diff(values) == 1).all()
    return bool((is_named_so or counts_up) and (values % 1 == 0).all())


def compare_search(
    search: Any,
    X: Any = None,
    y: Any = None,
    *,
    groups: ArrayLike | None = None,
    metric: str | None = None,
    n_folds: int | None = None,
    test_train_ratio: float | None = None,
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
) -> Leaderboard:
    """Tell which candidates of a finished search are really in the running. Nothing is fitted.

    Parameters
    ----------
    search : fitted search, dict or data frame
        A grid, randomised or halving search, or its ``cv_results_``, also when read back
        from a CSV file.
    X, y, groups : optional
        What the search was fitted on. They give the real sizes of the splits, which some
        splitters need, and allow more diagnostics.
    metric : str, optional
        Of several metrics, the one to rank by; by default the one that ``refit`` names.
    n_folds : int, optional
        The folds **per repeat**, where the search's splitter cannot tell.
    test_train_ratio : float, optional
        Or else test rows over training rows. Either must agree with the splitter.
    rope : float, default=0.0
        Trailing the leader by up to this much does not matter.
    relative_rope : bool, default=False
        Read `rope` as a fraction of the leader's absolute mean score.
    confidence_level : float, default=0.95
        The confidence that the contenders hold the truly best candidate.

    Returns
    -------
    Leaderboard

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
    options = check_options(
        rope=rope, relative_rope=relative_rope, confidence_level=confidence_level
    )
    candidates = read_candidates(search, metric)
    n_splits = candidates.scores[candidates.metric].shape[1]
    design, ratio, kept = survey_search(search, X, y, groups, candidates.metric, n_splits)
    if n_folds is not None or test_train_ratio is not None:
        n_folds, given = check_design(n_splits, n_folds, test_train_ratio)
        if ratio is not None and abs(given / ratio - 1) > 0.05:
            argument = f"n_folds={n_folds}" if n_folds else f"test_train_ratio={given:.4g}"
            raise ValueError(
                f"{argument} contradicts the search's splits, whose test-to-train ratio is "
                f"{ratio:.4g}. Leave it out; n_folds counts the folds per repeat."
            )
        design, ratio = replace(design, n_folds=n_folds), given
    elif ratio is None:
        can_redraw = hasattr(getattr(search, "cv", None), "split")
        raise ValueError(
            "The sizes of the search's splits are unknown. Pass "
            + "the X, y and groups that it was fitted on, or " * can_redraw
            + "n_folds (the folds per repeat), or test_train_ratio (test rows over training rows)."
        )
    if hasattr(search, "cv"):
        design = probe_search(search, design, candidates.metric, y)
    frozen = has_frozen_step([getattr(search, "estimator", None), candidates.params])
    record = CVRecord(
        candidates.names,
        {key: scores.take(kept, axis=1) for key, scores in candidates.scores.items()},
        ratio,
        design=replace(design, halving=candidates.halving, frozen_search_step=frozen),
    )
    return rank(
        record,
        candidates.metric,
        options,
        candidates=candidates.params,
        excluded=candidates.excluded,
        favoured=candidates.favoured,
    )
