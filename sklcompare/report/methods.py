"""A paragraph on what was run, for a paper."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._text import counted, level, listed, shown
from ..stats import wording

if TYPE_CHECKING:
    from ..evaluation.record import CVRecord
    from ..results.comparison import Comparison
    from ..results.leaderboard import Leaderboard
    from ..stats.fscore import FScoreTestResult
    from ..stats.ttest import TTestResult

MAX_RECIPES = 10


def of_comparison(result: Comparison) -> str:
    record, test = result.record, result.ttest
    sentences = [
        _evaluation(listed(result.names), record, list(result.ttests), test),
        _ttest(test),
        f"The verdict reads the central {level(test.confidence_level)} interval, and the p-value "
        f"is {_sides(test.alternative, result.names)}.",
    ]
    if result._options.relative_rope:
        sentences.append(f"The ROPE was set relative to the mean score of {shown(test.names[1])}.")
    for metric, other in result.ttests.items():
        if other.rope and metric != result.metric:
            sentences.append(f"The ROPE of {shown(metric)} was {other.rope:.4g}.")
    if result._picked_from > 2:
        sentences.append(
            f"The pair was taken from {result._picked_from:,} models, with no adjustment for that."
        )
    if result.fscore_test:
        sentences.append(_fscore_test(result.fscore_test, record, result.metric))
    return " ".join([*sentences, *_provenance(record)])


def of_leaderboard(board: Leaderboard) -> str:
    test, n_models = board.leader.ttest, len(board.rows)
    sentences = [
        _evaluation(counted(n_models, "model"), board.record, [board.metric], test),
        _ttest(test),
        "Each model was tested against the one with the best mean, and remains a contender unless "
        f"its probability of not trailing, multiplied by 2 x {n_models - 1:,} to allow for that "
        f"choice, is under {1 - test.confidence_level:.3g}.",
    ]
    if board.excluded:
        sentences.append(f"We left out {counted(len(board.excluded), 'search result')}.")
    return " ".join([*sentences, *_provenance(board.record)])


def _evaluation(models: str, record: CVRecord, metrics: list[str], test: TTestResult) -> str:
    design, run = record._design, record._run
    details = [design.description]
    if design.n_groups:
        details.append(f"keeping each of {design.n_groups:,} groups whole")
    if design.n_dropped_repeats:
        details.append(f"after dropping {counted(design.n_dropped_repeats, 'duplicate repeat')}")
    if design.halving:
        details.append("in one round of successive halving")
    how = shown(", ".join(filter(None, details)), 400)
    rows = f" of {record.splits.n_rows:,} rows" if record.splits else ""
    names = [shown(m) + " (weighted by sample)" * bool(run and m in run.weights) for m in metrics]
    others = f", and also {listed(names[1:], 20)}" if names[1:] else ""
    return (
        f"We compared {models} by cross-validation{rows}, on the same {wording.design(test)}"
        f"{f' ({how})' if how else ''}. The {'main ' * bool(others)}metric was {names[0]}"
        f"{'' if test.greater_is_better else ', of which lower is better'}{others}."
    )


def _ttest(test: TTestResult) -> str:
    rope = f"a region of practical equivalence (ROPE) of {test.rope:.4g}"
    return (
        "Fold scores were compared with the Bayesian correlated t-test (Nadeau and Bengio 2003; "
        f"Corani and Benavoli 2015), with a test-to-train ratio of {test.test_train_ratio:.3g} "
        f"and {rope if test.rope else 'no region of practical equivalence (ROPE)'}."
    )


def _sides(alternative: str, names: tuple[str, str]) -> str:
    if alternative == "two-sided":
        return alternative
    way = "higher" if alternative == "greater" else "lower"
    return f"one-sided, for {shown(names[0])} scoring {way}"


def _fscore_test(test: FScoreTestResult, record: CVRecord, metric: str) -> str:
    run = record._run
    rows = [*test.per_label.values(), *filter(None, [test.overall])]
    sampled = f"from {test.n_resamples:,} random swaps"
    ways = {row.method for row in rows}
    way = (
        "exact"
        if ways == {"exact"}
        else "exact where cheap and otherwise " * (len(ways) > 1) + sampled
    )
    return (
        f"The {'weighted ' * bool(run and metric in run.weights)}{wording.fscore_name(test.beta)} "
        f"of {counted(len(test.per_label), 'label')}"
        f"{f', with its {test.average} average,' if test.average else ''} was compared on the "
        f"out-of-fold predictions with a paired permutation test (Yeh 2000) that swaps "
        f"{'whole groups' if run and run.groups else 'rows'}; p-values are "
        f"{_sides(test.alternative, test.names)}, and {way}. Each repeat was tested alone, and "
        "we report twice the mean p-value (Rüschendorf 1982; Vovk and Wang 2020), adjusted "
        "across labels by Holm's method (Holm 1979)."
    )


def _provenance(record: CVRecord) -> list[str]:
    sentences = []
    if run := record._run:
        if len(run.models) <= MAX_RECIPES:
            pairs = zip(record.names, run.models, strict=True)
            recipes = "; ".join(f"{shown(name)}: {model.recipe}" for name, model in pairs)
            sentences.append(f"The models were {recipes}.")
        sentences.append(f"The seed was random_state={run.seed}.")
    software = [f"{name} {version}" for name, version in record._versions.items()]
    return [*sentences, f"We used {listed(software)}."]
