"""`compare_search` and `refit_simplest`: the public entry points for a finished search.

`read_candidates` gives the scores, and `record_search` joins them with what is known of the splits.
They are then ranked as any other fold scores are. Several searches are first made one by `several`.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._cv.docstrings import TEXTS
from .._cv.evidence import CVEvidence, CVTests
from .._cv.leaderboard import CVLeaderboard
from .._decision.diagnostics import warn_of_unsafe
from .._decision.options import Rope, check_options
from .._docstrings import fill_docstring
from .._input.frames import count_rows
from .._input.tables import column_names
from .._input.validation import check_choice, check_int
from .._input.words import shared_loss
from .._results.rows import LeaderboardRow, RowKey
from .._results.wording import withheld_sentence
from .._text import counted
from ..exceptions import notify
from .candidates import read_candidates
from .recording import Data, race_of, record_search
from .results import SPLIT_COLUMN
from .several import join_searches, name_searches, naming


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
    """Tell which candidates of a finished search are really in the running.

    Each candidate is tested against the leader with the corrected t-test of
    :func:`correlated_ttest`, allowing for the leader having been picked as the best. The test
    needs the ratio of test rows to training rows. That comes from the search's splitter where it
    can, and otherwise from `n_folds` or `test_train_ratio`; it is never guessed.

    Of a race, the candidates that ran every split are ranked, and nothing is claimed of the others.

    Several searches share a board if they have one metric, and split alike. They must have been
    fitted on the same rows and target, which only races can show.

    Parameters
    ----------
    search : fitted search, dict, list or data frame
        A grid, randomised, racing, halving or Optuna search, or its ``cv_results_``, also when
        read back from a CSV file. Or several fitted searches, as a dict of {name: search} or a
        list, whose candidates are named such as "linear: C=1".
    X : array-like, data frame, sparse matrix or list, optional
        The features that the search was fitted on. With them its splitter is run again, which
        gives the real sizes of the splits and allows more diagnostics. A race has no need of them.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs), optional
        The target that it was fitted on, which a stratified splitter needs to be run again.
    groups : array-like of shape (n_rows,), optional
        The groups that it was fitted with, which a splitter of groups needs to be run again.
    metric : str, optional
        Of several metrics, the one to rank by; by default the one that ``refit`` goes by.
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
        results. Candidates that failed, were pruned or dropped from a race, or ran in another
        round of halving than the compared one are listed in ``excluded``. A row's ``estimator`` is
        that candidate, unfitted.

    Raises
    ------
    ValueError
        If the sizes of the splits are unknown, if `n_folds` or `test_train_ratio` contradicts the
        splitter, if `X` has other features than the search was fitted on, or if several searches
        cannot be shown to share their metric and their splits.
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
    board = rank_search(
        search,
        Data(X, y, groups, n_folds, test_train_ratio),
        metric=metric,
        greater_is_better=greater_is_better,
        baseline=baseline,
        ttest_method=check_choice("ttest_method", ttest_method, ("auto", "corrected")),
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        accept=accept,
    )
    warn_of_unsafe(board.diagnostics, known=board.options.accept)
    return board


def rank_search(
    search: Any,
    data: Data,
    *,
    metric: str | None = None,
    greater_is_better: bool | None = None,
    baseline: RowKey | None = None,
    ttest_method: str = "auto",
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    accept: Collection[str] = (),
) -> CVLeaderboard:
    """Return the board of `compare_search`, without its warning."""
    searches, each = name_searches(search), {}
    options = check_options(
        rope=rope, relative_rope=relative_rope, confidence_level=confidence_level, accept=accept
    )
    for name, one in searches.items():
        with naming(name):
            ranked_by = metric or simplest_rule(getattr(one, "refit", None)).get("metric")
            candidates = read_candidates(
                one, ranked_by, greater_is_better, is_shared=name is not None
            )
            if data.X is not None:
                _check_features(one, data.X)
            each[name] = record_search(one, candidates, data)
    recorded = each[None] if None in each else join_searches(each)
    candidates = recorded.candidates
    # What the user had a race accept need not be accepted again.
    accepted = [set(one.accept if race_of(one) else ()) for one in searches.values()]
    accept = dict.fromkeys([*options.accept, *sorted(set.intersection(*accepted))])
    tests = CVTests(ttest_method=None if ttest_method == "auto" else "corrected")
    return CVLeaderboard.from_evidence(
        # With no method, the rows get the published test and only a pair is widened.
        CVEvidence(recorded.record, tests),
        candidates.metric,
        options.updated(accept=list(accept), losses=candidates.losses),
        candidates=candidates.params,
        fit_times=candidates.fit_times,
        excluded=candidates.excluded,
        favoured=candidates.favoured,
        baseline=baseline,
        origins=recorded.origins,
    )


@fill_docstring()
def refit_simplest(
    by: str | Callable[[LeaderboardRow], Any],
    *,
    rope: float,
    n_folds: int | None = None,
    metric: str | None = None,
    accept: Collection[str] = (),
) -> Callable[[Any], int]:
    """Return a ``refit`` that takes the simplest candidate shown to be about as good as the best.

    The search calls it with its results. It ranks them with :func:`compare_search`, and takes the
    row that :meth:`Leaderboard.pick` gives. Weak evidence thus leaves you with the leader, and a
    withheld answer makes the search's ``fit`` raise. A race keeps its leader instead, and warns.

    Parameters
    ----------
    by : str or callable
        What to have the least of: a parameter's name, "fit_time", or a function of a
        :class:`LeaderboardRow`. None and infinity count as the most, and ties go to the better
        score. Of a well-known regulariser, such as ``alpha`` or ``min_samples_leaf``, the largest
        value is taken, since it is the simplest.
    rope : float
        The region of practical equivalence (ROPE): trailing the leader by up to this much, in
        the metric's units, does not matter.
    n_folds : int, optional
        The number of folds **per repeat** of the search's ``cv``: 5, not 25, for five repeats of
        five folds. A race knows it, but scikit-learn's searches do not tell their ``refit``.
        Without it they warn, and get the wide intervals of 2 folds, which favour the leader.
    metric : str, optional
        The metric to rank by, which is needed if the search scores several.
    %(accept)s

    Returns
    -------
    callable
        The ``refit`` of a race, a ``GridSearchCV`` or a ``RandomizedSearchCV``: a function from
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
    if n_folds is not None:
        check_int("n_folds", n_folds, 2)
    options = check_options(rope=rope, relative_rope=False, confidence_level=0.95, accept=accept)
    # A search maximises its scorers, which only the name of a loss puts in doubt.
    accept = options.accept if shared_loss([metric]) else (*options.accept, "looks_like_loss")
    return partial(_simplest, by=by, rope=rope, n_folds=n_folds, metric=metric, accept=accept)


def _simplest(cv_results: Any, *, by: str | Callable[[LeaderboardRow], Any], **options: Any) -> int:
    """Return the index of the chosen candidate. It is no closure, so that it can be pickled."""
    if options["n_folds"] is None:
        # All the fits are done, and an error would lose them. No folds have a larger ratio.
        options["test_train_ratio"] = 1.0
        notify(
            "This search does not tell refit_simplest its number of folds, so the pick allowed for "
            "as few as 2, and may be less simple than it could be. Give refit_simplest n_folds."
        )
    board = compare_search(cv_results, **options)
    if board.withheld:  # the user never holds this board, so cannot retest it
        raise ValueError(f"No row can be picked. {withheld_sentence(board, 'refit_simplest')}")
    return board.pick(by).index


def simplest_rule(refit: Any) -> Mapping[str, Any]:
    """Return the arguments that `refit_simplest` was given, or none for any other ``refit``."""
    return refit.keywords if isinstance(refit, partial) and refit.func is _simplest else {}


def _check_features(search: Any, X: Any) -> None:
    """Refuse an `X` that cannot be the search's data, since it was meant as something else."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    if hasattr(first, "cv_results_") or any(
        SPLIT_COLUMN.fullmatch(str(heading)) for heading in column_names(first) or ()
    ):
        raise TypeError(
            "X must be the features that the search was fitted on, but is a second search. To "
            "rank the candidates of both, pass them in one list, and then X and y. To compare the "
            "searches themselves, pass both to compare_estimators, which runs them in each fold."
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
