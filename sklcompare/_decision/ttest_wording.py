"""One t-test as people read it, in words, and several in a table.

`show_test` prepares a `TTestResult` for readers, and the other functions word it from the side of
A, the candidate. A bare test prints `blocks`. The reports and plots of `_results` use the same
parts, so that one answer always has the same words.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from scipy.special import ndtri

from .._input.scorers import UNNAMED
from .._input.words import GAINS, is_among
from .._metrics.table import known_of, loss_name
from .._report.blocks import Block, Headline, Paragraph, Table
from .._text import MAX_TEXT, counted, level, number, p_title, percent, pvalue, short_names
from .._typing import Alternative
from .metric_wording import metric_title
from .planning import detectable

if TYPE_CHECKING:
    from .ttest import TTestResult, Verdict

# What each alternative becomes when the scores are negated.
MIRRORED: dict[Alternative, Alternative] = {
    "two-sided": "two-sided",
    "greater": "less",
    "less": "greater",
}


@dataclass(frozen=True, kw_only=True)
class ShownTest:
    """A test as reports and plots show it, with a negated loss turned back into the loss."""

    test: TTestResult
    key: str  # the metric, as the user named it
    metric: str  # its printable name, which for a negated loss is that of the loss
    sign: int  # what the data's scores are multiplied by: -1 for a negated loss
    rope_share: float | None  # a relative ROPE, as the fraction that the user gave
    limit: float  # the largest difference that the metric allows

    @property
    def ends(self) -> tuple[float, float]:
        """The interval of the difference, within what is possible."""
        return max(self.test.low, -self.limit), min(self.test.high, self.limit)

    @property
    def lead(self) -> tuple[float, float]:
        """The least and the most by which A is better."""
        low, high = self.ends
        return (low, high) if self.test.greater_is_better else (-high, -low)

    @property
    def names(self) -> list[str]:
        return short_names(self.test.names, MAX_TEXT)

    @property
    def on(self) -> str:
        """The phrase " on <metric>", or nothing for scores that came with no metric."""
        return "" if self.metric == UNNAMED else f" on {self.metric}"

    @property
    def rope(self) -> str:
        """The ROPE as text. A relative one is in per cent, with its value in brackets."""
        if self.rope_share:
            return f"{level(self.rope_share)} ({number(self.test.rope, self.test.rope)})"
        return f"{self.test.rope:.4g}"

    @property
    def by(self) -> str:
        """The phrase " by more than <rope>", or nothing if there is no ROPE."""
        return f" by more than {self.rope}" if self.test.rope else ""

    def number(self, value: float, *, signed: bool = False) -> str:
        """Format a score or a difference to the digits that this test's noise warrants."""
        return number(value, self.test.scale, signed=signed)

    def percent(self, probability: float) -> str:
        """Format a probability, as 0% or 100% only if the test has no noise."""
        return percent(probability, certain=self.test.scale == 0)


def show_test(
    test: TTestResult,
    *,
    metric: str = UNNAMED,
    scorer: str | None = None,
    names: Sequence[str] | None = None,
    rope_share: float | None = None,
) -> ShownTest:
    """Prepare a test for readers, showing a ``neg_`` metric as the loss that it is.

    `scorer` is scikit-learn's name for the metric, where the user keyed it otherwise. `names`
    replace the test's own.
    """
    if names is not None:
        test = replace(test, names=(names[0], names[1]))
    limit, highest = _largest_difference(scorer or metric, test), max(test.mean_a, test.mean_b)
    loss = shown_loss(metric, scorer, highest, greater_is_better=test.greater_is_better)
    title = metric_title(metric, loss)
    shown = ShownTest(
        test=test, key=metric, metric=title, sign=1, rope_share=rope_share, limit=limit
    )
    if not loss:
        return shown
    as_loss = replace(
        test,
        mean_a=-test.mean_a,
        mean_b=-test.mean_b,
        mean_difference=-test.mean_difference,
        statistic=-test.statistic,
        alternative=MIRRORED[test.alternative],
        greater_is_better=False,
    )
    return replace(shown, test=as_loss, sign=-1)


def shown_loss(metric: str, scorer: str | None, highest: float, *, greater_is_better: bool) -> str:
    """Return the name of the loss that reports show in place of a metric, or else nothing."""
    # Scores that are positive, or declared a loss, are shown as they are, whatever their name.
    return loss_name(metric, scorer) if greater_is_better and highest <= 0 else ""


def _largest_difference(scorer: str, test: TTestResult) -> float:
    """Return the most by which two scores on this metric can differ, or infinity if unknown."""
    may_be_per_cent = max(abs(test.mean_a), abs(test.mean_b)) > 1
    return math.inf if may_be_per_cent else known_of(scorer).max_difference or math.inf


class Advice(NamedTuple):
    """A headline: what to do, and the finding that is the reason for it."""

    action: str
    finding: str  # of the metric alone, with both models named
    about: str = ""  # the model that the action names

    def __str__(self) -> str:
        return f"{self.action}: {with_pronoun(self.finding, self.about)}."


def with_pronoun(clause: str, name: str) -> str:
    """Call a model "it", where it was just named and the clause is about it."""
    is_about = clause.startswith((f"{name} is ", f"{name} may "))
    return f"it{clause.removeprefix(name)}" if name and is_about else clause


def blocks(test: TTestResult) -> list[Block]:
    """Return the report of a bare test."""
    shown = show_test(test)
    title = f"Mean scores over {design(test)}" if test.n_splits else "Scores on a held-out set"
    headline = advice(shown)
    if test.borderline and answer(test) != "undecided":  # unstable models give such calls by chance
        headline = Advice("Borderline", headline.finding)
    found: list[Block] = [
        Headline(str(headline), explanation(shown)),
        table([shown], title=title),
    ]
    if answer(test) == "undecided" and repeats_could_settle(test):
        found.append(Paragraph("More repeats might settle it."))
    if test.borderline:
        found.append(Paragraph(borderline(confirm="ModelComparator checks such calls by itself")))
    return found


def answer(test: TTestResult, verdict: Verdict | None = None) -> str:
    """Say what a test shows of A, in the one word that every part of a report uses.

    A slice brings a `verdict` of its own, which allows for the number of slices.
    """
    verdict = verdict or test.verdict
    if test.is_withheld:
        return "no verdict"
    if verdict == "inconclusive":
        return "good enough" if test.a_not_worse else "undecided"
    return {"a_better": "better", "b_better": "worse", "equivalent": "equivalent"}[verdict]


def advice(shown: ShownTest) -> Advice:
    """Say what to do with A, the candidate, and why."""
    test, on, (a, b), (least, most) = shown.test, shown.on, shown.names, shown.lead
    match answer(test):
        case "no verdict":
            return Advice("No verdict", "the answer was withheld, for the reason in its warning")
        case "better":
            chance = shown.percent(test.prob_a_better)
            finding = f"{a} is better than {b}{on}{shown.by} (probability {chance})"
            return Advice(f"Choose {a}", finding, a)
        case "worse":
            chance = shown.percent(test.prob_b_better)
            finding = f"{a} is worse than {b}{on}{shown.by} (probability {chance})"
            return Advice(f"Hold {a} back", finding, a)
        case "equivalent":
            how = f"to within {shown.rope} (probability {shown.percent(test.prob_equivalent)})"
            if test.scale == test.mean_difference == 0:
                how = "with the same scores"
            return Advice("Choose either", f"{a} is equivalent to {b}{on}, {how}")
        case "good enough":
            finding = f"{a} is at most {shown.number(-least)} worse than {b}{on}, and may be better"
            if least > 0:
                finding = f"{a} is ahead of {b}{on}, though perhaps by less than {shown.rope}"
            return Advice(f"{a} is good enough", finding, a)
    if most < 0:
        return Advice(
            "Undecided", f"{a} is behind {b}{on}, though perhaps by less than {shown.rope}"
        )
    if test.b_not_worse:
        best = shown.number(most)
        return Advice("Undecided", f"{a} is at most {best} better than {b}{on}, and may be worse")
    return Advice("Undecided", f"{a} may be better or worse than {b}{on}")


def explanation(shown: ShownTest, n_rows: int | None = None) -> str:
    """Say what is known of the difference and, if A is undecided, what is missing.

    `n_rows` is the number of rows behind the test, where that is known.
    """
    test, (a, b), (least, most) = shown.test, shown.names, shown.lead
    low, high = shown.number(abs(least)), shown.number(abs(most))
    between = f"{low} and {high} better" if least >= 0 else f"{low} worse and {high} better"
    if most < 0:
        between = f"{high} and {low} worse"
    sentences = []
    if test.scale and not test.is_withheld:
        interval = f"{level(test.confidence_level)} interval"
        sentences.append(f"{a} is between {between} than {b}{shown.on} ({interval}).")
    if answer(test) == "undecided":
        sentences += _what_is_missing(shown, n_rows)
    return " ".join([*sentences, *assumed_direction(shown)])


def _what_is_missing(shown: ShownTest, n_rows: int | None) -> list[str]:
    """Say how far an undecided test is from a verdict, and what difference it could detect."""
    test, sentences = shown.test, []
    if (chance := max(test.prob_a_better, test.prob_b_better)) > 0.5:
        ahead = shown.names[test.prob_b_better > 0.5]
        sentences.append(
            f"The probability that {ahead} is better{shown.by} is {percent(chance)}, "
            f"but a verdict needs {level((1 + test.confidence_level) / 2)}."
        )
    elif test.prob_equivalent > 0.5:
        sentences.append(
            f"The probability that they are equivalent is {percent(test.prob_equivalent)}, but a "
            f"verdict needs the whole interval to lie within {shown.rope} of zero."
        )
    if (difference := detectable(test)) < shown.limit:
        sentences.append(
            f"These {f'{n_rows:,} rows' if n_rows else 'data'} have an 80% chance of detecting a "
            f"true difference of {shown.number(difference)}."
        )
    return sentences


def assumed_direction(shown: ShownTest) -> list[str]:
    """Say which way was taken as better, unless the metric's name tells it."""
    is_higher = shown.test.greater_is_better
    if shown.sign < 0 or (is_higher and is_among(shown.key, GAINS)):
        return []
    return [f"A {'higher' if is_higher else 'lower'} {shown.metric} counts as better."]


def repeats_could_settle(test: TTestResult) -> bool:
    """Tell whether endless repeats would give a verdict, if the mean difference stayed as it is.

    The variance is that of "The correlated t-test" in docs/methods.md.
    """
    if test.method != "corrected" or not test.n_splits:
        return False
    # Endless repeats remove only the 1/n term of the variance.
    ratio = test.test_train_ratio
    floor = test.scale * math.sqrt(ratio / (ratio + 1 / test.n_splits))
    half_width = float(ndtri((1 + test.confidence_level) / 2)) * floor
    return abs(abs(test.mean_difference) - test.rope) > half_width


def borderline(*, confirm: str, subject: str = "This") -> str:
    """Return the sentence on a borderline call. `confirm` is the setting's advice."""
    return f"{subject} is a borderline call, and may be chance with unstable models; {confirm}."


def design(test: TTestResult) -> str:
    """Describe the splits behind a test, such as "5 repeats of 5 folds"."""
    n_splits = test.n_splits or 0
    if test.n_folds is None:
        return f"{n_splits:,} splits with a test-to-train ratio of {test.test_train_ratio:.3g}"
    return f"{counted(n_splits // test.n_folds, 'repeat')} of {test.n_folds} folds"


def interval(shown: ShownTest) -> str:
    return " to ".join(shown.number(end, signed=True) for end in shown.ends)


def table(
    shown_tests: Sequence[ShownTest],
    *,
    title: str,
    deviations: Sequence[Sequence[float | None]] = (),
    notes: Sequence[str] = (),
) -> Table:
    """Lay out the table of scores, with one column for each metric and the main one first.

    `deviations` holds, for each metric, the standard deviations of A and B over the splits or runs.
    """
    first, (a, b) = shown_tests[0].test, shown_tests[0].names
    captions = [a, b, "difference", f"{level(first.confidence_level)} interval"]
    captions += [p_title(adjusted=False), "answer"]
    columns = map(_column, shown_tests, deviations or [(None, None)] * len(shown_tests))
    legend = [f"Differences are {a} minus {b}.", *direction(shown_tests), _sides(shown_tests)]
    if not first.is_withheld:
        legend.append(_probabilities_sentence(shown_tests[0]))
    return Table(
        title=title,
        header=["", *(shown.metric for shown in shown_tests)],
        rows=list(zip(captions, *columns, strict=True)),
        note=" ".join([*legend, *notes]),
        part="scores",
    )


def _sides(shown_tests: Sequence[ShownTest]) -> str:
    """Say what the p-values test."""
    test, (a, _) = shown_tests[0].test, shown_tests[0].names
    sides = "two-sided"
    if test.alternative != sides:
        is_better = (test.alternative == "greater") == test.greater_is_better
        sides = f"one-sided, for {a} {'better' if is_better else 'worse'}"
    subject = "P-values test" if shown_tests[1:] else "The p-value tests"
    margin = ", however small" if any(shown.test.rope for shown in shown_tests) else ""
    return f"{subject} for any difference{margin} ({sides})."


def _probabilities_sentence(shown: ShownTest) -> str:
    """Return the sentence with the posterior's probabilities."""
    test, (a, b) = shown.test, shown.names
    parts = [f"{a} is better{shown.by} is {shown.percent(test.prob_a_better)}"]
    parts.append(f"for {b} it is {shown.percent(test.prob_b_better)}")
    if test.rope or not test.scale:
        parts.append(f"for equivalence {shown.percent(test.prob_equivalent)}")
    start = f"On {shown.metric}, the" if shown.on else "The"
    return f"{start} probability that {parts[0]}; {', and '.join(parts[1:])}."


def _column(shown: ShownTest, deviations: Sequence[float | None]) -> list[str]:
    test = shown.test
    return [
        score(test.mean_a, deviations[0], test.scale),
        score(test.mean_b, deviations[1], test.scale),
        shown.number(test.mean_difference, signed=True),
        interval(shown),
        pvalue(test.pvalue),
        answer(test),
    ]


def score(mean: float, deviation: float | None, resolution: float) -> str:
    """Format a score, with any standard deviation, to about two digits of `resolution`."""
    if deviation is None:
        return number(mean, resolution)
    resolution = resolution or deviation
    return f"{number(mean, resolution)} ± {number(deviation, resolution)}"


def direction(shown_tests: Sequence[ShownTest]) -> list[str]:
    """Say which way is better, wherever a reader could doubt it."""
    losses = [shown.metric for shown in shown_tests if not shown.test.greater_is_better]
    gains = [shown.test for shown in shown_tests if shown.test.greater_is_better]
    notes = []
    if losses:
        notes.append(f"Lower is better on {', '.join(losses)}." if gains else "Lower is better.")
    if any(min(test.mean_a, test.mean_b) < 0 for test in gains):
        notes.append(f"{'Elsewhere higher' if losses else 'Higher'} is better, also below zero.")
    return notes
