"""Drop-ins for scikit-learn's grid and random searches, which race their candidates.

Their `fit` checks the inputs, draws the splits, and lets `run_race` choose the fits, which
`_cv.fitting` runs. It then sets the attributes that scikit-learn's searches have. A search has no
verdict to withhold, so `race_checks` refuses or warns of what is unsafe. See "Racing" in
docs/searches.md.
"""

from __future__ import annotations

import math
import numbers
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.stats import rankdata
from sklearn import get_config
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from .._cv.backtests import draw_backtest, read_times, refuse_times_with_groups
from .._cv.checks import of_data
from .._cv.fitting.cache import open_cache
from .._cv.fitting.fit import Failure, Fit, Task, Workload, own_copy
from .._cv.fitting.routing import route
from .._cv.fitting.runner import Runner
from .._cv.fitting.seeding import fit_seeded
from .._cv.setup import has_frozen_step
from .._cv.splits import Splits, derive_seeds, describe, draw_splits, is_number_of_folds
from .._decision.catalogue import Findings
from .._docstrings import fill_docstring
from .._input.estimators import default_names, forget_fit, seeded_clone
from .._input.frames import check_same_order, count_rows
from .._input.isolation import copy_of
from .._input.labels import Encoded, encode_groups, encode_labels
from .._input.scorers import UNNAMED, as_scorer, check_metrics, make_scorers
from .._input.validation import as_array, as_floats, as_vector, check_choice, check_real, draw_seed
from .._metrics.own_score import Score
from .._metrics.probes import Probe
from .._text import counted, listed, printable
from .._typing import Array, Seed
from ..exceptions import notify
from .candidates import single_metric
from .compare import simplest_rule
from .course import Course, course_of
from .docstrings import TEXTS
from .picking import check_rule, default_tolerance, expected_score, pick_simplest
from .race import Race, is_backtest, run_race
from .race_checks import refuse_or_warn
from .results import candidate_names, values_by_id

Fits: TypeAlias = dict[tuple[int, int], Fit | Failure]  # by candidate and split

# scikit-learn's own check of scoring refuses the clinical names. `check_metrics` checks every name.
ANY_SCORING = {"scoring": [str, callable, list, tuple, dict, None]}
VERBOSE = {"verbose": ["verbose", None]}  # None shows a bar only to someone who is watching


class _Racing(BaseEstimator):  # type: ignore[misc]
    """The `fit` of both racing searches.

    It stands before scikit-learn's search among their bases, so that the tags and the
    methods that are delegated to the winner stay scikit-learn's.
    """

    # With metadata routing on, a race that is nested in another estimator asks for the times.
    __metadata_request__fit: ClassVar = {"times": True}

    @abstractmethod
    def _candidates(self) -> list[dict[str, Any]]:
        """Return the parameters of each candidate."""

    def fit(self, X: Any, y: Any = None, *, times: ArrayLike | None = None, **params: Any) -> Self:
        """Race the candidates and, unless `refit` is False, fit the winner on all the data.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            The features, in any form that the estimator takes. A precomputed kernel must be
            square.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs), optional
            The target, unless the estimator needs none.
        times : array-like of shape (n_rows,), optional
            Each row's date or number in time, in any order, for a backtest. `cv` then splits the
            distinct sorted times instead of the rows, and must train on the past only. It cannot
            be combined with ``groups`` or `n_repeats`. An estimator whose ``fit`` takes ``times``
            gets them too.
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
            If every candidate fails. Also, unless `accept` has the code, if the scorer rates
            perfect predictions worst, or if the splits would leak dates, ids or copied rows.

        Warns
        -----
        ComparisonWarning
            Of any other unsafe diagnostic whose code is not in `accept`.
        FitFailedWarning
            If some candidates failed, and so left the race.
        """
        forget_fit(self)
        self._validate_params()
        rule = _check_refit_and_tolerance(self)
        # As in scikit-learn's searches, None stands for NumPy's global generator.
        source = check_random_state(None) if self.random_state is None else self.random_state
        candidates, seed = self._candidates(), draw_seed(source)
        if not candidates:
            raise ValueError("There are no candidates to race.")
        check_same_order(X=X, y=y, times=times, **params)
        groups = params.pop("groups", None)
        work = _workload(self, X, y, groups, times, params)
        # Try each distinct set of names once, so that a misspelt one fails before any fit.
        for candidate in {tuple(candidate): candidate for candidate in candidates}.values():
            clone(self.estimator).set_params(**clone(candidate, safe=False))
        splits, findings, course = _splits(self, work, groups, times, derive_seeds(seed, 1)[0])
        names = candidate_names(dict(enumerate(candidates)))
        is_shuffled, in_full = is_number_of_folds(self.cv) and times is None, is_backtest(splits)
        metric = _raced_metric(self, work.scorers)
        findings |= _of_candidates(self, work, metric, candidates)
        refuse_or_warn(findings, names, metric, accept=self.accept, is_shuffled=is_shuffled)
        cost = check_rule(rule, candidates, course, len(splits)) if rule else None
        tolerance = self.tolerance
        if tolerance is None:
            tolerance = default_tolerance(rule, _raced_name(self, metric), course)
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
                    train=splits.packed[split][0],
                    test=splits.packed[split][1],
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
            scores, n_run, means = run_race(
                evaluate, len(candidates), len(splits), tolerance, in_full=in_full
            )
        _report_trouble(fits, names, has_winner=not np.isnan(means).all())

        metrics = list(next(fit for fit in fits.values() if isinstance(fit, Fit)).scores)
        metric = _raced_metric(self, metrics)
        self.multimetric_ = _has_several(self.scoring) or metrics != [UNNAMED]
        self.scorer_ = work.scorers if _has_several(self.scoring) else work.scorers[UNNAMED]
        self.n_splits_ = len(splits)
        self.cv_results_ = _results(self, candidates, fits, metrics, n_run, means)
        # Only a candidate that ran every split can win, even if a dropped one ties with it.
        winner = int(np.nanargmax(np.where(n_run == len(splits), means, np.nan)))
        metric = _raced_name(self, metric)
        self.race_ = Race(
            tuple(names.values()),
            metric,
            scores,
            n_run,
            winner,
            is_shuffled,
            in_full,
            course=course,
        )
        if cost is not None:
            self.race_ = replace(self.race_, picked=pick_simplest(self, cost))
        self.best_index_ = winner if self.race_.picked is None else self.race_.picked
        self.best_score_, self.best_params_ = means[self.best_index_], candidates[self.best_index_]
        if self.verbose:
            print(self.race_)
        if self.refit:
            data = (work.X,) if y is None else (work.X, work.y)
            best, self.refit_time_ = fit_seeded(
                lambda: clone(self.estimator).set_params(**clone(self.best_params_, safe=False)),
                seeds[0],
                lambda: (copy_of(data), own_copy(work.routes.fit[0])),
            )
            self.best_estimator_ = best
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_
        return self

    @property
    def expected_score_(self) -> Score | None:
        """What to expect of the candidate of `best_params_` on new rows, as a :class:`Score`.

        Unlike `best_score_`, it allows for that candidate having been picked for its score. It is
        None for splits that are not folds, such as a backtest's, and where
        :func:`compare_search` withholds its answer.
        """
        check_is_fitted(self, "race_")
        return expected_score(self)

    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """Return the score of `best_estimator_` on the raced metric.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            The features.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs), optional
            The target, unless the estimator needs none.
        **params : dict
            Parameters of the scorer, which need metadata routing.

        Returns
        -------
        float
            The score, of which higher is better.
        """
        # scikit-learn looks the metric up by refit, which a function cannot stand for.
        named = copy(self)
        named.refit = _refit_name(self)
        score: float = super(_Racing, named).score(X, y, **params)
        return score

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how metadata is routed to the estimator, the scorers and the splitter.

        It is the routing of scikit-learn's search, except that a race also requests ``times`` and,
        with a number of folds, ``groups``, so that they reach one that is nested in another
        estimator.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRouter
            The routing, for scikit-learn's meta-estimators to follow.
        """
        # scikit-learn does not know every name of a metric, so it is shown the scorers.
        shown = copy(self)
        shown.scoring = as_scorer(self.scoring)
        if _has_several(self.scoring):
            shown.scoring = make_scorers(check_metrics(self.scoring, classification=False))
        router = super(_Racing, shown).get_metadata_routing().add_self_request(self)
        if is_number_of_folds(self.cv):
            mapping = MethodMapping().add(caller="fit", callee="split")
            # GroupKFold is never run. It only stands for a splitter that requests the groups.
            router.add(splitter=ms.GroupKFold(), method_mapping=mapping)
        return router


def _has_several(scoring: Any) -> bool:
    """Tell whether `scoring` is a collection of named metrics, even if it holds only one."""
    return isinstance(scoring, list | tuple | Mapping)


def _check_refit_and_tolerance(search: _Racing) -> Mapping[str, Any]:
    """Return the arguments of `refit_simplest`, or none if that is not the `refit`."""
    rule = simplest_rule(search.refit)
    if callable(search.refit) and not rule:
        raise TypeError(
            "A race cannot take your own function as refit, since it stops scoring the likely "
            "losers. Use refit_simplest, or else GridSearchCV or RandomizedSearchCV."
        )
    if search.tolerance is not None and not math.isfinite(
        check_real("tolerance", search.tolerance)
    ):
        raise ValueError(f"tolerance must be finite, or None; got {search.tolerance}.")
    # Only a list, a dict or a function can give a metric a name of its own.
    if rule.get("metric") and isinstance(search.scoring, str | None):
        check_choice("metric", rule["metric"], sorted({single_metric(search), UNNAMED}))
    # A function's metrics are known only once it is called.
    if isinstance(rule.get("rope"), Mapping) and not callable(search.scoring):
        metrics = search.scoring if _has_several(search.scoring) else [single_metric(search)]
        for metric in rule["rope"]:
            check_choice("Each key of rope", metric, list(metrics))
    return rule


def _refit_name(search: _Racing) -> Any:
    """Return `refit` as a flag or a metric's name, also where it is that of `refit_simplest`."""
    if not (rule := simplest_rule(search.refit)):
        return search.refit
    is_list_of_one = _has_several(search.scoring) and len(search.scoring) == 1
    return rule["metric"] or (next(iter(search.scoring)) if is_list_of_one else True)


def _raced_metric(search: _Racing, metrics: Any) -> str:
    """Return the metric that decides the race."""
    refit = _refit_name(search)
    if len(metrics) == 1 and not (_has_several(search.scoring) and refit):
        return str(next(iter(metrics)))
    if refit not in metrics:
        if simplest_rule(search.refit):
            raise ValueError(
                f"With several metrics, the metric of refit_simplest must name the one to race on, "
                f"of {listed(list(map(repr, metrics)), 20)}."
            )
        raise ValueError(
            f"With several metrics, refit must name the one to race on, of "
            f"{listed(list(map(repr, metrics)), 20)}; got {search.refit!r}."
        )
    return str(refit)


def _raced_name(search: _Racing, metric: str) -> str:
    """Return the raced metric's name, which the results lack where it is the only one."""
    return (
        single_metric(search) if metric == UNNAMED and not _has_several(search.scoring) else metric
    )


def _takes_times(estimator: Any) -> bool:
    """Tell whether an estimator's ``fit`` is to get the times."""
    if get_config()["enable_metadata_routing"]:
        return bool(get_routing_for_object(estimator).consumes("fit", ["times"]))
    return bool(has_fit_parameter(estimator, "times"))


def _workload(
    search: _Racing, X: Any, y: Any, groups: Any, times: Any, params: Mapping[str, Any]
) -> Workload:
    """Check the data and the scorers, route the parameters, and return what all the fits share."""
    estimator, scoring = clone(search.estimator), search.scoring
    metrics = {UNNAMED: None} if scoring is None else check_metrics(scoring, classification=False)
    if not _has_several(scoring):
        metrics = {UNNAMED: scoring}
    scorers = {metric: check_scoring(estimator, as_scorer(x)) for metric, x in metrics.items()}
    side_metrics = scorers.keys() - {_raced_metric(search, scorers)}
    X, y, _ = indexable(X, y, groups)
    if get_tags(estimator).input_tags.pairwise and np.shape(X) != (count_rows(X),) * 2:
        raise ValueError("The estimator takes a precomputed kernel, so X must be a square array.")
    if times is not None and _takes_times(estimator):
        params = {**params, "times": times}
    params = {
        name: indexable(value)[0] if sparse.issparse(value) or _is_bare_array(value) else value
        for name, value in params.items()
    }
    routes = route([estimator], scorers, scoring is None, search.cv, groups, params, [{}])
    # Without routing, GridSearchCV gives the groups to its splitter, which `route` does not.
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


def _of_candidates(
    search: _Racing, work: Workload, metric: str, candidates: list[dict[str, Any]]
) -> Findings:
    """Find that the raced `metric` points the wrong way, or that a candidate has a frozen step."""
    findings: Findings = {}
    if _is_reversed(search, work, metric):
        findings["reversed_scorer"] = {"metrics": [metric]}
    if has_frozen_step([search.estimator, values_by_id(dict(enumerate(candidates)))]):
        findings["frozen_step"] = {}
    return findings


def _is_reversed(search: _Racing, work: Workload, metric: str) -> bool:
    """Tell whether the raced metric's scorer rates perfect predictions worst."""
    given = search.scoring[metric] if isinstance(search.scoring, Mapping) else search.scoring
    if not callable(given) or not _has_plain_target(search, work):
        return False
    probe = Probe(work.y, classification=work.classification, X=work.X, params=work.routes.score)
    reversed_metrics = probe.reversed_metrics({metric: given})
    # One function may return several metrics, of which refit then names the one to race on.
    refit = _refit_name(search)
    return bool(reversed_metrics) if refit in (True, False) else refit in reversed_metrics


def _has_plain_target(search: _Racing, work: Workload) -> bool:
    """Tell whether the candidates predict labels or numbers, on which our checks can run."""
    if work.y is None or getattr(getattr(work.y, "dtype", None), "names", None):
        return False
    return bool(work.classification or is_regressor(search))


def _is_bare_array(value: Any) -> bool:
    """Tell whether a value converts to an array but cannot be indexed, and so not cut by rows."""
    return hasattr(value, "__array__") and not hasattr(value, "__getitem__")


def _splits(
    search: _Racing, work: Workload, groups: Any, times: Any, seed: int
) -> tuple[Splits, Findings, Course]:
    """Return the splits, the findings on the data that they split, and what is kept of both."""
    n_rows = count_rows(work.X) or 0
    target: Encoded | Array | None = None
    labels, has_y = None, work.y is not None
    if has_y and work.classification and type_of_target(work.y, "y") in ("binary", "multiclass"):
        target = labels = encode_labels("y", as_vector("y", work.y))
    elif is_regressor(search) and _has_plain_target(search, work):
        target = as_floats("y", as_array("y", work.y))
    encoded = None if groups is None else encode_groups(groups, n_rows)
    if times is not None:
        refuse_times_with_groups(groups)
        times = read_times(times, n_rows)
        splits = draw_backtest(search.cv, times, n_repeats=search.n_repeats, seed=seed)
    # n_repeats beside a splitter comes this way too, for `draw_splits` to refuse.
    elif is_number_of_folds(search.cv) or search.n_repeats is not None:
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
    else:
        splitter = seeded_clone(ms.check_cv(search.cv), seed)
        splits = _as_given(splitter.split(work.X, work.y, **work.routes.split), n_rows)
        if hasattr(search.cv, "split"):
            splits = replace(splits, description=describe(search.cv))
    findings = of_data(
        work.X,
        work.y,
        target,
        splits=splits,
        groups=encoded,
        is_default_accuracy=search.scoring is None and single_metric(search) == "accuracy",
        is_shuffled_by_default=is_number_of_folds(search.cv),
        has_times=times is not None,
    )
    is_checked = times is not None or is_number_of_folds(search.cv)
    course = course_of(
        work, splits, dict(findings), groups=encoded, timeline=times, is_checked=is_checked
    )
    return splits, findings, course


def _as_given(pairs: Iterable[Any], n_rows: int) -> Splits:
    """Keep a splitter's splits as they are, each as a repeat of its own.

    Unlike a test, a search can use one split, or the same one twice.
    """
    rows = np.arange(n_rows, dtype=np.uint32)
    packed = tuple((rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in pairs)
    if not packed:
        raise ValueError("cv gives no splits. A generator works only once.")
    n_train, n_test = (sum(map(len, sides)) for sides in zip(*packed, strict=True))
    positions = tuple(range(len(packed)))
    return Splits(
        n_rows=n_rows,
        packed=packed,
        repeat_of=positions,
        n_folds=None,
        test_train_ratio=n_test / max(n_train, 1),
        kept=positions,
        n_dropped_repeats=0,
        description="given by the user",
    )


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
        else:
            # A dropped candidate's mean is over other splits than the survivors'.
            for summary in ("mean", "std"):
                results[f"{summary}_test_{metric}"][n_run < search.n_splits_] = np.nan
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
    wild rows can dominate a score. The windows of a backtest are all run, by every candidate.

    Parameters
    ----------
    %(estimator)s
    param_grid : dict of {str: list}, or list of such dicts
        The values to try for each parameter. Every combination within a dict is a candidate.
    %(racing_parameters)s
    random_state : int, RandomState or Generator, optional
        Seeds the splits, and every ``random_state`` that is None inside the estimator. By
        default the seed is drawn from NumPy's global generator.

    Attributes
    ----------
    %(racing_attributes)s

    See Also
    --------
    RacingRandomSearchCV : The same for candidates that are drawn at random.
    compare_search : Tells which of the survivors are good enough.
    refit_simplest : Lets the race refit the simplest of those.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from sklcompare import RacingGridSearchCV
    >>> search = RacingGridSearchCV(SVC(), {"gamma": [0.0001, 0.1, 100]}, random_state=0)
    >>> search.fit(*load_iris(return_X_y=True)).best_params_
    {'gamma': 0.1}
    """

    _parameter_constraints: ClassVar = (
        ms.GridSearchCV._parameter_constraints | ANY_SCORING | VERBOSE
    )

    def __init__(
        self,
        estimator: BaseEstimator,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[Any], int] = True,
        cv: Any = None,
        n_repeats: int | None = None,
        tolerance: float | None = None,
        verbose: int | None = None,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        accept: Collection[str] = (),
        memory: Any = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator, self.param_grid = estimator, param_grid
        self.scoring, self.refit, self.tolerance = scoring, refit, tolerance
        self.cv, self.n_repeats, self.random_state = cv, n_repeats, random_state
        self.n_jobs, self.pre_dispatch, self.memory = n_jobs, pre_dispatch, memory
        self.verbose, self.error_score = verbose, error_score
        self.return_train_score, self.accept = return_train_score, accept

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
    wild rows can dominate a score. The windows of a backtest are all run, by every candidate.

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
    random_state : int, RandomState or Generator, optional
        Seeds the candidates, the splits, and every ``random_state`` that is None inside the
        estimator. ``RandomizedSearchCV`` draws the same candidates from the same integer or
        RandomState. By default NumPy's global generator is used.

    Attributes
    ----------
    %(racing_attributes)s

    See Also
    --------
    RacingGridSearchCV : The same for a grid.
    compare_search : Tells which of the survivors are good enough.
    refit_simplest : Lets the race refit the simplest of those.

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

    # scikit-learn's own check of random_state refuses a Generator.
    _parameter_constraints: ClassVar = ms.RandomizedSearchCV._parameter_constraints | {
        "random_state": ["random_state", np.random.Generator],
        **ANY_SCORING,
        **VERBOSE,
    }

    def __init__(
        self,
        estimator: BaseEstimator,
        param_distributions: Any,
        *,
        n_iter: int = 10,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[Any], int] = True,
        cv: Any = None,
        n_repeats: int | None = None,
        tolerance: float | None = None,
        verbose: int | None = None,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        accept: Collection[str] = (),
        memory: Any = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator, self.param_distributions = estimator, param_distributions
        self.scoring, self.refit, self.tolerance = scoring, refit, tolerance
        self.cv, self.n_repeats, self.random_state = cv, n_repeats, random_state
        self.n_jobs, self.pre_dispatch, self.memory = n_jobs, pre_dispatch, memory
        self.verbose, self.error_score, self.n_iter = verbose, error_score, n_iter
        self.return_train_score, self.accept = return_train_score, accept

    def _candidates(self) -> list[dict[str, Any]]:
        seed = self.random_state
        if isinstance(seed, np.random.Generator):  # which ParameterSampler does not take
            seed = draw_seed(seed)
        return list(ms.ParameterSampler(self.param_distributions, self.n_iter, random_state=seed))
