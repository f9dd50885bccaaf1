"""Signed-rank tests in words and in tables.

The results of `Benchmark.compare` and `Benchmark.against` render these blocks when they are
printed. The benchmark's own report, in `wording`, borrows the table and the phrases.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._decision.diagnostics import causes_of
from .._decision.ttest_wording import Advice
from .._report.blocks import Block, Headline, Table
from .._text import MAX_TEXT, counted, level, listed, number, p_title, pvalue, short_names

if TYPE_CHECKING:
    from .pairs import PairwiseTests, SignedRankResult


MAX_LOG_RATIO = 700  # a little beyond this, the percentage would overflow a float


def blocks(test: SignedRankResult) -> list[Block]:
    """Return the report of one pair: the advice, and a table of one row."""
    a, b = short_names(test.names, MAX_TEXT)
    detail = "This is about the typical data set; on any one, either model may be ahead."
    if is_mostly_tied(test):
        detail = among_ties(test, a, b)
    title = f"Signed-rank test over {counted(test.wins + test.ties + test.losses, 'data set')}"
    table = pairs_table([test], [f"{a} minus {b}"], title=title)
    return [Headline(str(_advice(test)), detail), table]


def against_blocks(tests: Sequence[SignedRankResult]) -> list[Block]:
    """Return one model's tests as a table, under a headline only if the answer is withheld."""
    model, *rivals = short_names([tests[0].names[0], *(test.names[1] for test in tests)], MAX_TEXT)
    table = pairs_table(tests, rivals, title=f"{model} minus each other model", with_verdicts=True)
    return [Headline(str(_advice(tests[0])), ""), table] if tests[0].withheld else [table]


def pairs_table(
    tests: Sequence[SignedRankResult],
    labels: Sequence[str],
    *,
    title: str,
    with_verdicts: bool = False,
) -> Table:
    """Return a table with a row for each test, headed by its entry in `labels`.

    With `with_verdicts`, it shows each verdict and leaves out the unadjusted p-value.
    """
    first = tests[0]
    sign = -1 if first.loss else 1  # a negated loss is shown as the loss

    def interval(test: SignedRankResult) -> str:
        ends = sorted([sign * test.low, sign * test.high])
        return " to ".join(gap(end, test, signed=True) for end in ends)

    columns = tally_columns(tests)
    columns["difference"] = [gap(sign * test.difference, test, signed=True) for test in tests]
    columns[f"{level(first.confidence_level)} interval"] = list(map(interval, tests))
    if not with_verdicts:
        columns[p_title(adjusted=False)] = [pvalue(test.pvalue) for test in tests]
    columns[p_title(adjusted=True)] = [pvalue(test.adjusted_pvalue) for test in tests]
    if with_verdicts:
        columns["it is"] = list(map(_answer, tests))
    best = "Higher" if first.greater_is_better and not first.loss else f"Lower {first.loss}"
    legend = [f"{best.strip()} is better."]
    if with_verdicts and first.rope:
        legend.append(f"Gaps of up to {rope(first)} do not count.")
    if len(tests) > 1:
        legend.append(f"Adjusted p is corrected for {len(tests):,} pairs, by Holm's method.")
    return Table(
        title=title,
        header=["", *columns],
        rows=list(zip(labels, *columns.values(), strict=True)),
        note=" ".join([*legend, *difference_notes(tests)]),
    )


def _answer(test: SignedRankResult) -> str:
    """Say in a word or two how A stands against B."""
    words = {"a_better": "better", "b_better": "worse", "equivalent": "equivalent"}
    return words.get(test.verdict, "good enough" if test.a_not_worse else "undecided")


def tally_columns(tests: Sequence[SignedRankResult]) -> dict[str, list[str]]:
    return {
        "wins": [f"{test.wins:,}" for test in tests],
        "ties": [f"{test.ties:,}" for test in tests],
        "losses": [f"{test.losses:,}" for test in tests],
    }


def difference_notes(tests: Sequence[SignedRankResult]) -> list[str]:
    """Return the sentences that a table's legend needs to explain these tests' differences."""
    notes = ["Percentages are of the smaller absolute score."] if tests[0].relative else []
    if any(is_mostly_tied(test) and test.difference == 0 for test in tests):
        notes.append("Where most data sets tie, the typical gap is 0 and the others decide.")
    return notes


def is_mostly_tied(test: SignedRankResult) -> bool:
    """Tell whether the models tie on most of the data sets, but not on all."""
    return test.ties > test.wins + test.losses > 0


def among_ties(test: SignedRankResult, a: str, b: str) -> str:
    """Say what a win is made of, where the typical data set is a tie."""
    tally = [
        counted(test.wins, "win") if test.wins else "no win",
        counted(test.ties, "tie"),
        {0: "no loss", 1: "1 loss"}.get(test.losses, f"{test.losses:,} losses"),
    ]
    return f"On most data sets {a} and {b} score the same: {a} has {listed(tally)}."


def _advice(test: SignedRankResult) -> Advice:
    """Return what to do about a pair, and the finding behind it."""
    a, b = short_names(test.names, MAX_TEXT)
    confidence = f"({level(test.confidence_level)} confidence)"
    if test.withheld:
        return Advice("No verdict", causes_of(test.withheld))
    if test.verdict == "equivalent":
        return Advice("Choose either", f"{a} and {b} are equivalent, {within(test)}")
    if test.verdict != "inconclusive":
        ahead, behind = (a, b) if test.verdict == "a_better" else (b, a)
        finding = f"{ahead} is better than {behind}{by(test)} {confidence}"
        return Advice(f"Choose {ahead}", finding, ahead)
    if not (test.a_not_worse or test.b_not_worse):
        return Advice("Add data sets", f"these cannot tell whether {a} or {b} is better")
    # There is no verdict, but one model is shown not to trail. `least` becomes its smallest lead.
    ahead, behind = (a, b) if test.a_not_worse else (b, a)
    least, most = lead(test)
    least = least if test.a_not_worse else -most
    if test.adjusted_pvalue < 1 - test.confidence_level and least > 0:
        finding = f"{ahead} is better than {behind}, though perhaps by less than {rope(test)}"
    elif least >= 0:
        finding = f"{ahead} is ahead of {behind}, by too little to stand out among all the pairs"
        # Where the adjustment changed nothing, the other pairs are not to blame.
        if test.pvalue == test.adjusted_pvalue:
            finding = f"{ahead} is no worse than {behind}, and may be better"
    else:
        finding = f"{ahead} is at most {gap(-least, test)} worse than {behind}, and may be better"
    return Advice(f"Prefer {ahead}", finding, ahead)


def lead(test: SignedRankResult) -> tuple[float, float]:
    """Return the least and the most by which A is better, whichever way the scores point."""
    return (test.low, test.high) if test.greater_is_better else (-test.high, -test.low)


def gap(value: float, test: SignedRankResult, *, signed: bool = False) -> str:
    """Format a difference as finely as this test's interval warrants; a log ratio in per cent."""
    if math.isinf(value) or (test.relative and abs(value) > MAX_LOG_RATIO):
        return f"{value * math.inf:+}" if signed else f"{value * math.inf}"
    width = test.high - test.low
    resolution = width / 4 if math.isfinite(width) else 0.0
    if not test.relative:
        return number(value, resolution, signed=signed)
    share = math.copysign(math.expm1(abs(value)), value)
    return f"{number(100 * share, 100 * resolution, signed=signed)}%"


def rope(tests: PairwiseTests | SignedRankResult) -> str:
    """Format the ROPE, as a percentage if it is relative."""
    return level(tests.rope) if tests.relative else f"{tests.rope:.4g}"


def within(tests: PairwiseTests | SignedRankResult) -> str:
    """Return the phrase that says how close two equivalent models are."""
    if not tests.rope:
        return "with the same scores"
    return f"to within {rope(tests)} ({level(tests.confidence_level)} confidence)"


def by(tests: PairwiseTests | SignedRankResult) -> str:
    """Return " by more than" and the ROPE, to end a claim with; or nothing without a ROPE."""
    return f" by more than {rope(tests)}" if tests.rope else ""
