"""How a cross-validation was run, for the reports of pairs and of leaderboards."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from .._text import counted, listed, shown
from ..stats.decision import TTestResult
from . import ttest
from .blocks import Block, Folded, Paragraph
from .common import software
from .reading import Reading

if TYPE_CHECKING:
    from ..evaluation.record import CVRecord

MAX_MODELS = 10


def title(record: CVRecord, test: TTestResult) -> str:
    design, data = record.design, ""
    if design.n_rows:
        data = f", on {design.n_rows:,} rows"
        if design.n_groups:
            data += f" in {design.n_groups:,} groups"
    return f"Mean ± standard deviation over {ttest.design(test)}{data}"


def weights_note(record: CVRecord, readings: Mapping[str, Reading]) -> list[str]:
    weights = record.run.weights if record.run else {}
    weighted = [reading.metric for metric, reading in readings.items() if metric in weights]
    return [f"Rows are weighted by sample_weight in {listed(weighted)}."] if weighted else []


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{1000 * seconds:.{2 if seconds < 0.0995 else 3}g} ms"
    return f"{seconds:.3g} s" if seconds < 600 else f"{seconds / 60:,.0f} min"


def borderline(record: CVRecord, subject: str, *, method: str) -> Paragraph:
    """`method` is the one asked for, which the corrected test may have stood in for."""
    if method == "half_sample":
        confirm = "half-samples could not measure it, so only fresh data can confirm it"
    elif record.halves:
        confirm = "retest(ttest_method='half_sample') can confirm it, with no further fit"
    elif record.design.time_ordered:
        confirm = "a later period can confirm it"
    else:
        confirm = _way_to_half_samples(record)
    return Paragraph(ttest.borderline(subject=subject, confirm=confirm))


def _way_to_half_samples(record: CVRecord) -> str:
    if not record.run:
        return f"compare_estimators' {ttest.CONFIRM}"
    if record.design.allows_halves:
        return ttest.CONFIRM
    return f"given a number for cv, 3 or more fixed repeats and data to halve, {ttest.CONFIRM}"


def variance_note(method: str, fallbacks: Sequence[str]) -> list[str]:
    if method == "half_sample" and not fallbacks:
        return ["The variance was measured on half-samples."]
    return fallback_note(fallbacks)


def fallback_note(fallbacks: Sequence[str]) -> list[str]:
    if not fallbacks:
        return []
    where = listed(fallbacks)
    return [f"Half-samples showed no variance for {where}, so there the corrected test stands in."]


def evaluation(models: str, record: CVRecord, readings: Mapping[str, Reading]) -> str:
    design, run, first = record.design, record.run, next(iter(readings.values())).test
    details = [design.description] if design.description else []
    if design.n_groups:
        details.append(f"keeping each of {design.n_groups:,} groups whole")
    if design.n_dropped_repeats:
        details.append(f"after dropping {counted(design.n_dropped_repeats, 'duplicate repeat')}")
    if design.halving:
        details.append("in one round of successive halving")
    how = f" ({shown(', '.join(details), 400)})" if details else ""
    rows = f" of {design.n_rows:,} rows" if design.n_rows else ""
    main, *others = (
        f"{reading.metric} (weighted by sample)" if run and key in run.weights else reading.metric
        for key, reading in readings.items()
    )
    if not first.greater_is_better:
        main += ", of which lower is better"
    metrics = f"The metric was {main}."
    if others:
        metrics = f"The main metric was {main}, and we also scored {listed(others, 20)}."
    return (
        f"We compared {models} by cross-validation{rows}, on the same {ttest.design(first)}{how}. "
        f"{metrics}"
    )


def test_method(test: TTestResult, *, half_samples: bool) -> str:
    if half_samples:
        return (
            "The mean difference of the fold scores was read as a Student's t posterior, with its "
            "variance measured on half-samples: ten times, the data were dealt into two disjoint "
            f"halves, with a {test.n_folds}-fold cross-validation inside each. This builds on the "
            "half-sample variance of Nadeau and Bengio (2003); its scaling to the full data, by "
            "the ratio of the fold variances and a factor of 1.2, is sklcompare's own, and "
            "empirical."
        )
    repeated = ", in its form for repeated folds (Bouckaert and Frank 2004)" if test.n_folds else ""
    return (
        "Fold scores were compared with a t-test whose variance is corrected for overlapping "
        f"training sets (Nadeau and Bengio 2003){repeated}, with a test-to-train ratio of "
        f"{test.test_train_ratio:.3g}, and read as a Bayesian posterior (Corani and Benavoli 2015)."
    )


def provenance(record: CVRecord) -> list[str]:
    sentences = []
    if run := record.run:
        if len(run.models) <= MAX_MODELS:
            sentences += [
                f"{shown(model.shown_name)} was {shown(model.description, 600)}."
                for model in run.models
                if model.description not in ("", model.shown_name)
            ]
        sentences.append(f"The seed was random_state={run.seed}.")
    return [*sentences, software(record.versions)]


def folded(record: CVRecord, methods: str) -> Block:
    models = record.run.models if record.run and len(record.names) <= MAX_MODELS else ()
    recipes = [f"{shown(model.shown_name)}: {model.recipe}" for model in models]
    return Folded("Method", methods, recipes)
