"""Planning a cross-validation: which splits are fitted, with which seeds, and when to stop.

An `Experiment` takes a checked `Setup`, hands tasks to the `Runner` in `fitting`, and gathers the
fits into a `CVRecord`. The main splits come first, and their scores decide which models are also
fitted on halves of the data. Lists of tasks and of fits are always in one order: split by split,
and within a split model by model.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeAlias, cast

import numpy as np

from .._decision.catalogue import Case, Findings
from .._decision.checks import of_spellings
from .._decision.diagnostics import diagnose, warn_of_unsafe, withholding
from .._decision.options import Options
from .._input.dates import Timeline, read_dates
from .._input.dependence import find_dates
from .._input.estimators import in_words, recipe, telling_names
from .._input.labels import Encoded, code_type, join_labels
from .._input.validation import check_int, draw_seed
from .._metrics.evidence import Contrast
from .._metrics.half_samples import N_HALVINGS, equivalent_folds, is_overwhelming
from .._metrics.table import is_at_most_one
from .._text import counted
from .._typing import Array, CVMethod, Seed
from .._warnings import collected_warnings
from . import checks
from .backtests import draw_backtest, trains_on_past
from .evidence import CVEvidence
from .fitting.cache import open_cache
from .fitting.fit import Failure, Fit, Task
from .fitting.runner import Runner
from .halves import draw_halves, folds_in_half, why_no_half_samples
from .record import CVRecord, CVRun, Halves, ModelNotes, design_of
from .setup import Setup, has_frozen_step, is_fitted
from .splits import Splits, derive_seeds, draw_splits, is_number_of_folds

# Given each metric's scores so far, tells whether further repeats are needless.
StoppingRule: TypeAlias = Callable[[dict[str, Array]], bool]


class Experiment:
    """The plan of one cross-validation.

    Building one draws the splits, refuses a plan that cannot work, and runs the checks that need no
    fit. Only `run` fits anything.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        cv: Any,
        n_repeats: int | None,
        ttest_method: CVMethod,
        random_state: Seed,
    ) -> None:
        self.setup, self.random_state, self.seed = setup, random_state, draw_seed(random_state)
        self.ttest_method, work = ttest_method, setup.work
        # The first derived seed draws the splits. The later ones go to the fits, in `_tasks`.
        (seed,) = derive_seeds(self.seed, 1)
        if setup.times is not None:
            self.splits = draw_backtest(cv, setup.times, n_repeats=n_repeats, seed=seed)
        else:
            self.splits = draw_splits(
                cv,
                n_repeats=n_repeats,
                n_rows=setup.n_rows,
                X=work.X,
                y=work.y,
                classes=setup.classes,
                groups=setup.groups,
                split_params=setup.split_params,
                seed=seed,
            )
        self.design = replace(
            design_of(self.splits, setup.groups, self._find_times(cv)),
            why_no_half_samples=why_no_half_samples(cv, self.splits, setup),
        )
        if ttest_method == "half_sample" and not self.may_fit_halves:
            needed = self.design.why_no_half_samples
            if self.design.time_ordered:
                needed = "rows that can be shuffled, and these splits train on the past only"
            raise ValueError(f"ttest_method='half_sample' needs {needed}.")
        _refuse_weightless_splits(setup, self.splits)
        self.models = _describe_models(setup)
        self.findings = self._look_before_fitting(cv)

    def _find_times(self, cv: Any) -> Timeline | None:
        """Return each row's place in time, by which the splits may form a backtest, or None.

        These are the given `times`. Without them, dates in the data or in the groups serve, if the
        user's own splits train on the past of those dates.
        """
        setup, work = self.setup, self.setup.work
        if setup.times is not None or is_number_of_folds(cv):
            return setup.times
        dates = find_dates(work.X, work.y, features=work.X)
        groups = setup.split_params.get("groups", ())
        found = Timeline(dates.ranks, dates.instants) if dates else read_dates(groups)
        return found if found and trains_on_past(self.splits, found.ranks) else None

    def _look_before_fitting(self, cv: Any) -> Findings:
        """Return the findings that the scorers, the segments, the data and the splits give."""
        setup, work = self.setup, self.setup.work
        findings = self._of_direction()
        if work.segments:
            findings |= of_spellings(work.segments.values_by_argument())
        is_single_rows = all(len(test) == 1 for test in self.splits.tests())
        # Under leave-one-out, only a metric that is a mean over rows keeps its meaning. The probe
        # refuses the others, and returns those of which it cannot tell.
        if is_single_rows:
            probe, scorers = setup.probe, setup.scorers_to_probe
            if unchecked := probe.check_single_rows(scorers) if probe else tuple(scorers):
                findings["single_row_folds"] = {"metrics": unchecked}
        return findings | checks.of_data(
            work.X,
            work.y,
            setup.y,
            splits=self.splits,
            groups=setup.groups,
            is_default_accuracy=setup.is_default_metric,
            is_shuffled_by_default=is_number_of_folds(cv),
            has_times=setup.times is not None,
        )

    def _of_direction(self, n_columns: int | None = None) -> Findings:
        """Find the scorers that rate perfect predictions worst, and those that cannot be tried.

        They are tried on predictions with `n_columns` columns, or by default with one.
        """
        if not self.setup.probe:
            return {}
        probe = replace(self.setup.probe, n_columns=n_columns) if n_columns else self.setup.probe
        scorers = self.setup.scorers_to_probe
        return {
            "reversed_scorer": {"metrics": probe.reversed_metrics(scorers)},
            "unchecked_direction": {"metrics": probe.unchecked_metrics(scorers)},
        }

    def warn_before_fitting(self, options: Options) -> tuple[str, ...]:
        """Warn of what is already known to withhold the answer, and return its codes."""
        scorers = self.setup.scorer_names
        case = Case(
            names=[model.shown_name for model in self.models],
            metric=next(iter(self.setup.metrics)),
            metrics=self.setup.metrics,
            options=options,
            out_of_one=[metric for metric, name in scorers.items() if is_at_most_one(name)],
        )
        findings = self.findings | checks.of_models(self.models)
        if self.design.time_ordered and self.ttest_method == "corrected":
            findings = {"time_ordered": {}} | findings
        diagnostics = diagnose(case, findings)
        warn_of_unsafe(diagnostics, known=options.accept)
        return withholding(diagnostics, options.accept)

    def _tasks(self, splits: Splits, models: Sequence[int], *, for_halves: bool) -> list[Task]:
        """Return a task for each of these models on each split.

        All the models share a split's seed. It depends on the split's position alone, so a run with
        fewer repeats or other rivals makes the same fits, and can share a cache.
        """
        seeds = derive_seeds(self.seed, len(splits) + 1, for_halves=for_halves)[1:]
        # Split by split, so that a model that cannot be fitted fails at the start.
        return [
            Task(model=model, split=split, train=train, test=test, seed=seeds[split])
            for split, (train, test) in enumerate(splits.packed)
            for model in models
        ]

    @property
    def may_fit_halves(self) -> bool:
        """Whether the test uses halves, and these splits can have them."""
        is_possible = not (self.design.time_ordered or self.design.why_no_half_samples)
        return is_possible and self.ttest_method != "corrected"

    def run(
        self, *, memory: Any, n_jobs: int | None, verbose: int, stop: StoppingRule | None = None
    ) -> CVRecord:
        """Fit the main splits, and then the halves of the models that need them.

        With `stop`, the main splits run one repeat at a time, and it is asked before each further
        repeat whether that is needless.
        """
        work, n_models = self.setup.work, len(self.models)
        verbose = check_int("verbose", int(verbose) if isinstance(verbose, bool) else verbose, 0)
        tasks = self._tasks(self.splits, range(n_models), for_halves=False)
        cache, n_fits = open_cache(memory, work, self.random_state), len(tasks)
        # The progress starts from the most fits that may be needed, and is revised later.
        if self.may_fit_halves:
            n_fits += 2 * self._n_halvings * folds_in_half(self.splits, self.setup) * n_models
        step = len(tasks) // self.splits.n_repeats if stop else len(tasks)
        fits: list[Fit] = []
        with Runner(work, cache=cache, n_jobs=n_jobs, verbose=verbose, n_fits=n_fits) as runner:
            for start in range(0, len(tasks), step):
                if stop and fits and stop(gather_scores(fits, n_models)):
                    break
                fits += runner.run(tasks[start : start + step])
            # After an early stop, the record holds only the repeats that were run.
            splits = self.splits.first(self.splits.n_repeats * len(fits) // len(tasks))
            record = self._record(splits, fits, may_stop=stop is not None)
            if models := self._models_to_check(record):
                record = replace(record, halves=self._fit_halves(runner, record, models))
        return record

    @property
    def _n_halvings(self) -> int:
        return N_HALVINGS["half_sample" if self.ttest_method == "half_sample" else "checked"]

    def _models_to_check(self, record: CVRecord) -> list[int]:
        """Return the models to fit on halves: the leader, and each rival that is not far behind.

        That follows from the scores, never from the ROPE or the confidence level. The rule is the
        table under "The check" in docs/methods.md.
        """
        models = list(range(len(record.names)))
        if not self.may_fit_halves or len(models) == 1:
            return []
        if self.ttest_method == "half_sample" or record.segments:
            return models
        # With no ttest_method, this evidence gives the plain corrected test.
        evidence = CVEvidence(record)
        leader = int(evidence.scores(next(iter(record.scores))).argmax())
        n_folds = equivalent_folds(record.design.n_folds, record.test_train_ratio)
        is_spared = np.ones(len(models), bool)
        for metric in record.scores:
            gaps = evidence.estimate(metric, [Contrast(leader, model) for model in models])
            is_spared &= is_overwhelming(gaps.difference, gaps.scale, n_folds)
            if len(models) > 2:  # a row that leads on a metric may be tested against a third
                is_spared &= np.greater(gaps.difference, 0)
        rivals = [model for model in models if model != leader and not is_spared[model]]
        return sorted([leader, *rivals]) if rivals else []

    def _fit_halves(self, runner: Runner, record: CVRecord, models: list[int]) -> Halves:
        """Score some models on halves. The others get NaN, as does one that fails on any half.

        Under "auto", such a failure only widens the intervals of that model. Under "half_sample"
        the user has asked for the halves, so it is raised.
        """
        (seed,) = derive_seeds(self.seed, 1, for_halves=True)
        splits = draw_halves(self.setup, self.splits, n_halvings=self._n_halvings, seed=seed)
        tasks = self._tasks(splits, models, for_halves=True)
        runner.expect(len(tasks))
        fits: Sequence[Fit | Failure]
        if self.ttest_method == "half_sample":
            try:
                fits = runner.run(tasks)
            except Exception as error:
                error.add_note("That split is a half-sample, which holds half of the rows.")
                raise
        else:
            # A filter that turns warnings into errors must not change the answer.
            with collected_warnings(filters=[]):
                fits = runner.attempt(tasks)

        def blank(main: dict[str, Array]) -> dict[str, Array]:
            return {key: np.full((*x.shape[:-1], len(splits)), np.nan) for key, x in main.items()}

        scores, segment_scores, errors = blank(record.scores), blank(record.segment_scores), {}
        for place, model in enumerate(models):
            attempts = fits[place :: len(models)]
            if failures := [fit for fit in attempts if isinstance(fit, Failure)]:
                errors[record.names[model]] = failures[0].error
                continue
            own_fits = cast(list[Fit], attempts)
            for metric, values in gather_scores(own_fits, 1).items():
                scores[metric][model] = values[0]
            for metric, values in _gather_segment_scores(own_fits, 1).items():
                segment_scores[metric][model] = values[0]
        return Halves(splits=splits, scores=scores, segment_scores=segment_scores, errors=errors)

    def _record(self, splits: Splits, fits: list[Fit], *, may_stop: bool) -> CVRecord:
        """Gather the fits on the main splits into a record, which has no halves yet."""
        setup, names, segments = self.setup, self.setup.work.names, self.setup.work.segments
        description = self.design.description
        if any(key.endswith("sample_weight") for params in setup.work.routes.fit for key in params):
            description += ", with weighted fits"
        design = replace(
            self.design,
            description=description,
            n_dropped_repeats=splits.n_dropped_repeats,
            n_planned_repeats=self.splits.n_repeats if may_stop else None,
        )
        findings = self.findings
        # Only the fits tell that the models predict quantiles, which a scorer may insist on.
        if n_columns := next((fit.n_columns for fit in fits if fit.n_columns), None):
            findings = findings | self._of_direction(n_columns)
        return CVRecord(
            names=names,
            scores=gather_scores(fits, len(names)),
            test_train_ratio=splits.test_train_ratio,
            splits=splits,
            fit_times=np.reshape([fit.seconds for fit in fits], (-1, len(names))).T.copy(),
            design=design,
            scorer_names=setup.scorer_names,
            findings=findings,
            run=gather_run(setup, self.models, splits, fits, self.seed),
            segments=dict(zip(segments.names, map(len, segments.members()), strict=True))
            if segments
            else {},
            segment_scores=_gather_segment_scores(fits, len(names)),
        )


def gather_scores(fits: Sequence[Fit], n_models: int) -> dict[str, Array]:
    """Return each metric's scores, (n_models, n_splits), from fits that come split by split."""
    if any(fit.scores.keys() != fits[0].scores.keys() for fit in fits):
        raise ValueError("scoring must return the same metrics for every model and split.")
    return {
        metric: np.reshape([fit.scores[metric] for fit in fits], (-1, n_models)).T.copy()
        for metric in fits[0].scores
    }


def _gather_segment_scores(fits: Sequence[Fit], n_models: int) -> dict[str, Array]:
    """Return shape (n_models, n_segments, n_splits) for each metric."""
    return {
        metric: np.reshape([fit.segment_scores[metric] for fit in fits], (-1, n_models, len(first)))
        .transpose(1, 2, 0)
        .copy()
        for metric, first in fits[0].segment_scores.items()
    }


def _refuse_weightless_splits(setup: Setup, splits: Splits) -> None:
    """Refuse splits whose test rows all have the weight 0, since they have no weighted score."""
    for weights in setup.weights.values():
        if not weights.all() and (count := sum(not weights[test].any() for test in splits.tests())):
            raise ValueError(
                f"sample_weight is 0 on every test row of {counted(count, 'split')}, which "
                "therefore cannot be scored. Drop the rows that have no weight, or use fewer folds."
            )


def _describe_models(setup: Setup) -> list[ModelNotes]:
    """Return what the record keeps of each estimator. `gather_run` adds the fits' warnings."""
    estimators = setup.work.estimators
    names = telling_names(setup.work.names, estimators)
    return [
        ModelNotes(
            shown_name=names[model],
            description=in_words(estimator),
            recipe=recipe(estimator),
            was_fitted=is_fitted(estimator),
            n_warned=0,
            first_warning="",
            has_frozen_step=has_frozen_step(estimator),
            tunes_across_groups=setup.tunes_across_groups[model],
        )
        for model, estimator in enumerate(estimators)
    ]


def gather_run(
    setup: Setup, models: Sequence[ModelNotes], splits: Splits, fits: Sequence[Fit], seed: int
) -> CVRun:
    """Return the predictions, weights and warnings of a run, from fits that come split by split."""
    weights = setup.weights
    by_model = [fits[model :: len(models)] for model in range(len(models))]
    if weights and fits[0].scores.keys() != setup.metrics.keys():
        # One weighted callable returned all the metrics.
        weights = dict.fromkeys(fits[0].scores, *weights.values())
    warnings = [[fit.warning for fit in own_fits if fit.warning] for own_fits in by_model]
    return CVRun(
        y=setup.y,
        predictions=_gather_predictions(setup, splits, by_model),
        groups=setup.groups,
        weights=weights,
        models=tuple(
            replace(model, n_warned=len(texts), first_warning=texts[0] if texts else "")
            for model, texts in zip(models, warnings, strict=True)
        ),
        pos_label=setup.pos_label,
        seed=seed,
    )


def _gather_predictions(
    setup: Setup, splits: Splits, by_model: list[Sequence[Fit]]
) -> Encoded | Array | None:
    """Return the out-of-fold predictions, or None if some are unlike the target.

    The shape is (n_models, n_repeats, *y.shape). A row that a repeat did not test holds 0, which
    `CVRecord.predictions` masks.
    """
    if setup.y is None or not all(fit.predictions.shape[0] for fit in chain(*by_model)):
        return None
    labels = None
    if isinstance(setup.y, Encoded):
        # Each fit coded its labels by itself, and may predict one that y lacks. They are all
        # recoded against one joint list.
        parts = (fit.predictions for fits in by_model for fit in fits)
        predicted = (x for part in parts if isinstance(part, Encoded) for x in part.values)
        labels = join_labels(setup.y.values, predicted)
    shape = len(by_model), splits.n_repeats, *setup.y.shape
    stored = np.zeros(shape, np.float64 if labels is None else code_type(len(labels)))
    for split, test in enumerate(splits.tests()):
        for model, fits in enumerate(by_model):
            part = fits[split].predictions
            values = part.codes_in(labels or ()) if isinstance(part, Encoded) else part
            stored[model, splits.repeat_of[split]][test] = values
    return stored if labels is None else Encoded(labels, stored)
