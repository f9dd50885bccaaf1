"""A record scored again from its kept outputs: on other metrics, thresholds or segments.

``retest`` calls `rescore`. Each fit is replayed through the code that scored it, with a stand-in
for the model, so that the new record is the one that a new run would leave. A closed form takes the
scorer's place wherever it gives the same score.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import eq
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils.metadata_routing import get_routing_for_object

from .._decision.catalogue import Findings
from .._decision.checks import of_spellings
from .._decision.options import UNCHANGED
from .._input.frames import check_same_order, checksums_of, has_index
from .._input.labels import Encoded, check_pos_label, label_array
from .._input.metric_names import scorer_of
from .._input.scorers import (
    check_metrics,
    is_sklearn_scorer,
    make_scorers,
    names_of,
    parts_of,
    scorer_names,
)
from .._input.segments import Segments, read_segments, segment_inputs, select_segments
from .._input.thresholds import CUT_METHODS, Cut, Threshold, check_one_scale, method_to_cut
from .._metrics.closed_scores import Outputs, as_taken, closed_score
from .._metrics.half_samples import N_HALVINGS
from .._metrics.probes import Probe
from .._metrics.stand_ins import StandIn
from .._metrics.table import known_of
from .._report.extras import require
from .._text import listed, printable
from .._typing import Array
from .._warnings import collected_warnings
from . import checks
from .evidence import CVEvidence
from .experiment import (
    count_members,
    gather_halves,
    gather_scores,
    gather_segment_scores,
    models_to_check,
)
from .fitting.fit import NOTHING, Fit, OnSplit, Workload
from .fitting.outputs import AT_THRESHOLD, Cutter
from .fitting.routing import Routes, takes_weights
from .fitting.segments import score_segments
from .fitting.substitutes import find_segment_labels
from .halves import halving_of
from .outputs import in_round, labels_of_outputs, read_cutters
from .record import CVRecord, CVRun, Halves, KeptOutputs, ModelNotes, why_not_kept
from .splits import Splits

# The findings that depend on the scorers or the segments, and are looked for again.
OF_SCORING = ("reversed_scorer", "unchecked_direction", "single_row_folds", "similar_spellings")


def rescore(
    evidence: CVEvidence,
    *,
    scoring: Any = UNCHANGED,
    threshold: Threshold = UNCHANGED,
    segments: Any = UNCHANGED,
    pos_label: Any = UNCHANGED,
) -> CVEvidence:
    """Return the evidence that a run with these arguments would have given on the same fits."""
    record = evidence.record
    run, splits = record.run, record.splits
    if not (run and splits):
        raise ValueError(f"retest cannot score the folds again. {why_not_kept(record)}")
    if run.y is None or run.predictions is None:
        raise ValueError(
            "retest cannot score the folds again, since predictions are kept only where they are "
            "labels or numbers shaped like y. Run the comparison again with these arguments."
        )
    if pos_label is not UNCHANGED:
        run = run.changed(pos_label=_check_pos_label(pos_label, run.y))
    if threshold is UNCHANGED:
        cuts = zip(record.names, run.models, strict=True)
        threshold = {name: model.cut.threshold for name, model in cuts if model.cut} or None
    cutters = read_cutters(threshold, record.names, run.y, run.pos_label)
    metrics = _read_metrics(record, scoring, classification=isinstance(run.y, Encoded))
    run = run.changed(segments=_read_segments(record, run, segments))
    scorer = _Scorer(record, run, metrics, cutters)

    findings = {code: x for code, x in record.findings.items() if code not in OF_SCORING}
    if scoring is not UNCHANGED:  # accuracy is no longer a mere default
        findings.pop("imbalanced_accuracy", None)
    findings |= scorer.look(splits)
    record = replace(scorer.score_main(splits), findings=findings)
    cuts = zip(record.names, record.run.models if record.run else (), strict=True)
    check_one_scale(threshold, {name: x.cut.of_probabilities for name, x in cuts if x.cut})
    if record.halves:
        is_strict = evidence.tests.ttest_method == "half_sample"
        record = replace(record, halves=scorer.score_halves(record, record.halves, is_strict))
    # The F-score test stands if its labels do, and it is run again anyway where there are weights.
    old = evidence.record.run
    is_current = old and not (cutters or old.weights or any(x.cut for x in old.models))
    return CVEvidence(record, evidence.tests, evidence.fscore_test if is_current else None)


def _check_pos_label(pos_label: Any, y: Encoded | Array | None) -> Any:
    if isinstance(y, Encoded):
        return check_pos_label(pos_label, "y", y.values)
    if pos_label is not None:
        raise ValueError(f"pos_label={pos_label!r} needs classifiers, and these models are none.")
    return None


def _read_metrics(record: CVRecord, scoring: Any, *, classification: bool) -> dict[str, Any]:
    """Return the metrics to score, which by default are the record's own."""
    if scoring is UNCHANGED:
        if own := [repr(metric) for metric in record.scores if metric not in record.scorer_names]:
            raise ValueError(
                f"A result keeps no scorers, so it cannot score {listed(own)} again. Pass scoring "
                "to retest too."
            )
        names = {metric: record.scorer_names[metric] for metric in record.scores}
        scoring = {key: x if x in scorer_names() else scorer_of(x) for key, x in names.items()}
    metrics = check_metrics(scoring, classification)
    for metric, scorer in metrics.items():
        if callable(scorer) and not is_sklearn_scorer(scorer):
            name = getattr(parts_of(scorer).function, "__name__", metric)
            raise TypeError(
                f"scoring holds the plain function {name!r}, which would be called as "
                "scorer(estimator, X, y), and a result holds neither the models nor X. Wrap a "
                "function of (y_true, y_pred) in sklearn.metrics.make_scorer, with "
                "greater_is_better=False for a loss, or run the comparison again."
            )
    return metrics


def _read_segments(record: CVRecord, run: CVRun, segments: Any) -> Segments | None:
    """Return the segments to score, which by default are the record's own."""
    if segments is UNCHANGED:
        if record.segments and not run.segments:
            raise ValueError(
                "An earlier release saved this result, without the rows of its segments. Pass "
                "segments to retest too, or segments=None to drop them."
            )
        return run.segments
    if segments is None:
        return None
    n_rows = record.design.n_rows or 0
    segments = select_segments(segments, None, n_rows)
    check_same_order(X=_with_index(np.empty(n_rows, bool), run.index), **segment_inputs(segments))
    for name, column in segment_inputs(segments).items():
        if run.index is None and run.index_checksums and has_index(column):
            in_order, in_any_order = map(eq, checksums_of(column.index), run.index_checksums)
            if in_any_order and not in_order:
                raise ValueError(
                    f"{name} holds the index values of X in another order than the run had. Pass "
                    "it in that order, such as with .loc[X.index]."
                )
    return read_segments(segments, n_rows)


def _with_index(values: Array, index: Any) -> Any:
    """Return values as pandas holds them under an index, or as they are if there is none."""
    if index is None:
        return values
    pandas = require("pandas")
    return (pandas.Series if values.ndim == 1 else pandas.DataFrame)(values, index=index)


class _Scorer:
    """Scores the kept outputs of a record's models, after checking that they hold what it takes."""

    def __init__(
        self, record: CVRecord, run: CVRun, metrics: dict[str, Any], cutters: Mapping[int, Cutter]
    ) -> None:
        assert run.y is not None
        self.record, self.y, self.cutters = record, run.y, cutters
        self.names = names_of(metrics)
        self.given_names = {metric: x for metric, x in metrics.items() if isinstance(x, str)}
        scorers, classification = make_scorers(metrics), isinstance(run.y, Encoded)
        weights = {
            metric: found
            for metric, scorer in scorers.items()
            if (found := self._weights_of(run, metric, scorer)) is not None
        }
        self.run = run.changed(weights=weights)
        params = {x: {"sample_weight": weights[x]} if x in weights else {} for x in scorers}
        # A scorer of the user's own may look its rows up by the index.
        y = _with_index(
            np.asarray(record.y), None if self.names.keys() == metrics.keys() else run.index
        )
        self.probe = Probe(y, classification=classification, params=params)
        self.work = Workload(
            X=np.empty((len(y), 0)),
            y=y,
            names=record.names,
            estimators=(),
            scorers=self.probe.prepare(scorers, run.pos_label),
            routes=Routes([], params, {}),
            classification=classification,
            segments=run.segments,
            segment_labels=find_segment_labels(run.y, run.segments),
            labels=labels_of_outputs(run.y),
        )
        for model in range(len(record.names)):
            self._check_outputs(model, run.outputs_of(model))

    def _weights_of(self, run: CVRun, metric: str, scorer: Any) -> Array | None:
        """Return the weights that a metric gets: those of the run, unless it declines them."""
        request = get_routing_for_object(scorer).score.requests.get("sample_weight")
        is_old = metric in self.names and self.names[metric] == self.record.scorer_names.get(metric)
        if is_old or (request and metric in run.weights):
            return run.weights.get(metric)
        # An older file holds only the weights of its own metrics.
        offered = run.offered_weights
        offered = next(iter(run.weights.values()), None) if offered is None else offered
        if offered is None or request is False or not takes_weights(metric, scorer, ()):
            return None
        return offered

    def _is_cut_already(self, model: int) -> bool:
        """Tell whether the record's labels of a model are those at the threshold that is asked."""
        old, cutter = self.record.run, self.cutters.get(model)
        if not (old and cutter and (cut := old.models[model].cut)):
            return False
        return cut.threshold == cutter.threshold and old.pos_label == self.run.pos_label

    def _check_outputs(self, model: int, kept: KeptOutputs) -> None:
        """Refuse a metric or a threshold that needs an output which a model did not keep."""
        name = printable(self.record.names[model])
        needs = {metric: parts_of(x).methods for metric, x in self.work.scorers.items()}
        if model in self.cutters and not self._is_cut_already(model):
            needs["threshold"] = CUT_METHODS
        for subject, methods in needs.items():
            if kept.keys() & set(methods):
                continue
            cause = why_not_kept(self.record) or (
                "The model lacks that method, or it failed, or no scorer of the run asked for it."
            )
            if not self.work.labels:
                cause = "Those are kept only for classifiers of one label a row, or multilabel."
            raise ValueError(
                f"{printable(subject)} needs {' or '.join(methods)}, which this result does not "
                f"hold for {name}. {cause}"
            )

    def look(self, splits: Splits) -> Findings:
        """Return the findings of `OF_SCORING`, as an `Experiment` looks for them."""
        run, scorers = self.run, self.work.scorers | self.given_names
        spelled = {
            "y": self.y.values if isinstance(self.y, Encoded) else (),
            "groups": run.groups.values if run.groups else (),
        }
        return (
            checks.of_scorers(self.probe, scorers)
            | checks.of_single_rows(self.probe, scorers, splits)
            | of_spellings(spelled | (run.segments.values_by_argument() if run.segments else {}))
        )

    def score_main(self, splits: Splits) -> CVRecord:
        """Return the record with new scores and predictions on the main splits."""
        by_model, notes, kept, predicted = [], [], [], []
        for model, old in enumerate(self.run.models):
            uncut = self.run.outputs_of(model, is_cut=False)
            outputs, cut = self._at_threshold(model, uncut, splits)
            by_model.append(list(self._replay(model, outputs, splits, splits.repeat_of)))
            notes.append(replace(_with_warnings(old, by_model[-1]), cut=cut))
            kept.append({method: x for method, x in uncut.items() if cut or method != "predict"})
            predicted.append(outputs["predict"])
        predictions = self.run.predictions
        if isinstance(predictions, Encoded) and any(x.cut for x in (*notes, *self.run.models)):
            codes = [x.codes for x in predicted if isinstance(x, Encoded)]
            predictions = replace(predictions, codes=np.stack(codes))
        fits = [fit for on_split in zip(*by_model, strict=True) for fit in on_split]
        return replace(
            self.record,
            scores=gather_scores(fits, len(notes)),
            scorer_names=self.names,
            segments=count_members(self.run.segments),
            segment_scores=gather_segment_scores(fits, len(notes)),
            run=self.run.changed(models=tuple(notes), outputs=tuple(kept), predictions=predictions),
        )

    def score_halves(self, record: CVRecord, halves: Halves, is_strict: bool) -> Halves | None:
        """Score on the halves the models that a new run would fit there, as far as they were.

        A model that cannot be scored there is left out, unless `is_strict`. The halves of an older
        file hold no outputs, and are dropped.
        """
        if not halves.outputs:
            return None
        splits, errors, by_model = halves.splits, {}, {}
        is_always = halves.n_halvings >= N_HALVINGS["half_sample"]
        wanted = models_to_check(record, is_always=is_always)
        for model, (name, uncut) in enumerate(zip(record.names, halves.outputs, strict=True)):
            if not uncut and name in halves.errors:
                errors[name] = halves.errors[name]
            if not uncut or model not in wanted:
                continue
            try:
                with collected_warnings(filters=[]):
                    outputs, _ = self._at_threshold(model, uncut, splits)
                    by_model[model] = list(self._replay(model, outputs, splits, halving_of(splits)))
            except Exception as error:
                if is_strict:
                    error.add_note("That split is a half-sample, which holds half of the rows.")
                    raise
                errors[name] = f"{type(error).__name__}: {error}"
        return gather_halves(record, splits, by_model, errors, halves.outputs)

    def _at_threshold(
        self, model: int, uncut: KeptOutputs, splits: Splits
    ) -> tuple[KeptOutputs, Cut | None]:
        """Return a model's outputs with "predict" at its threshold, and what was cut."""
        cutter, own = self.cutters.get(model), uncut["predict"]
        if not (cutter and isinstance(own, Encoded)):
            return uncut, None
        is_main = splits is self.record.splits
        if uncut.keys().isdisjoint(CUT_METHODS) and self._is_cut_already(model):
            labels = self.run.outputs_of(model)["predict"] if is_main else uncut[AT_THRESHOLD]
            return uncut | {"predict": labels}, self.run.models[model].cut
        method = method_to_cut(cutter.name, list(uncut))
        output = np.asarray(uncut[method])
        # The halvings test every row, and a repeat perhaps only some.
        tested = splits.tested() if is_main else slice(None)
        flags, cut = cutter.flags(method, output[tested], is_flat=output.ndim == 2)
        codes, positive = np.zeros_like(own.codes), own.values.index(cutter.positive)
        codes[tested] = flags if positive else ~flags
        cut = replace(cut, n_tied=cut.n_tied / len(codes))
        return uncut | {"predict": replace(own, codes=codes)}, cut

    def _replay(
        self, model: int, outputs: KeptOutputs, splits: Splits, round_of: Sequence[int]
    ) -> Iterator[Fit]:
        """Yield the scores of one model on each split, as a fit would have returned them."""
        for split, test in enumerate(splits.tests()):
            if split == 0 or round_of[split] != round_of[split - 1]:
                scored = _InRound(self, in_round(outputs, round_of[split]))
            try:
                yield scored.replay(test)
            except Exception as error:
                name = self.record.names[model]
                error.add_note(f"This happened to model {name!r} on split {split}.")
                raise


class _InRound(OnSplit):
    """One model's outputs in one round, which score any split of that round."""

    def __init__(self, scorer: _Scorer, outputs: Outputs) -> None:
        super().__init__(scorer.work, StandIn({}, None), NOTHING)
        self.outputs, self.weights = outputs, scorer.run.weights
        self.known = {metric: known_of(name) for metric, name in scorer.names.items()}
        self.taken = {
            metric: as_taken(known, scorer.y, outputs, scorer.run.pos_label)
            for metric, known in self.known.items()
        }

    def replay(self, test: Array) -> Fit:
        self.estimator = self._stand_in(test)
        with collected_warnings() as caught:
            scores = self.score(test, self.estimator)
        return Fit(
            scores=scores,
            predictions=NOTHING,
            seconds=0.0,
            score_seconds=0.0,
            train_scores={},
            outputs=NOTHING,
            segment_scores=score_segments(
                self.work, test, self.estimator, self.score_on, [*scores]
            ),
            warning="".join(caught),
        )

    def _stand_in(self, test: Array) -> StandIn:
        """Return a model that gives what the fit gave on its test rows, and knows its labels."""
        outputs, labels = {}, self.work.labels
        classes = label_array(labels) if labels else None
        for method, output in self.outputs.items():
            if isinstance(output, Encoded):
                outputs[method] = Encoded(output.values, output.codes.take(test, axis=0)).decode()
                continue
            outputs[method] = part = output.take(test, axis=0)
            if part.ndim > self.work.y.ndim and not (is_seen := ~np.isnan(part[0])).all():
                outputs[method], classes = part[:, is_seen], label_array(labels)[is_seen]
        if labels and self.work.y.ndim > 1:  # by which scikit-learn tells a multilabel target
            classes = np.tile(label_array(labels), (self.work.y.shape[1], 1))
        return StandIn(outputs, classes)

    def score_on(self, metric: str, rows: Array, output: Callable[[str], Any]) -> dict[str, float]:
        if taken := self.taken.get(metric):
            weights = self.weights[metric].take(rows) if metric in self.weights else None
            if (score := closed_score(self.known[metric], taken.take(rows), weights)) is not None:
                return {metric: score}
        return super().score_on(metric, rows, output)


def _with_warnings(model: ModelNotes, fits: Sequence[Fit]) -> ModelNotes:
    """Return a model's notes with the warnings of the new metrics, in place of the old ones'.

    A fit notes only its first warning, so those of the model itself stand.
    """
    if model.n_warned and not model.first_warning.startswith(UndefinedMetricWarning.__name__):
        return model
    texts = [fit.warning for fit in fits if fit.warning]
    return replace(model, n_warned=len(texts), first_warning="".join(texts[:1]))
