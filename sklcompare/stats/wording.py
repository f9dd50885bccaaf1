"""The two tests' results in words and tables, shared by every report."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from scipy.special import ndtri

from .._text import Table, counted, level, listed, number, percent, pvalue, short_names, shown, wrap

if TYPE_CHECKING:
    from .._labels import Label
    from .fscore import FScoreDifference, FScoreTestResult
    from .ttest import TTestResult

MAX_LABEL_ROWS = 20


def headline(test: TTestResult, metric: str = "score") -> str:
    """Say which model to take and how sure that is."""
    a, b = map(shown, test.names)
    ahead, behind, chance = _leader(test)
    if test.verdict == "equivalent":
        if test.scale == test.mean_difference == 0:
            return f"{a} and {b} are equivalent{on(metric)}: they scored the same on every split."
        return (
            f"{a} and {b} are practically equivalent{on(metric)}: they differ by less than "
            f"{test.rope:.4g} (probability {probability(test, test.prob_equivalent)})."
        )
    if test.verdict != "inconclusive":
        return f"{ahead} is better than {behind}{on(metric)}{by(test)} (probability {chance})."
    low, high = test.interval()
    if low > 0 or high < 0:
        return (
            f"Inconclusive: {ahead} is better than {behind}{on(metric)}, but perhaps by less than "
            f"the {test.rope:.4g} that matters."
        )
    advice = f", but {ahead} is the safe choice" * (test.a_not_worse or test.b_not_worse)
    return f"Inconclusive: the data cannot tell whether {a} or {b} is better{on(metric)}{advice}."


def explanation(test: TTestResult) -> str:
    """Say what is known of the difference and, without a verdict, what is missing."""
    if test.scale == 0:
        return ""
    ahead, behind, chance = _leader(test)
    low, high = sorted(end * math.copysign(1, test.mean_difference) for end in test.interval())
    least, most = (number(abs(end), test.scale) for end in (low, high))
    sentences = [
        f"{ahead} is between {least}{' worse' * (low < 0)} and {most} better than {behind} "
        f"({level(test.confidence_level)} interval)."
    ]
    if test.verdict != "inconclusive":
        return sentences[0]
    if max(test.prob_a_better, test.prob_b_better) > 0.5:
        sentences.append(
            f"The probability that {ahead} is better{by(test)} is {chance}, but a verdict "
            f"takes {level((1 + test.confidence_level) / 2)}."
        )
    elif test.prob_equivalent > 0.5:
        sentences.append(
            f"Equivalence has probability {percent(test.prob_equivalent)}, but a verdict "
            f"takes the whole interval within {test.rope:.4g} of zero."
        )
    if test.a_not_worse or test.b_not_worse:
        sentences.append(f"It is safe to say that {ahead} is not worse{by(test)}.")
    if _repeats_could_settle(test):
        sentences.append("More repeats might settle it.")
    else:
        sentences.append("More repeats are unlikely to settle it; that takes more data.")
    return " ".join(sentences)


def _leader(test: TTestResult) -> tuple[str, str, str]:
    """Return the name ahead, the name behind, and the probability of the lead."""
    a, b = map(shown, test.names)
    if (test.mean_difference >= 0) == test.greater_is_better:
        return a, b, probability(test, test.prob_a_better)
    return b, a, probability(test, test.prob_b_better)


def on(metric: str) -> str:
    return "" if metric == "score" else f" on {shown(metric)}"


def by(test: TTestResult) -> str:
    return f" by more than {test.rope:.4g}" if test.rope else ""


def _repeats_could_settle(test: TTestResult) -> bool:
    # Endless repeats remove only the 1/n term of the variance.
    ratio = test.test_train_ratio
    floor = test.scale * math.sqrt(ratio / (ratio + 1 / (test.df + 1)))
    half_width = float(ndtri((1 + test.confidence_level) / 2)) * floor
    return abs(abs(test.mean_difference) - test.rope) > half_width


def probability(test: TTestResult, value: float) -> str:
    return percent(value, certain=test.scale == 0)


def constant_difference(test: TTestResult) -> str:
    return (
        f"{listed(test.names)} differ by {abs(test.mean_difference):.4g} on every split, so the "
        "test sees no noise and claims a certainty that it cannot have; check that the splits "
        "differ, and use more rows or a finer metric."
    )


def design(test: TTestResult) -> str:
    n_splits = test.df + 1
    if test.n_folds is None:
        return f"{n_splits:,} splits with a test-to-train ratio of {test.test_train_ratio:.3g}"
    return f"{counted(n_splits // test.n_folds, 'repeat')} of {test.n_folds} folds"


def interval(test: TTestResult) -> str:
    return " to ".join(number(end, test.scale, signed=True) for end in test.interval())


def ttest_table(tests: Mapping[str, TTestResult]) -> Table:
    """Lay out one column for each metric."""
    first = next(iter(tests.values()))
    a, b = map(shown, first.names)
    winners = {"a_better": a, "b_better": b}
    columns = [
        (
            number(test.mean_a, test.scale),
            number(test.mean_b, test.scale),
            number(test.mean_difference, test.scale, signed=True),
            interval(test),
            f"{test.rope:.4g}" if test.rope else "none",
            probability(test, test.prob_a_better),
            probability(test, test.prob_equivalent) if test.rope or not test.scale else "-",
            probability(test, test.prob_b_better),
            pvalue(test.pvalue),
            f"{winners[test.verdict]} better" if test.verdict in winners else test.verdict,
        )
        for test in tests.values()
    ]
    captions = (
        *(a, b, "difference", f"{level(first.confidence_level)} interval", "ROPE"),
        *(f"P({a} better)", "P(equivalent)", f"P({b} better)"),
        *(f"p-value ({first.alternative})", "verdict"),
    )
    notes = [f"Differences are {a} minus {b}."]
    if any(test.rope for test in tests.values()):
        notes.append("The ROPE is the largest difference that does not matter.")
    return Table(
        f"Mean scores over {design(first)}",
        ["", *map(shown, tests)],
        list(zip(captions, *columns, strict=True)),
        " ".join([*notes, direction(first, *tests)]).strip(),
    )


def direction(test: TTestResult, *metrics: str) -> str:
    if not test.greater_is_better:
        return "Lower is better."
    if any(metric.startswith("neg_") for metric in metrics):
        return "A neg_ metric is a loss with its sign flipped, so closer to zero is better."
    return "Higher is better, also below zero." * (min(test.mean_a, test.mean_b) < 0)


def ttest_text(test: TTestResult) -> str:
    opening = "\n".join(filter(None, [headline(test), wrap(explanation(test))]))
    return f"{opening}\n\n{ttest_table({'score': test})}"


def fscore_name(beta: float) -> str:
    return {0: "precision", math.inf: "recall"}.get(beta, f"F{beta:g}")


def telling_labels(test: FScoreTestResult) -> dict[Label, FScoreDifference]:
    """Return the labels in order or, of many, those with the clearest differences."""
    rows = list(test.per_label.items())
    if len(rows) > MAX_LABEL_ROWS:
        rows.sort(key=lambda row: (row[1].pvalue, -abs(row[1].difference)))
    return dict(rows[:MAX_LABEL_ROWS])


def fscore_table(test: FScoreTestResult) -> Table:
    rows = [(shown(label), row) for label, row in telling_labels(test).items()]
    notes = [
        f"Permutation test ({test.alternative}). Adjusted p allows for testing "
        f"{counted(len(test.per_label), 'label')}."
    ]
    if left_out := len(test.per_label) - len(rows):
        notes.append(f"Left out: {counted(left_out, 'label')} with larger p-values.")
    if test.overall:
        rows.append((f"{test.average} average", test.overall))
    return Table(
        f"Per-label {fscore_name(test.beta)}",
        ["label", *short_names(test.names), "difference", "p", "adjusted p", "method"],
        [
            [
                *(label, f"{row.score_a:.3f}", f"{row.score_b:.3f}"),
                number(row.difference, 0.01, signed=True),
                *(pvalue(row.pvalue), pvalue(row.adjusted_pvalue)),
                "exact" if row.method == "exact" else "sampled",
            ]
            for label, row in rows
        ],
        " ".join(notes),
    )


def fscore_text(test: FScoreTestResult) -> str:
    a, b = map(shown, test.names)
    score = fscore_name(test.beta)
    claim = {
        "two-sided": f"{a} and {b} differ in {score}",
        "greater": f"{a} has a higher {score} than {b}",
        "less": f"{a} has a lower {score} than {b}",
    }[test.alternative]
    return (
        f"Null hypothesis: the predictions of {a} and {b} are interchangeable.\n"
        f"Alternative: {claim}.\n\n{fscore_table(test)}"
    )
