"""One signed-rank test in words."""

import math
from dataclasses import replace

from .._report.blocks import Block, Headline
from .._report.ttest import Advice
from .._utils.text import MAX_TEXT, Table, counted, level, number, pvalue, short_names
from .pairs import PairOptions, SignedRankResult

PERCENTAGES = "Percentages are of the smaller absolute score."


def blocks(test: SignedRankResult) -> list[Block]:
    if test.loss:
        test = replace(
            test,
            difference=-test.difference,
            low=-test.high,
            high=-test.low,
            greater_is_better=False,
        )
    a, b = short_names(test.names, MAX_TEXT)
    ends = " to ".join(gap(end, test, signed=True) for end in (test.low, test.high))
    cells = {
        "wins": f"{test.wins:,}",
        "ties": f"{test.ties:,}",
        "losses": f"{test.losses:,}",
        "difference": gap(test.difference, test, signed=True),
        f"{level(test.confidence_level)} interval": ends,
        "p": pvalue(test.pvalue),
        "adjusted p": pvalue(test.adjusted_pvalue),
    }
    best = "Higher" if test.greater_is_better else f"Lower {test.loss}".strip()
    notes = [f"{best} is better."]
    if test.relative:
        notes.append(PERCENTAGES)
    table = Table(
        title=f"Signed-rank test over {counted(test.wins + test.ties + test.losses, 'data set')}",
        header=["", *cells],
        rows=[[f"{a} minus {b}", *cells.values()]],
        note=" ".join(notes),
    )
    detail = "This is about the typical data set; on any one, either model may be ahead."
    return [Headline(str(_advice(test)), detail), table]


def _advice(test: SignedRankResult) -> Advice:
    a, b = short_names(test.names, MAX_TEXT)
    confidence = f"({level(test.confidence_level)} confidence)"
    if test.verdict == "equivalent":
        return Advice("Choose either", f"{a} and {b} are equivalent, {within(test)}")
    if test.verdict != "inconclusive":
        ahead, behind = (a, b) if test.verdict == "a_better" else (b, a)
        finding = f"{ahead} is better than {behind}{by(test)} {confidence}"
        return Advice(f"Choose {ahead}", finding, ahead)
    if not (test.a_not_worse or test.b_not_worse):
        return Advice("Add data sets", f"these cannot tell whether {a} or {b} is better")
    ahead, behind = (a, b) if test.a_not_worse else (b, a)
    least, most = lead(test)
    least = least if test.a_not_worse else -most
    if test.adjusted_pvalue < 1 - test.confidence_level and least > 0:
        finding = f"{ahead} is better than {behind}, if perhaps by less than {rope(test)}"
    elif least >= 0:
        finding = f"{ahead} is ahead of {behind}, by too little to stand out among all the pairs"
        if test.pvalue == test.adjusted_pvalue:
            finding = f"{ahead} is no worse than {behind}, and may be better"
    else:
        finding = f"{ahead} is at most {gap(-least, test)} worse than {behind}, and may be better"
    return Advice(f"Prefer {ahead}", finding, ahead)


def lead(test: SignedRankResult) -> tuple[float, float]:
    """Return the least and the most by which A is ahead."""
    return (test.low, test.high) if test.greater_is_better else (-test.high, -test.low)


def gap(value: float, test: SignedRankResult, *, signed: bool = False) -> str:
    """Format a difference of this test, a log ratio as a percentage."""
    if math.isinf(value) or (test.relative and abs(value) > 700):
        return f"{value * math.inf:+}" if signed else f"{value * math.inf}"
    width = test.high - test.low
    resolution = width / 4 if math.isfinite(width) else 0.0
    if not test.relative:
        return number(value, resolution, signed=signed)
    share = math.copysign(math.expm1(abs(value)), value)
    return f"{number(100 * share, 100 * resolution, signed=signed)}%"


def rope(options: PairOptions | SignedRankResult) -> str:
    return level(options.rope) if options.relative else f"{options.rope:.4g}"


def within(options: PairOptions | SignedRankResult) -> str:
    if not options.rope:
        return "with the same scores"
    return f"to within {rope(options)} ({level(options.confidence_level)} confidence)"


def by(options: PairOptions | SignedRankResult) -> str:
    return f" by more than {rope(options)}" if options.rope else ""
