"""Planning a cross-validation: which splits are fitted, with which seeds, and when to stop.

An `Experiment` takes a checked `Setup`, hands tasks to the `Runner` in `fitting`, and gathers the
fits into a `CVRecord`. The main splits come first, and their scores decide which models are also
fitted on halves of the data. Lists of tasks and of fits are always in one order: split by split,
and within a split model by model.
"""

from collections.abc import Callable, Mapping, Sequence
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
from .._input.frames import checksums_of
from .._input.labels import Encoded, code_type
from .._input.segments import Segment, Segments
from .._input.thresholds import Cut
from .._input.validation import draw_seed
from .._metrics.bootstrap import check_verbose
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
from .fitting.outputs import AT_THRESHOLD
from .fitting.runner import Runner
from .halves import draw_halves, folds_in_half, halving_of, why_no_half_samples
from .outputs import count_unasked, gather_outputs, joint_labels
from .record import CVRecord, CVRun, Halves, Keeping, KeptOutputs, ModelNotes, design_of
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
        keep_probabilities: bool = True,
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
        n_rounds = self.splits.n_repeats + self.may_fit_halves * self._n_halvings
        n_unasked = count_unasked(work, setup.y, n_rounds) if keep_probabilities else 0
        self.setup = replace(setup, work=replace(work, n_unasked=n_unasked))
        self.keeping: Keeping = "too_many" if work.labels and not n_unasked else "kept"
        if not keep_probabilities:
            self.keeping = "declined"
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
        findings = checks.of_scorers(setup.probe, setup.scorers_to_probe)
        if work.segments:
            findings |= of_spellings(work.segments.values_by_argument())
        findings |= checks.of_single_rows(setup.probe, setup.scorers_to_probe, self.splits)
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
        self,
        *,
        memory: Any,
        n_jobs: int | None,
        verbose: int | None,
        stop: StoppingRule | None = None,
    ) -> CVRecord:
        """Fit the main splits, and then the halves of the models that need them.

        With `stop`, the main splits run one repeat at a time, and it is asked before each further
        repeat whether that is needless.
        """
        work, n_models = self.setup.work, len(self.models)
        verbose = check_verbose(verbose)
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
            is_always = self.ttest_method == "half_sample"
            if self.may_fit_halves and (models := models_to_check(record, is_always=is_always)):
                record = replace(record, halves=self._fit_halves(runner, record, models))
        return record

    @property
    def _n_halvings(self) -> int:
        return N_HALVINGS["half_sample" if self.ttest_method == "half_sample" else "checked"]

    def _fit_halves(self, runner: Runner, record: CVRecord, models: list[int]) -> Halves:
        """Score some models on halves. The others get NaN, as does one that fails on any half.

        Under "auto", such a failure only widens the intervals of that model. Under "half_sample"
        the user has asked for the halves, so it is raised.
        """
        (seed,) = derive_seeds(self.seed, 1, for_halves=True)
        splits = draw_halves(self.setup, self.splits, n_halvings=self._n_halvings, seed=seed)
        tasks = self._tasks(splits, models, for_halves=True)
        runner.expect(len(tasks), f"Checking on halves ({len(tasks):,} more fits)")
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

        by_model: dict[int, Sequence[Fit]] = {}
        errors = {}
        for place, model in enumerate(models):
            attempts = fits[place :: len(models)]
            if failures := [fit for fit in attempts if isinstance(fit, Failure)]:
                errors[record.names[model]] = failures[0].error
            else:
                by_model[model] = cast(list[Fit], attempts)
        outputs = tuple(
            gather_outputs(by_model[model], splits.tests(), halving_of(splits), self.setup.y)
            if model in by_model
            else {}
            for model in range(len(record.names))
        )
        return gather_halves(record, splits, by_model, errors, outputs)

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
        if setup.probe and (n_columns := next((x.n_columns for x in fits if x.n_columns), None)):
            probe = replace(setup.probe, n_columns=n_columns)
            findings = findings | checks.of_scorers(probe, setup.scorers_to_probe)
        return CVRecord(
            names=names,
            scores=gather_scores(fits, len(names)),
            test_train_ratio=splits.test_train_ratio,
            splits=splits,
            fit_times=np.reshape([fit.seconds for fit in fits], (-1, len(names))).T.copy(),
            design=design,
            scorer_names=setup.scorer_names,
            findings=findings,
            run=gather_run(setup, self.models, splits, fits, self.seed, self.keeping),
            segments=count_members(segments),
            segment_scores=gather_segment_scores(fits, len(names)),
        )


def models_to_check(record: CVRecord, *, is_always: bool) -> list[int]:
    """Return the models to score on halves: the leader, and each rival that is not far behind.

    That follows from the scores, never from the ROPE or the confidence level. The rule is the table
    under "The check" in docs/methods.md. `is_always` is for "half_sample", which spares none.
    """
    models = list(range(len(record.names)))
    if len(models) == 1:
        return []
    if is_always or record.segments:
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


def count_members(segments: Segments | None) -> dict[Segment, int]:
    """Return the number of rows in each segment."""
    return dict(zip(segments.names, map(len, segments.members()), strict=True)) if segments else {}


def gather_halves(
    record: CVRecord,
    splits: Splits,
    by_model: Mapping[int, Sequence[Fit]],
    errors: dict[str, str],
    outputs: tuple[KeptOutputs, ...],
) -> Halves:
    """Return the halves of a record from some models' fits on them. The other models get NaN."""

    def blank(main: dict[str, Array]) -> dict[str, Array]:
        return {key: np.full((*x.shape[:-1], len(splits)), np.nan) for key, x in main.items()}

    scores, by_segment = blank(record.scores), blank(record.segment_scores)
    for model, fits in by_model.items():
        for metric, values in gather_scores(fits, 1).items():
            scores[metric][model] = values[0]
        for metric, values in gather_segment_scores(fits, 1).items():
            by_segment[metric][model] = values[0]
    return Halves(
        splits=splits, scores=scores, segment_scores=by_segment, errors=errors, outputs=outputs
    )


def gather_scores(fits: Sequence[Fit], n_models: int) -> dict[str, Array]:
    """Return each metric's scores, (n_models, n_splits), from fits that come split by split."""
    if any(fit.scores.keys() != fits[0].scores.keys() for fit in fits):
        raise ValueError("scoring must return the same metrics for every model and split.")
    return {
        metric: np.reshape([fit.scores[metric] for fit in fits], (-1, n_models)).T.copy()
        for metric in fits[0].scores
    }


def gather_segment_scores(fits: Sequence[Fit], n_models: int) -> dict[str, Array]:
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
    setup: Setup,
    models: Sequence[ModelNotes],
    splits: Splits,
    fits: Sequence[Fit],
    seed: int,
    keeping: Keeping,
) -> CVRun:
    """Return the outputs, weights and warnings of a run, from fits that come split by split."""
    weights = setup.weights
    by_model = [fits[model :: len(models)] for model in range(len(models))]
    if weights and fits[0].scores.keys() != setup.metrics.keys():
        # One weighted callable returned all the metrics.
        weights = dict.fromkeys(fits[0].scores, *weights.values())
    notes, outputs = [], []
    for model, own_fits in zip(models, by_model, strict=True):
        texts = [fit.warning for fit in own_fits if fit.warning]
        cut = _gather_cuts(own_fits, splits.n_repeats)
        notes.append(replace(model, n_warned=len(texts), first_warning="".join(texts[:1]), cut=cut))
        for fit in own_fits:
            fit.kept.pop(AT_THRESHOLD if cut else "predict", None)  # which `predictions` holds
        outputs.append(gather_outputs(own_fits, splits.tests(), splits.repeat_of, setup.y))
    return CVRun(
        y=setup.y,
        predictions=_gather_predictions(setup, splits, by_model),
        groups=setup.groups,
        weights=weights,
        models=tuple(notes),
        pos_label=setup.pos_label,
        seed=seed,
        outputs=tuple(outputs),
        keeping=keeping,
        offered_weights=setup.offered_weights,
        segments=setup.work.segments,
        index_checksums=None if setup.index is None else checksums_of(setup.index),
    ).changed(index=setup.index)


def _gather_cuts(fits: Sequence[Fit], n_repeats: int) -> Cut | None:
    """Return one model's threshold, if it has one, with the rows on it in the mean repeat."""
    cuts = [fit.cut for fit in fits if fit.cut]
    return replace(cuts[0], n_tied=sum(x.n_tied for x in cuts) / n_repeats) if cuts else None


def _gather_predictions(
    setup: Setup, splits: Splits, by_model: list[Sequence[Fit]]
) -> Encoded | Array | None:
    """Return the out-of-fold predictions, or None if some are unlike the target.

    The shape is (n_models, n_repeats, *y.shape). A row that a repeat did not test holds 0, which
    `CVRecord.predictions` masks.
    """
    if setup.y is None or not all(fit.predictions.shape[0] for fit in chain(*by_model)):
        return None
    labels = joint_labels(setup.y, (fit.predictions for fit in chain(*by_model)))
    shape = len(by_model), splits.n_repeats, *setup.y.shape
    stored = np.zeros(shape, code_type(len(labels)) if labels else np.float64)
    for split, test in enumerate(splits.tests()):
        for model, fits in enumerate(by_model):
            part = fits[split].predictions
            values = part.codes_in(labels) if isinstance(part, Encoded) else part
            stored[model, splits.repeat_of[split]][test] = values
    return Encoded(labels, stored) if labels else stored
