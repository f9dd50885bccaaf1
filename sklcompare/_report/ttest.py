"""One t-test as people read it, in words, and several in a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from scipy.special import ndtri

from .._decision.planning import detectable
from .._decision.ttest import TTestResult, gain
from .._utils.metrics import METRICS, UNNAMED
from .._utils.text import (
    MAX_TEXT,
    Table,
    counted,
    level,
    number,
    percent,
    pvalue,
    short_names,
    shown,
)
from .._utils.validation import Alternative
from .blocks import Block, Headline, Paragraph

MIRRORED: dict[Alternative, Alternative] = {
    "two-sided": "two-sided",
    "greater": "less",
    "less": "greater",
}

CONFIRM = "default test checks such calls, at the cost of more fits"


@dataclass(frozen=True, kw_only=True)
class ShownTest:
    test: TTestResult
    metric: str
    sign: int  # what the data's scores are multiplied by
    rope_share: float | None  # a relative ROPE

    @property
    def names(self) -> list[str]:
        return short_names(self.test.names, MAX_TEXT)

    @property
    def ahead_first(self) -> list[str]:
        return self.names if gain(self.test) >= 0 else self.names[::-1]

    @property
    def on(self) -> str:
        return "" if self.metric == UNNAMED else f" on {self.metric}"

    @property
    def rope(self) -> str:
        if self.rope_share:
            return f"{level(self.rope_share)} ({number(self.test.rope, self.test.rope)})"
        return f"{self.test.rope:.4g}"

    @property
    def by(self) -> str:
        return f" by more than {self.rope}" if self.test.rope else ""

    def number(self, value: float, *, signed: bool = False) -> str:
        return number(value, self.test.scale, signed=signed)

    def percent(self, probability: float) -> str:
        return percent(probability, certain=self.test.scale == 0)


def show_test(
    test: TTestResult,
    *,
    metric: str = UNNAMED,
    scorer: str | None = None,
    names: Sequence[str] | None = None,
    rope_share: float | None = None,
) -> ShownTest:
    """`scorer` is scikit-learn's name for the metric, where the user keyed it otherwise."""
    if names is not None:
        test = replace(test, names=(names[0], names[1]))
    loss = loss_name(metric, scorer)
    if not (loss and test.greater_is_better and max(test.mean_a, test.mean_b) <= 0):
        return ShownTest(test=test, metric=shown(metric), sign=1, rope_share=rope_share)
    as_loss = replace(
        test,
        mean_a=-test.mean_a,
        mean_b=-test.mean_b,
        mean_difference=-test.mean_difference,
        statistic=-test.statistic,
        alternative=MIRRORED[test.alternative],
        greater_is_better=False,
    )
    return ShownTest(test=as_loss, metric=shown(loss), sign=-1, rope_share=rope_share)


def loss_name(metric: str, scorer: str | None = None) -> str:
    """Return what to call a metric that is a known loss with its sign flipped, or nothing."""
    known = METRICS.get(scorer or metric)
    if not (known and known.loss):
        return ""
    return known.loss if scorer in (None, metric) else metric.removeprefix("neg_")


class Advice(NamedTuple):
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
    reading = show_test(test)
    found: list[Block] = [Headline(str(advice(reading)), explanation(reading))]
    if test.borderline:
        found.append(Paragraph(borderline(confirm=f"ModelComparator's {CONFIRM}")))
    title = f"Mean scores over {design(test)}" if test.n_splits else "Scores on a held-out set"
    return [*found, table([reading], title=title)]


def advice(reading: ShownTest) -> Advice:
    """Say what to do, and why."""
    test, on, (ahead, behind) = reading.test, reading.on, reading.ahead_first
    if test.is_withheld:
        return Advice("No verdict", "the answer was withheld, for the reason in its warning")
    if test.verdict == "equivalent":
        both = " and ".join(reading.names)
        if test.scale == test.mean_difference == 0:
            return Advice("Choose either", f"{both} are equivalent{on}, with the same scores")
        return Advice(
            "Choose either",
            f"{both} are practically equivalent{on}, to within {reading.rope} "
            f"(probability {reading.percent(test.prob_equivalent)})",
        )
    if test.verdict != "inconclusive":
        chance = reading.percent(max(test.prob_a_better, test.prob_b_better))
        finding = f"{ahead} is better than {behind}{on}{reading.by} (probability {chance})"
        return Advice(f"Choose {ahead}", finding, ahead)
    least, _ = _lead(test)
    if least > 0:
        finding = f"{ahead} is better than {behind}{on}, if perhaps by less than {reading.rope}"
    elif test.a_not_worse or test.b_not_worse:
        worst = reading.number(-least)
        finding = f"{ahead} is at most {worst} worse than {behind}{on}, and may be better"
    else:
        either = " or ".join(reading.names)
        return Advice("Do not choose on this evidence", f"either {either} may be better{on}")
    return Advice(f"{ahead} is a safe choice", finding, ahead)


def _lead(test: TTestResult) -> tuple[float, float]:
    """Return the interval of the lead of the model that is ahead."""
    low, high = (test.low, test.high) if test.greater_is_better else (-test.high, -test.low)
    return (low, high) if gain(test) >= 0 else (-high, -low)


def explanation(reading: ShownTest, n_rows: int | None = None) -> str:
    """Say what is known of the difference and, without a verdict, what is missing."""
    test, (ahead, behind) = reading.test, reading.ahead_first
    if test.scale == 0:
        return ""
    least, most = _lead(test)
    start = f"{reading.number(-least)} worse" if least < 0 else reading.number(least)
    known = (
        f"{ahead} is between {start} and {reading.number(most)} better than {behind} "
        f"({level(test.confidence_level)} interval)."
    )
    if test.verdict != "inconclusive" or test.is_withheld:
        return known
    sentences = [known]
    if (chance := max(test.prob_a_better, test.prob_b_better)) > 0.5:
        sentences.append(
            f"The probability that {ahead} is better{reading.by} is {percent(chance)}, but a "
            f"verdict takes {level((1 + test.confidence_level) / 2)}."
        )
    elif test.prob_equivalent > 0.5:
        sentences.append(
            f"Equivalence has probability {percent(test.prob_equivalent)}, but a verdict "
            f"takes the whole interval within {reading.rope} of zero."
        )
    if _repeats_could_settle(test):
        sentences.append("More repeats might settle it.")
    finds = f"would find a true difference of {reading.number(detectable(test))} four times in five"
    if n_rows:
        sentences.append(
            f"These {n_rows:,} rows {finds}; rows_needed(difference) tells how many rows a "
            "smaller one takes."
        )
    else:
        sentences.append(f"These data {finds}.")
    return " ".join(sentences)


def _repeats_could_settle(test: TTestResult) -> bool:
    if test.method != "corrected" or not test.n_splits:
        return False
    # Endless repeats remove only the 1/n term of the variance.
    ratio = test.test_train_ratio
    floor = test.scale * math.sqrt(ratio / (ratio + 1 / test.n_splits))
    half_width = float(ndtri((1 + test.confidence_level) / 2)) * floor
    return abs(abs(test.mean_difference) - test.rope) > half_width


def borderline(*, confirm: str, subject: str = "This") -> str:
    return f"{subject} is a borderline call, as unstable models can give by chance; {confirm}."


def design(test: TTestResult) -> str:
    n_splits = test.n_splits or 0
    if test.n_folds is None:
        return f"{n_splits:,} splits with a test-to-train ratio of {test.test_train_ratio:.3g}"
    return f"{counted(n_splits // test.n_folds, 'repeat')} of {test.n_folds} folds"


def interval(reading: ShownTest) -> str:
    ends = reading.test.low, reading.test.high
    return " to ".join(reading.number(end, signed=True) for end in ends)


def verdict(reading: ShownTest, code: str) -> str:
    a, b = reading.names
    return {"a_better": f"{a} better", "b_better": f"{b} better"}.get(code, code)


def table(
    readings: Sequence[ShownTest],
    *,
    title: str,
    deviations: Sequence[Sequence[float]] | None = None,
    notes: Sequence[str] = (),
) -> Table:
    """Lay out one column for each metric. `deviations` holds a pair for each."""
    first, (a, b) = readings[0].test, readings[0].names
    has_rope = any(reading.test.rope for reading in readings)
    beyond = " by over the ROPE" if has_rope else ""
    sides = "two-sided" if first.alternative == "two-sided" else _one_side(readings)
    captions = [
        *(a, b, "difference", f"{level(first.confidence_level)} interval", "ROPE"),
        *(f"P({a} better{beyond})", "P(equivalent)", f"P({b} better{beyond})"),
        *(f"p-value ({sides})", "verdict"),
    ]
    columns = [
        _column(reading, deviations[place] if deviations else (None, None))
        for place, reading in enumerate(readings)
    ]
    legend = [f"Differences are {a} minus {b}."]
    if has_rope:
        legend.append("The ROPE is the largest difference that does not matter.")
    return Table(
        title=title,
        header=["", *(reading.metric for reading in readings)],
        rows=list(zip(captions, *columns, strict=True)),
        note=" ".join([*legend, *direction(readings), *notes]),
    )


def _one_side(readings: Sequence[ShownTest]) -> str:
    """Name the alternative so that it holds in every column, of gains and of losses."""
    if all(reading.sign > 0 for reading in readings):
        return readings[0].test.alternative
    test = readings[0].test
    is_better = (test.alternative == "greater") == test.greater_is_better
    return f"{readings[0].names[0]} {'better' if is_better else 'worse'}"


def _column(reading: ShownTest, deviations: Sequence[float | None]) -> list[str]:
    test = reading.test
    return [
        score(test.mean_a, deviations[0], test.scale),
        score(test.mean_b, deviations[1], test.scale),
        reading.number(test.mean_difference, signed=True),
        interval(reading),
        reading.rope if test.rope else "none",
        reading.percent(test.prob_a_better),
        reading.percent(test.prob_equivalent) if test.rope or not test.scale else "-",
        reading.percent(test.prob_b_better),
        pvalue(test.pvalue),
        "withheld" if test.is_withheld else verdict(reading, test.verdict),
    ]


def score(mean: float, deviation: float | None, resolution: float) -> str:
    if deviation is None:
        return number(mean, resolution)
    resolution = resolution or deviation
    return f"{number(mean, resolution)} ± {number(deviation, resolution)}"


def direction(readings: Sequence[ShownTest]) -> list[str]:
    """Say which way is better, wherever a reader could doubt it."""
    losses = [reading.metric for reading in readings if not reading.test.greater_is_better]
    gains = [reading.test for reading in readings if reading.test.greater_is_better]
    notes = []
    if losses:
        notes.append(f"Lower is better on {', '.join(losses)}." if gains else "Lower is better.")
    if any(min(test.mean_a, test.mean_b) < 0 for test in gains):
        notes.append(f"{'Elsewhere higher' if losses else 'Higher'} is better, also below zero.")
    return notes
