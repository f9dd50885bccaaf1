"""Reasons to doubt a comparison on a held-out set."""

import math
from collections.abc import Collection, Iterator, Mapping

from .._decision.diagnostics import (
    MIN_GROUPS,
    Diagnostic,
    constant_difference,
    identical_predictions,
    imbalanced_accuracy,
    reversed_scorers,
    unsafe_first,
)
from .._decision.slices import Slice
from .._decision.ttest import TTestResult
from .._utils.text import counted, listed, quoted, shown
from .checks import Findings
from .evidence import HoldoutEvidence, MetricEvidence, Sample
from .layout import Segment
from .metrics.jackknife import MAX_BLOCKS

MIN_DISAGREEMENTS = 20
MIN_CARRYING, MIN_UNITS_TO_TELL = 5, 50
MIN_SERIAL_ERRORS = 3  # standard errors of an autocorrelation


def diagnose(
    evidence: HoldoutEvidence,
    *,
    guarded: Mapping[str, TTestResult],
    segments: Mapping[Segment, Slice],
    names: tuple[str, ...],
) -> tuple[Diagnostic, ...]:
    """`guarded` holds the tests that the gate reads, the main metric's first."""
    metrics = {metric: evidence.metrics[metric] for metric in guarded}
    constant = [test for test in guarded.values() if math.isinf(test.statistic)]
    return unsafe_first(
        [
            *_of_outputs(evidence, guarded, names),
            *_of_groups(evidence.sample),
            *_of_time(evidence.sample, metrics),
            *_of_disagreements(evidence.sample, metrics, segments),
            *_of_outliers(evidence.sample, metrics),
            *(constant_difference(test, names) for test in constant[:1]),
        ]
    )


def _of_outputs(
    evidence: HoldoutEvidence, guarded: Collection[str], names: tuple[str, ...]
) -> Iterator[Diagnostic]:
    findings, metrics = evidence.findings, [evidence.metrics[metric] for metric in guarded]
    yield from reversed_scorers(findings.reversed_metrics, guarded)
    yield from imbalanced_accuracy(findings.majority_share)
    yield from _worse_than_chance(findings, metrics, names)
    if findings.stray_labels:
        methods = {found.method for found in metrics if found.uses_predict}
        yield _stray_labels(findings, methods, names)
    if findings.identical:
        yield identical_predictions()


def _worse_than_chance(
    findings: Findings, guarded: Collection[MetricEvidence], names: tuple[str, ...]
) -> Iterator[Diagnostic]:
    """Two such models are a slip. One may just be bad, unless its columns were picked by hand."""
    scores, labels = findings.mismatched_scores, findings.mismatched_labels
    are_scores_slips = all(scores) or (any(scores) and not findings.from_estimators)
    is_unsafe = any(all(labels) if found.uses_predict else are_scores_slips for found in guarded)
    culprits = [name for name, *flags in zip(names, scores, labels, strict=True) if any(flags)]
    check = "that the labels are coded alike"
    if any(scores) and not findings.from_estimators:
        check = f"pos_label, the order of any columns, and {check}"
    # Labels that stand in for the true ones are the cause, and are named as such.
    if culprits and not findings.seem_recoded:
        yield Diagnostic(
            "worse_than_chance",
            f"The predictions of {listed(culprits)} would be clearly better with the labels "
            f"swapped, which can reverse a verdict; check {check}.",
            unsafe=is_unsafe,
        )


def _stray_labels(
    findings: Findings, methods: Collection[str], names: tuple[str, ...]
) -> Diagnostic:
    """`methods` are those of the guarded metrics that score predicted labels."""
    strays = listed([quoted(label) for label in findings.stray_labels])
    counts = [
        f"{counted(count, 'row')} of {shown(name)}"
        for name, count in zip(names, findings.n_stray_rows, strict=True)
        if count
    ]
    effect = "so they count as misses; check that the labels are coded alike"
    if findings.seem_recoded:
        effect = (
            "and lack a label that many rows have; code them as the true labels are, such as "
            "with classes_[positions]"
        )
    elif "bootstrap" in methods:
        effect = (
            "and the scorer may average each model over labels of its own; give it labels=, or "
            "use a metric such as 'f1_macro'"
        )
    return Diagnostic(
        "stray_labels",
        f"The predictions hold {strays} ({listed(counts)}), which no row truly has, {effect}.",
        unsafe="bootstrap" in methods or findings.seem_recoded,
    )


def _of_groups(sample: Sample) -> Iterator[Diagnostic]:
    if sample.n_groups and sample.n_effective < MIN_GROUPS - 1e-9:
        n_equal = math.floor(sample.n_effective + 1e-9)
        groups = f"With only {sample.n_groups} groups,"
        if n_equal < sample.n_groups:
            groups = f"The {sample.n_groups:,} groups count as {n_equal} of equal size, so"
        yield Diagnostic(
            "few_groups",
            f"{groups} the interval is too narrow and the gate opens too easily; collect more "
            "groups, or demand more with confidence_level=0.99.",
            unsafe=True,
        )


def _of_time(sample: Sample, metrics: Mapping[str, MetricEvidence]) -> Iterator[Diagnostic]:
    posteriors = [found.whole for found in metrics.values()]
    n_blocks = min(posterior.n_blocks or MAX_BLOCKS for posterior in posteriors)
    if n_blocks < MAX_BLOCKS:
        yield Diagnostic(
            "few_blocks",
            f"The rows give only {n_blocks} nearly independent blocks of time, so the interval is "
            "wide and may still be too narrow; test on a longer period.",
        )
    autocorrelation = max(posterior.autocorrelation for posterior in posteriors)
    is_serial = autocorrelation > MIN_SERIAL_ERRORS / math.sqrt(_count_units(sample))
    if is_serial and not sample.time_ordered:
        yield Diagnostic(
            "serial_dependence",
            f"The rows are in order of date, and neighbours favour the same model (autocorrelation "
            f"{autocorrelation:.2f}), so the interval is too narrow; pass time_ordered=True.",
            unsafe=True,
        )
    if sample.time_ordered and sample.dates == "unsorted":
        yield Diagnostic(
            "serial_dependence",
            "The rows' dates are not in order, so the blocks of time_ordered=True mix "
            "periods and the interval is too narrow; sort the rows by date.",
            unsafe=True,
        )


def _of_disagreements(
    sample: Sample, metrics: Mapping[str, MetricEvidence], segments: Mapping[Segment, Slice]
) -> Iterator[Diagnostic]:
    places = {f"for {shown(metric)}": found.whole for metric, found in metrics.items()}
    main = next(iter(metrics.values()))
    for (name, part), posterior in zip(segments.items(), main.segments, strict=True):
        if posterior and part.verdict in ("a_better", "b_better"):
            places[f"in the segment {shown(name, 40)}"] = posterior
    for place, posterior in places.items():
        if (count := posterior.n_disagreeing) is not None and count < MIN_DISAGREEMENTS:
            yield Diagnostic(
                "few_disagreements",
                f"The models differ on {counted(count, _unit(sample))} {place}, too few for the "
                "bootstrap, which then is far too sure; use more rows, or a metric with a closed "
                "form, such as 'accuracy' or 'f1_macro'.",
                unsafe=True,
            )
            return


def _of_outliers(sample: Sample, metrics: Mapping[str, MetricEvidence]) -> Iterator[Diagnostic]:
    dominated = [
        metric
        for metric, found in metrics.items()
        if found.whole.n_carrying is not None and found.whole.n_carrying < MIN_CARRYING
    ]
    if dominated and _count_units(sample) >= MIN_UNITS_TO_TELL:
        yield Diagnostic(
            "few_rows_dominate",
            f"A few {_unit(sample)}s with huge losses carry most of the noise in "
            f"{listed(dominated)}, and another sample could hold more or none of them; look at "
            "them, and confirm with a metric that they sway less.",
        )


def _count_units(sample: Sample) -> int:
    return sample.n_groups or sample.n_rows


def _unit(sample: Sample) -> str:
    return "group" if sample.n_groups else "row"
