"""`ModelComparator` and `compare_estimators`: the public entry points that fit estimators.

Both go through `_cross_validate`, which checks the arguments, runs an `Experiment` and returns its
record as evidence. The first makes a `Comparison` of that, and the second a leaderboard.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import validate_data

from .._decision.diagnostics import warn_of_unsafe
from .._decision.options import Options, Rope, check_options, check_rope_metrics
from .._docstrings import fill_docstring
from .._fscore.permutation import check_fscore_options
from .._input.estimators import default_names, forget_fit
from .._input.scorers import UNNAMED, is_sklearn_scorer
from .._input.thresholds import Threshold
from .._input.validation import check_flag, check_model_names, check_n_jobs, check_names
from .._results.rows import RowKey, name_of_row
from .._typing import Alternative, Average, CVMethod, Label, Seed
from .comparison import Comparison
from .docstrings import TEXTS
from .evidence import CVEvidence, CVTests, check_fscore_labels, check_ttest_method
from .experiment import Experiment
from .leaderboard import CVLeaderboard, rank_fits
from .setup import prepare
from .stopping import EarlyStop


@fill_docstring(**TEXTS)
class ModelComparator(MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Tell whether one estimator is better than another, by repeated cross-validation.

    Both are cloned and fitted on the same splits. The fold scores give the verdict, by
    :func:`correlated_ttest` with its variance checked on halves of the data, and the
    out-of-fold class predictions go to :func:`fscore_permutation_test`.

    Parameters
    ----------
    estimator_a, estimator_b : estimator
        Two models of one task: anything that ``cross_val_score`` takes. They are never fitted
        or changed themselves. Differences are A minus B, so make B the baseline.
    names : pair of str, optional
        What the result calls the models. By default these are the names of their classes, or of
        those of the pipelines' last steps.
    %(scoring)s
    %(pos_label)s
    %(threshold)s
    %(cv)s
    %(rope)s
    %(relative_rope)s
    %(confidence_level)s
    %(alternative)s
    %(fscore_beta)s
    %(fscore_labels)s
    %(fscore_average)s
    %(fscore_n_resamples)s
    %(running)s
    %(ttest_method)s
    adaptive_repeats : bool, default=False
        Whether to skip the repeats that are unlikely to change the verdict or the gate. It needs
        repeats of folds, cannot be combined with "half_sample", and skips none where there are
        segments.
    %(accept)s
    %(keep_probabilities)s

    Attributes
    ----------
    result_ : Comparison
        The answer: the verdict, the gate, the tests and the diagnostics. Print it for a report.
    n_features_in_ : int
        The number of features in `X`, where it has columns.
    feature_names_in_ : ndarray of shape (n_features,)
        The names of the features, where `X` is a frame whose column names are all strings.

    See Also
    --------
    compare_estimators : The same for more than two estimators.
    compare_fitted : For models that are already fitted, on a held-out set.

    References
    ----------
    C. Nadeau and Y. Bengio, "Inference for the generalization error", 2003.

    A. Benavoli, G. Corani, J. Demšar and M. Zaffalon, "Time for a change", 2017.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklcompare import ModelComparator
    >>> X, y = load_wine(return_X_y=True)
    >>> comparator = ModelComparator(GaussianNB(), KNeighborsClassifier(), random_state=0)
    >>> print(comparator.fit(X, y).result_)
    Choose GaussianNB: it is better than KNeighborsClassifier on accuracy ...
    ...
    """

    def __init__(
        self,
        estimator_a: BaseEstimator,
        estimator_b: BaseEstimator,
        *,
        names: Sequence[str] | None = None,
        scoring: Any = None,
        pos_label: Label | None = None,
        threshold: Threshold = None,
        cv: Any = 5,
        n_repeats: int | None = None,
        rope: Rope = 0.0,
        relative_rope: bool = False,
        confidence_level: float = 0.95,
        alternative: Alternative = "two-sided",
        fscore_beta: float = 1.0,
        fscore_labels: ArrayLike | None = None,
        fscore_average: Average = "macro",
        n_resamples: int = 9999,
        memory: Any = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int | None = None,
        ttest_method: CVMethod = "auto",
        adaptive_repeats: bool = False,
        accept: Collection[str] = (),
        keep_probabilities: bool = True,
    ) -> None:
        self.estimator_a = estimator_a
        self.estimator_b = estimator_b
        self.names = names
        self.scoring = scoring
        self.pos_label = pos_label
        self.threshold = threshold
        self.cv = cv
        self.n_repeats = n_repeats
        self.rope = rope
        self.relative_rope = relative_rope
        self.confidence_level = confidence_level
        self.alternative = alternative
        self.fscore_beta = fscore_beta
        self.fscore_labels = fscore_labels
        self.fscore_average = fscore_average
        self.n_resamples = n_resamples
        self.memory = memory
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.ttest_method = ttest_method
        self.adaptive_repeats = adaptive_repeats
        self.accept = accept
        self.keep_probabilities = keep_probabilities

    @fill_docstring(**TEXTS)
    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        segments: Any = None,
        **params: Any,
    ) -> Self:
        """Cross-validate both estimators, and set `result_`.

        An error in a fit on the main splits ends the run, and leaves the comparator unfitted.

        Parameters
        ----------
        %(data)s
        segments : array-like of shape (n_rows,), or a frame or dict of them, optional
            Each row's segment, such as its region. Every metric is also tested within each, from
            the same predictions, and a segment that shows a model worse closes its gate. The name
            of a column of `X`, or a list of names, stands for those columns.
        **params : dict
            Passed to both estimators' ``fit``, or by request with metadata routing on. With it
            off, ``sample_weight`` weighs the scores too, and goes to a pipeline's last step.
            ``estimator_a__name`` and ``estimator_b__name`` give ``name`` to one model's fit alone.

        Returns
        -------
        ModelComparator
            This comparator, with the answer in `result_`.

        Warns
        -----
        ComparisonWarning
            If an unsafe diagnostic withholds the answer. Where the data alone show the cause,
            the warning comes before the fits.
        """
        forget_fit(self)
        pair = self.estimator_a, self.estimator_b
        names = default_names(pair) if self.names is None else check_names(self.names)
        evidence, options, warned = _cross_validate(
            dict(zip(names, pair, strict=True)),
            X,
            y,
            groups=groups,
            times=times,
            segments=segments,
            params=params,
            keys=("a", "b"),
            scoring=self.scoring,
            pos_label=self.pos_label,
            threshold=self.threshold,
            cv=self.cv,
            n_repeats=self.n_repeats,
            rope=self.rope,
            relative_rope=self.relative_rope,
            confidence_level=self.confidence_level,
            alternative=self.alternative,
            fscore_beta=self.fscore_beta,
            fscore_labels=self.fscore_labels,
            fscore_average=self.fscore_average,
            n_resamples=self.n_resamples,
            memory=self.memory,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
            verbose=self.verbose,
            ttest_method=self.ttest_method,
            adaptive_repeats=self.adaptive_repeats,
            accept=self.accept,
            keep_probabilities=self.keep_probabilities,
        )
        result = Comparison.from_evidence(evidence, next(iter(evidence.metrics)), options)
        validate_data(self, X, skip_check_array=True)  # sets n_features_in_
        self.result_ = result
        warn_of_unsafe(result.diagnostics, known=options.accept + warned)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")

    @property
    def _repr_html_(self) -> Any:
        """What a notebook calls: the report once it is fitted, and before that the diagram."""
        diagram = super()._repr_html_  # which raises if scikit-learn is set to show only text
        return self.result_._repr_html_ if self.__sklearn_is_fitted__() else diagram

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """Return what Jupyter shows, which asks this first."""
        if not self.__sklearn_is_fitted__():
            return dict(super()._repr_mimebundle_(**kwargs))
        page = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": str(self.result_), **page}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        # Both models get the same X, so the comparator takes only what both of them take.
        inputs = [get_tags(e).input_tags for e in (self.estimator_a, self.estimator_b)]
        for tag in ("sparse", "allow_nan", "pairwise"):
            setattr(tags.input_tags, tag, all(getattr(given, tag) for given in inputs))
        return tags


@fill_docstring(**TEXTS)
def compare_estimators(
    estimators: Mapping[Any, Any] | Sequence[Any],
    X: Any,
    y: Any = None,
    *,
    groups: ArrayLike | None = None,
    times: ArrayLike | None = None,
    segments: Any = None,
    params: Mapping[str, Any] | None = None,
    scoring: Any = None,
    pos_label: Label | None = None,
    threshold: Threshold = None,
    cv: Any = 5,
    n_repeats: int | None = None,
    baseline: RowKey | None = None,
    rope: Rope = 0.0,
    relative_rope: bool = False,
    confidence_level: float = 0.95,
    fscore_beta: float = 1.0,
    fscore_labels: ArrayLike | None = None,
    fscore_average: Average = "macro",
    n_resamples: int = 9999,
    memory: Any = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: int | None = None,
    ttest_method: CVMethod = "auto",
    accept: Collection[str] = (),
    keep_probabilities: bool = True,
) -> CVLeaderboard:
    """Cross-validate several estimators on the same splits, and rank them.

    Each model is tested against the leader, the one with the best mean on the main metric. The
    contenders are the models that are not shown to trail it by more than the ROPE, allowing for
    its having been picked as the best.

    Parameters
    ----------
    estimators : dict of {name: estimator}, or list of estimators
        The models, all of one task. They are cloned, and never fitted themselves. Those in a list
        are named after their classes. A single one gets just its scores, with their intervals.
    %(data)s
    segments : array-like of shape (n_rows,), or a frame or dict of them, optional
        Each row's segment, such as its region. Each segment gets its own leader and contenders,
        from the same predictions. A row that one shows worse than the leader is not good enough.
        The name of a column of `X`, or a list of names, stands for those columns.
    params : dict, optional
        Passed to every model's ``fit``, or by request with metadata routing on. With it off,
        ``sample_weight`` weighs the scores too, and goes to a pipeline's last step.
        ``estimator_<model>__name`` gives ``name`` to the fit of the model of that name alone.
    %(scoring)s
    %(pos_label)s
    %(threshold)s
    %(cv)s
    %(baseline)s
    %(rope_of_ranking)s
    %(relative_rope_of_leader)s
    %(confidence_level_of_ranking)s
    %(fscore_beta)s
    %(fscore_labels)s
    %(fscore_average)s
    %(fscore_n_resamples)s
    %(running)s
    %(ttest_method)s
    %(accept)s
    %(keep_probabilities)s

    Returns
    -------
    Leaderboard
        A row for each model, best first. :meth:`Leaderboard.compare` gives the full comparison
        of any two, and only that runs the F-score test which the ``fscore_`` options describe.

    Warns
    -----
    ComparisonWarning
        If an unsafe diagnostic withholds the answer.

    See Also
    --------
    ModelComparator : For two estimators.
    compare_search : For the candidates of a finished search.
    compare_datasets : Joins the leaderboards of many data sets.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklcompare import compare_estimators
    >>> models = {"lda": LinearDiscriminantAnalysis(), "bayes": GaussianNB(),
    ...           "knn": KNeighborsClassifier()}
    >>> board = compare_estimators(models, *load_wine(return_X_y=True), random_state=0)
    >>> [row.name for row in board.contenders], board.compare("bayes", "knn").verdict
    (['lda', 'bayes'], 'a_better')
    """
    if isinstance(estimators, Mapping):
        names, estimators = list(estimators), list(estimators.values())
    elif isinstance(estimators, list | tuple):
        names = default_names(estimators)
    else:
        raise TypeError(f"estimators must be a dict or a list; got {type(estimators).__name__}.")
    if not isinstance(params, Mapping | None):
        raise TypeError(f"params must be a dict of fit parameters; got {type(params).__name__}.")
    checked = check_model_names("estimators", names)
    if baseline is not None:  # a slip here must not cost the fits
        baseline = name_of_row("baseline", baseline, dict(enumerate(checked)))
    evidence, options, warned = _cross_validate(
        dict(zip(checked, estimators, strict=True)),
        X,
        y,
        params=params or {},
        groups=groups,
        times=times,
        segments=segments,
        scoring=scoring,
        pos_label=pos_label,
        threshold=threshold,
        cv=cv,
        n_repeats=n_repeats,
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        fscore_beta=fscore_beta,
        fscore_labels=fscore_labels,
        fscore_average=fscore_average,
        n_resamples=n_resamples,
        memory=memory,
        n_jobs=n_jobs,
        random_state=random_state,
        verbose=verbose,
        ttest_method=ttest_method,
        accept=accept,
        keep_probabilities=keep_probabilities,
    )
    board = rank_fits(evidence, options, baseline)
    warn_of_unsafe(board.diagnostics, known=options.accept + warned)
    return board


def _cross_validate(
    models: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    rope: Rope,
    relative_rope: bool,
    confidence_level: float,
    accept: Collection[str],
    ttest_method: CVMethod,
    fscore_beta: float,
    fscore_labels: ArrayLike | None,
    fscore_average: Average,
    n_resamples: int,
    cv: Any,
    n_repeats: int | None,
    random_state: Seed,
    memory: Any,
    n_jobs: int | None,
    verbose: int | None,
    keep_probabilities: bool,
    alternative: Alternative = "two-sided",
    adaptive_repeats: bool = False,
    **inputs: Any,
) -> tuple[CVEvidence, Options, tuple[str, ...]]:
    """Check all that can be checked before a fit, and then run the cross-validation.

    `inputs` go to `prepare`. Return the evidence, the checked options of the decision, and the
    codes that were warned of before the fits, so that the caller does not warn of them again.
    """
    options = check_options(
        rope=rope,
        relative_rope=relative_rope,
        confidence_level=confidence_level,
        alternative=alternative,
        accept=accept,
    )
    method = check_ttest_method(ttest_method)
    fscore = check_fscore_options(
        beta=fscore_beta,
        labels=fscore_labels,
        average=fscore_average,
        alternative=alternative,
        n_resamples=n_resamples,
        prefix="fscore_",
    )
    tests = CVTests(ttest_method=method, fscore=fscore, n_jobs=check_n_jobs(n_jobs))
    setup = prepare(models, X, y, cv=cv, **inputs)
    experiment = Experiment(
        setup,
        cv=cv,
        n_repeats=n_repeats,
        ttest_method=method,
        random_state=random_state,
        keep_probabilities=check_flag("keep_probabilities", keep_probabilities),
    )
    # A plain function may return a dict, and so name its metrics only when it is called.
    if is_sklearn_scorer(setup.work.scorers.get(UNNAMED)) or UNNAMED not in setup.metrics:
        check_rope_metrics(options, setup.metrics)
    check_fscore_labels(fscore, setup.y, experiment.splits)
    is_adaptive = check_flag("adaptive_repeats", adaptive_repeats)
    stop = _early_stop(experiment, options) if is_adaptive else None

    warned = experiment.warn_before_fitting(options)
    record = experiment.run(memory=memory, n_jobs=tests.n_jobs, verbose=verbose, stop=stop)
    return CVEvidence(record, tests), options, warned


def _early_stop(experiment: Experiment, options: Options) -> EarlyStop | None:
    """Return the rule for ``adaptive_repeats``, or None where every repeat must run."""
    splits = experiment.splits
    if experiment.ttest_method == "half_sample":
        raise ValueError(
            "adaptive_repeats cannot be combined with ttest_method='half_sample': it cannot "
            "foresee an interval that is always measured on halves."
        )
    if experiment.design.time_ordered:
        raise ValueError("adaptive_repeats needs repeats of folds, which a backtest cannot have.")
    if splits.n_folds is None:
        raise ValueError(
            "adaptive_repeats needs repeats of folds. Give cv a number of folds, or a splitter "
            "such as RepeatedStratifiedKFold."
        )
    if experiment.setup.work.segments:
        return None  # a segment that closes the gate may show only after all the repeats
    return EarlyStop(
        options=options,
        n_folds=splits.n_folds,
        n_planned=splits.n_repeats,
        is_widened=experiment.ttest_method == "auto",
        may_fit_halves=experiment.may_fit_halves,
    )
