"""The front doors that rank scores which already exist."""

from typing import Any

from numpy.typing import ArrayLike

from ._metrics import UNNAMED
from ._validation import check_flag
from .evaluation.candidates import read_candidates
from .evaluation.design import Design
from .evaluation.fold_scores import check_design
from .evaluation.record import CVRecord
from .evaluation.score_table import read_score_table
from .evaluation.search_splits import record_search
from .results.leaderboard import Leaderboard, rank
from .results.options import Rope, check_options, warn_of_slips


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

    See Also
    --------
    compare_search : The same for a search, or its saved results.
    correlated_ttest : The test of two models' scores.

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
    names, table = read_score_table(scores)
    n_folds, ratio = check_design(table.shape[1], n_folds, test_train_ratio)
    record = CVRecord(names, {UNNAMED: table}, ratio, design=Design(n_folds=n_folds))
    warn_of_slips(options, {UNNAMED: None})
    return rank(record, UNNAMED, options)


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
    greater_is_better: bool | None = None,
    confidence_level: float = 0.95,
) -> Leaderboard:
    """Tell which candidates of a finished search are really in the running. Nothing is fitted.

    Parameters
    ----------
    search : fitted search, dict or data frame
        A grid, randomised, halving or Optuna search, or its ``cv_results_``, also when read
        back from a CSV file.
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
    greater_is_better : bool, optional
        False if `metric` is a loss. By default it is read from the search's own ranks, and
        is True where they do not tell.
    confidence_level : float, default=0.95
        The confidence that the contenders hold the truly best candidate.

    Returns
    -------
    Leaderboard

    See Also
    --------
    compare_scores : The same for any table of fold scores.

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
    options = check_options(
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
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
    main, scorer = candidates.metric, getattr(search, "scoring", None)
    scorer = scorer if isinstance(scorer, str) else main
    is_in_percent = record.scores[main].max() > 1  # as a saved table may be
    warn_of_slips(options, {main: None if is_in_percent else scorer})
    return rank(
        record,
        candidates.metric,
        options,
        candidates=candidates.params,
        excluded=candidates.excluded,
        favoured=candidates.favoured,
    )
