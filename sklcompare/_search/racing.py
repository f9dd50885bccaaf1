"""Drop-ins for scikit-learn's grid and random searches, which race their candidates.

Their `fit` checks the inputs, draws the splits, and lets `run_race` choose the fits, which
`_cv.fitting` runs. It then sets the attributes that scikit-learn's searches have. A search has no
verdict to withhold, so it refuses outright a reversed scorer and splits that would leak. See
"Racing" in docs/searches.md.
"""

from __future__ import annotations

import math
import numbers
import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse
from scipy.stats import rankdata
from sklearn import get_config
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.utils import get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import has_fit_parameter

from .._cv.checks import of_order
from .._cv.fitting.cache import open_cache
from .._cv.fitting.fit import Failure, Fit, Task, Workload, own_copy
from .._cv.fitting.routing import route
from .._cv.fitting.runner import Runner
from .._cv.splits import Pairs, derive_seeds, draw_splits, is_number_of_folds
from .._decision.catalogue import CATALOGUE
from .._docstrings import fill_docstring
from .._input.estimators import default_names, forget_fit, seeded_clone
from .._input.frames import check_same_order, count_rows
from .._input.labels import Encoded, encode_groups, encode_labels
from .._input.scorers import UNNAMED, check_metrics
from .._input.validation import as_array, as_floats, as_vector, check_real, draw_seed
from .._metrics.probes import Probe
from .._text import counted, listed, printable
from .._typing import Array, Seed
from ..exceptions import notify
from .candidates import single_metric
from .docstrings import TEXTS
from .race import Race, run_race
from .results import candidate_names

Fits: TypeAlias = dict[tuple[int, int], Fit | Failure]  # by candidate and split


class _Racing(BaseEstimator):  # type: ignore[misc]
    """The `fit` of both racing searches.

    It stands before scikit-learn's search among their bases, so that the tags, `score` and the
    methods that are delegated to the winner stay scikit-learn's.
    """

    @abstractmethod
    def _candidates(self) -> list[dict[str, Any]]:
        """Return the parameters of each candidate."""

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Race the candidates and, unless `refit` is False, fit the winner on all the data.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            The features, in any form that the estimator takes. A precomputed kernel must be
            square.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs), optional
            The target, unless the estimator needs none.
        **params : dict
            ``groups``, which stay whole in a number of folds or else go to the splitter, and
            parameters of the estimator's ``fit``. ``sample_weight`` also weights the scorers that
            take it. With metadata routing on, each goes to whatever requests it.

        Returns
        -------
        RacingGridSearchCV or RacingRandomSearchCV
            This search, fitted.

        Raises
        ------
        ValueError
            If every candidate fails, if the scorer rates perfect predictions worst, or if the
            data hold dates or ids that the splits would leak.

        Warns
        -----
        FitFailedWarning
            If some candidates failed, and so left the race.
        """
        forget_fit(self)
        self._validate_params()
        if callable(self.refit):
            raise TypeError(
                "A race cannot take a function as refit, since it stops scoring all but the "
                "likely winners. Use GridSearchCV or RandomizedSearchCV for that."
            )
        if not 0 <= check_real("tolerance", self.tolerance) < math.inf:
            raise ValueError(f"tolerance must be zero or more, and finite; got {self.tolerance}.")
        candidates, seed = self._candidates(), draw_seed(self.random_state)
        if not candidates:
            raise ValueError("There are no candidates to race.")
        if "times" in params and not has_fit_parameter(self.estimator, "times"):
            raise TypeError("A race takes no times. Sort the rows, and pass cv=TimeSeriesSplit().")
        check_same_order(X=X, y=y, **params)
        groups = params.pop("groups", None)
        work = _workload(self, X, y, groups, params)
        # Try each distinct set of names once, so that a misspelt one fails before any fit.
        for candidate in {tuple(candidate): candidate for candidate in candidates}.values():
            clone(self.estimator).set_params(**clone(candidate, safe=False))
        _refuse_if_reversed(self, work)
        splits = _splits(self, work, groups, derive_seeds(seed, 1)[0])
        names = candidate_names(dict(enumerate(candidates)))
        seeds = derive_seeds(seed, len(splits) + 1)[1:]
        fits: Fits = {}

        def evaluate(rows: Array, columns: Array, n_to_come: int) -> Array:
            """Fit each candidate in `rows` on its split in `columns`, and return the scores."""
            pairs = list(zip(rows.tolist(), columns.tolist(), strict=True))
            tasks = [
                Task(
                    model=0,
                    settings=candidates[row],
                    label=names[row],
                    split=split,
                    train=splits[split][0],
                    test=splits[split][1],
                    seed=seeds[split],
                )
                for row, split in pairs
            ]
            runner.expect(n_to_come)
            batch = runner.run(tasks) if self.error_score == "raise" else runner.attempt(tasks)
            fits.update(zip(pairs, batch, strict=True))
            return np.array(
                [
                    f.scores[_raced_metric(self, f.scores)] if isinstance(f, Fit) else np.nan
                    for f in batch
                ]
            )

        with Runner(
            work,
            cache=open_cache(self.memory, work, self.random_state),
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            n_fits=0,
            pre_dispatch=self.pre_dispatch,
        ) as runner:
            scores, n_run, means = run_race(evaluate, len(candidates), len(splits), self.tolerance)
        _report_trouble(fits, names, has_winner=not np.isnan(means).all())

        metrics = list(next(fit for fit in fits.values() if isinstance(fit, Fit)).scores)
        metric = _raced_metric(self, metrics)
        self.multimetric_ = _has_several(self.scoring) or metrics != [UNNAMED]
        self.scorer_ = work.scorers if _has_several(self.scoring) else work.scorers[UNNAMED]
        self.n_splits_ = len(splits)
        self.cv_results_ = _results(self, candidates, fits, metrics, n_run, means)
        # Only a candidate that ran every split can win, even if a dropped one ties with it.
        self.best_index_ = int(np.nanargmax(np.where(n_run == len(splits), means, np.nan)))
        self.best_score_, self.best_params_ = means[self.best_index_], candidates[self.best_index_]
        metric = metric if self.multimetric_ else single_metric(self)
        self.race_ = Race(tuple(names.values()), metric, scores, n_run, self.best_index_)
        if self.verbose:
            print(self.race_)
        if self.refit:
            best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
            best, start = seeded_clone(best, seeds[0]), time.perf_counter()
            best.fit(
                *((work.X,) if y is None else (work.X, work.y)), **own_copy(work.routes.fit[0])
            )
            self.best_estimator_, self.refit_time_ = best, time.perf_counter() - start
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how metadata is routed to the estimator, the scorers and the splitter.

        It is the routing of scikit-learn's search, except that a number of folds also requests
        ``groups``, so that they reach a race that is nested in another estimator.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRouter
            The routing, for scikit-learn's meta-estimators to follow.
        """
        router = super().get_metadata_routing()
        if is_number_of_folds(self.cv):
            mapping = MethodMapping().add(caller="fit", callee="split")
            # GroupKFold is never run. It only stands for a splitter that requests the groups.
            router.add(splitter=ms.GroupKFold(), method_mapping=mapping)
        return router


def _has_several(scoring: Any) -> bool:
    """Tell whether `scoring` is a collection of named metrics, even if it holds only one."""
    return isinstance(scoring, list | tuple | Mapping)


def _raced_metric(search: _Racing, metrics: Any) -> str:
    """Return the metric that decides the race."""
    if len(metrics) == 1 and not (_has_several(search.scoring) and search.refit):
        return str(next(iter(metrics)))
    if search.refit not in metrics:
        raise ValueError(
            f"With several metrics, refit must name the one to race on, of "
            f"{listed(list(map(repr, metrics)), 20)}; got {search.refit!r}."
        )
    return str(search.refit)


def _workload(search: _Racing, X: Any, y: Any, groups: Any, params: Mapping[str, Any]) -> Workload:
    """Check the data and the scorers, route the parameters, and return what all the fits share."""
    estimator, scoring = clone(search.estimator), search.scoring
    metrics = {UNNAMED: None} if scoring is None else check_metrics(scoring, classification=False)
    if not _has_several(scoring):
        metrics = {UNNAMED: scoring}
    scorers = {metric: check_scoring(estimator, scorer) for metric, scorer in metrics.items()}
    side_metrics = scorers.keys() - {_raced_metric(search, scorers)}
    X, y, _ = indexable(X, y, groups)
    if get_tags(estimator).input_tags.pairwise and np.shape(X) != (count_rows(X),) * 2:
        raise ValueError("The estimator takes a precomputed kernel, so X must be a square array.")
    params = {
        name: indexable(value)[0] if sparse.issparse(value) or _is_bare_array(value) else value
        for name, value in params.items()
    }
    routes = route([estimator], scorers, scoring is None, search.cv, groups, params, [{}])
    # Without routing, GridSearchCV gives the groups to its splitter, and the weights to its scorers
    # too, which `route` does not.
    if not get_config()["enable_metadata_routing"]:
        routes.split["groups"] = groups
    return Workload(
        X=X,
        y=y,
        names=tuple(default_names([estimator])),
        estimators=(estimator,),
        scorers=scorers,
        routes=routes,
        classification=is_classifier(estimator),
        scores_training_rows=search.return_train_score,
        optional_metrics=frozenset(() if search.error_score == "raise" else side_metrics),
    )


def _refuse_if_reversed(search: _Racing, work: Workload) -> None:
    """Refuse a callable scorer that rates perfect predictions worst: the worst model would win."""
    metric = _raced_metric(search, work.scorers)
    given = search.scoring[metric] if isinstance(search.scoring, Mapping) else search.scoring
    if not callable(given) or not _has_plain_target(search, work):
        return
    probe = Probe(work.y, classification=work.classification, X=work.X, params=work.routes.score)
    reversed_metrics = probe.reversed_metrics({metric: given})
    # One function may return several metrics, of which refit then names the one to race on.
    if search.refit in reversed_metrics or (reversed_metrics and search.refit in (True, False)):
        raise ValueError(CATALOGUE["reversed_scorer"].race_refusal)


def _has_plain_target(search: _Racing, work: Workload) -> bool:
    """Tell whether the candidates predict labels or numbers, on which our checks can run."""
    if work.y is None or getattr(getattr(work.y, "dtype", None), "names", None):
        return False
    return bool(work.classification or is_regressor(search))


def _is_bare_array(value: Any) -> bool:
    """Tell whether a value converts to an array but cannot be indexed, and so not cut by rows."""
    return hasattr(value, "__array__") and not hasattr(value, "__getitem__")


def _splits(search: _Racing, work: Workload, groups: Any, seed: int) -> Pairs:
    """Return the (train, test) rows of each split, in a form that a `Task` takes."""
    n_rows = count_rows(work.X) or 0
    labels, has_y = None, work.y is not None
    if has_y and work.classification and type_of_target(work.y, "y") in ("binary", "multiclass"):
        labels = encode_labels("y", as_vector("y", work.y))
    encoded = None if groups is None else encode_groups(groups, n_rows)
    # n_repeats beside a splitter comes this way too, for `draw_splits` to refuse.
    if is_number_of_folds(search.cv) or search.n_repeats is not None:
        splits = draw_splits(
            search.cv,
            n_repeats=search.n_repeats,
            n_rows=n_rows,
            X=work.X,
            y=work.y,
            classes=labels.codes if labels else None,
            groups=encoded,
            split_params={},
            seed=seed,
        )
        pairs: Pairs = splits
        packed: Pairs = splits.packed
    else:
        # As they are given: unlike a test, a search can use one split, or the same one twice.
        splitter, rows = seeded_clone(ms.check_cv(search.cv), seed), np.arange(n_rows)
        given = splitter.split(work.X, work.y, **work.routes.split)
        pairs = packed = [
            (rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in given
        ]
        if not pairs:
            raise ValueError("cv gives no splits. A generator works only once.")
    _refuse_leaks(search, work, labels, pairs, encoded)
    return packed


def _refuse_leaks(
    search: _Racing, work: Workload, labels: Encoded | None, splits: Pairs, groups: Encoded | None
) -> None:
    """Refuse splits that ignore dates or ids in the data, and so would reward memorising."""
    target: Encoded | Array | None = labels
    if is_regressor(search) and _has_plain_target(search, work):
        target = as_floats("y", as_array("y", work.y))
    is_drawn = is_number_of_folds(search.cv)
    findings = of_order(work.X, work.y, target, splits, groups, is_shuffled=is_drawn)
    for code, values in findings.items():
        if is_drawn or code == "time_ordered":  # any other splitter was the user's own choice
            raise ValueError(CATALOGUE[code].race_refusal.format(**values))


def _report_trouble(fits: Fits, names: Mapping[int, str], *, has_winner: bool) -> None:
    """Sum up the fits that failed or warned, in one warning each. Raise if no candidate is left."""
    errors = {row: fit.error for (row, _), fit in fits.items() if isinstance(fit, Failure)}
    first_with = {error: names[row] for row, error in reversed(errors.items())}
    causes = "".join(
        f"\n{counted(count, 'candidate')}, such as {printable(first_with[error])}: {error}"
        for error, count in Counter(errors.values()).most_common(3)
    )
    advice = f"Pass error_score='raise' to see a traceback.{causes}"
    if not has_winner:
        raise ValueError(f"Every candidate failed. {advice}")
    if errors:
        share = f"{len(errors):,} of {len(names):,} candidates"
        notify(f"{share} failed, and left the race. {advice}", FitFailedWarning)
    warned = [(row, f.warning) for (row, _), f in fits.items() if isinstance(f, Fit) and f.warning]
    if warned:
        (row, text), share = warned[0], f"{len(warned):,} of {len(fits):,} fits"
        notify(f"{share} warned, the first for {printable(names[row])}. {text}")


def _results(
    search: _Racing,
    candidates: list[dict[str, Any]],
    fits: Fits,
    metrics: list[str],
    n_run: Array,
    raced_means: Array,
) -> dict[str, Any]:
    """Return `cv_results_`, with scikit-learn's columns in scikit-learn's order."""
    done = {pair: fit for pair, fit in fits.items() if isinstance(fit, Fit)}
    was_run = np.arange(search.n_splits_) < n_run[:, np.newaxis]
    results: dict[str, Any] = {}

    def add(heading: str, values: list[float], *, is_score: bool) -> None:
        """Add the mean and deviation of a value of each fit and, for a score, each split's."""
        # Shaped (n_candidates, n_splits), and masked where no fit succeeded.
        table = np.ma.MaskedArray(np.zeros(was_run.shape), mask=True)
        table[tuple(np.transpose(list(done)))] = values
        if is_score:
            error_score = np.nan if search.error_score == "raise" else search.error_score
            cells = np.where(was_run, table.filled(error_score), np.nan)
            results.update({f"split{n}_{heading}": cell for n, cell in enumerate(cells.T)})
            # A failed candidate gets no mean, whatever error_score is.
            table[np.isnan(raced_means)] = np.ma.masked
        results[f"mean_{heading}"] = table.mean(axis=1).filled(np.nan)
        results[f"std_{heading}"] = table.std(axis=1).filled(np.nan)

    add("fit_time", [fit.seconds for fit in done.values()], is_score=False)
    add("score_time", [fit.score_seconds for fit in done.values()], is_score=False)
    for name in dict.fromkeys(name for candidate in candidates for name in candidate):
        results[f"param_{name}"] = _parameter_column(candidates, name)
    results["params"] = candidates
    for metric in metrics:
        add(f"test_{metric}", [fit.scores[metric] for fit in done.values()], is_score=True)
        if metric == _raced_metric(search, metrics):
            results[f"mean_test_{metric}"] = raced_means
        losses = np.nan_to_num(-results[f"mean_test_{metric}"], nan=np.inf)
        results[f"rank_test_{metric}"] = rankdata(losses, method="min").astype(np.int32)
        if search.return_train_score:
            add(f"train_{metric}", [f.train_scores[metric] for f in done.values()], is_score=True)
    return results | {"n_splits_run": n_run}


def _parameter_column(candidates: list[dict[str, Any]], name: str) -> Array:
    """Return a ``param_`` column of `cv_results_`, masked where a candidate lacks the parameter."""
    values = {row: candidate[name] for row, candidate in enumerate(candidates) if name in candidate}
    is_numeric = all(isinstance(value, numbers.Real) for value in values.values())
    dtype = np.array(list(values.values())).dtype if is_numeric else object
    column = np.ma.MaskedArray(np.zeros(len(candidates), dtype), mask=True)
    for row, value in values.items():
        column[row] = value
    return column


@fill_docstring(**TEXTS)
class RacingGridSearchCV(_Racing, ms.GridSearchCV):  # type: ignore[misc]
    """A grid search that stops fitting the candidates that will not win.

    From the second split on, a candidate is dropped once it is unlikely to have the best mean
    over all the splits. The survivors run every split, and the best of them wins. Once fitted,
    it predicts and scores with the winner, as ``GridSearchCV`` does.

    A candidate that collapses on a rare split can win a race, so prefer a full search where a few
    wild rows can dominate a score.

    Parameters
    ----------
    %(estimator)s
    param_grid : dict of {str: list}, or list of such dicts
        The values to try for each parameter. Every combination within a dict is a candidate.
    %(racing_parameters)s
    random_state : int, RandomState or Generator, optional
        Seeds the splits, and every ``random_state`` that is None inside the estimator.

    Attributes
    ----------
    %(racing_attributes)s

    See Also
    --------
    RacingRandomSearchCV : The same for candidates that are drawn at random.
    compare_search : Tells who else is good enough, from a full search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from sklcompare import RacingGridSearchCV
    >>> search = RacingGridSearchCV(SVC(), {"gamma": [0.0001, 0.1, 100]}, random_state=0)
    >>> search.fit(*load_iris(return_X_y=True)).best_params_
    {'gamma': 0.1}
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str = True,
        cv: Any = None,
        n_repeats: int | None = None,
        tolerance: float = 0.0,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        memory: Any = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator, self.param_grid = estimator, param_grid
        self.scoring, self.refit, self.tolerance = scoring, refit, tolerance
        self.cv, self.n_repeats, self.random_state = cv, n_repeats, random_state
        self.n_jobs, self.pre_dispatch, self.memory = n_jobs, pre_dispatch, memory
        self.verbose, self.error_score = verbose, error_score
        self.return_train_score = return_train_score

    def _candidates(self) -> list[dict[str, Any]]:
        return list(ms.ParameterGrid(self.param_grid))


@fill_docstring(**TEXTS)
class RacingRandomSearchCV(_Racing, ms.RandomizedSearchCV):  # type: ignore[misc]
    """A random search that stops fitting the candidates that will not win.

    All the candidates are drawn first. From the second split on, one is dropped once it is
    unlikely to have the best mean over all the splits. The survivors run every split, and the
    best of them wins. Once fitted, it predicts and scores with the winner, as
    ``RandomizedSearchCV`` does.

    A candidate that collapses on a rare split can win a race, so prefer a full search where a few
    wild rows can dominate a score.

    Parameters
    ----------
    %(estimator)s
    param_distributions : dict, or list of dicts
        For each parameter, a list of values to draw from, or a distribution with an ``rvs``
        method, such as those of ``scipy.stats``. Of several dicts, one is drawn for each
        candidate.
    n_iter : int, default=10
        The number of candidates to draw.
    %(racing_parameters)s
    random_state : int or RandomState, optional
        Seeds the candidates, the splits, and every ``random_state`` that is None inside the
        estimator. ``RandomizedSearchCV`` draws the same candidates from the same value.

    Attributes
    ----------
    %(racing_attributes)s

    See Also
    --------
    RacingGridSearchCV : The same for a grid.
    compare_search : Tells who else is good enough, from a full search.

    Examples
    --------
    >>> from scipy.stats import loguniform
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from sklcompare import RacingRandomSearchCV
    >>> search = RacingRandomSearchCV(SVC(), {"gamma": loguniform(1e-4, 100)}, random_state=0)
    >>> print(search.fit(*load_iris(return_X_y=True)).race_)
    Winner: gamma=...
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        param_distributions: Any,
        *,
        n_iter: int = 10,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str = True,
        cv: Any = None,
        n_repeats: int | None = None,
        tolerance: float = 0.0,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        memory: Any = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator, self.param_distributions = estimator, param_distributions
        self.scoring, self.refit, self.tolerance = scoring, refit, tolerance
        self.cv, self.n_repeats, self.random_state = cv, n_repeats, random_state
        self.n_jobs, self.pre_dispatch, self.memory = n_jobs, pre_dispatch, memory
        self.verbose, self.error_score, self.n_iter = verbose, error_score, n_iter
        self.return_train_score = return_train_score

    def _candidates(self) -> list[dict[str, Any]]:
        options = {"n_iter": self.n_iter, "random_state": self.random_state}
        return list(ms.ParameterSampler(self.param_distributions, **options))
