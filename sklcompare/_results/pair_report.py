"""What every report on two models says: the answer about A, and what decided its gate.

Each setting's `wording.py` assembles its report from these parts and its own. The wording of a
single test is in `_decision/ttest_wording.py`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._decision import ttest_wording as ttest
from .._decision.ttest_wording import Advice, ShownTest
from .._input.scorers import UNNAMED
from .._input.segments import Segment
from .._metrics.table import known_of
from .._report.blocks import Block, Paragraph, Table
from .._text import level, number, printable
from . import scores_wording as own
from .gate_wording import (
    Failure,
    failures,
    how_to_give_margins,
    metric_titles,
    objection,
    unseen_differences,
)
from .pair import Pair
from .plots.curves import gallery
from .plots.posterior import PosteriorDisplay
from .plots.slices import MetricsDisplay, SliceDisplay
from .slices_wording import (
    MAX_ROWS,
    column_names,
    deciding_metrics,
    segments_sentence,
    segments_table,
    shown_segments,
    slice_name,
)
from .wording import MARGIN, doubts, headline, key, rare_labels

# A sample of n lacks a kind of case 2.5% of the time if its share is this over n: -log(0.025).
UNSEEN_CASES = 3.7
ROOTS_OF_MEANS = ("neg_root_mean_squared_error", "neg_root_mean_squared_log_error")


def opening(result: Pair) -> list[Block]:
    """Return the start of a report: the answer, the gate, any next steps and the metrics' plot."""
    text = " ".join([str(_advice(result)), *_caveats(result), *unseen_differences(result)])
    found = headline(result, text, _explanation(result))
    found.insert(1, Paragraph(" ".join(key(result))))
    if result.withheld:
        return found
    found += [_gate_table(result), Paragraph(" ".join(_next_steps(result)))]
    found += map(Paragraph, [*allowance(result), *_rare_huge_losses(result)])
    # This plot is of all the rows, and would show nothing amiss where only segments failed.
    if len(result.ttests) > 1 and not result.decision.gates[0].segments:
        display = MetricsDisplay(list(map(result.shown, result.ttests)))
        found.append(
            display.picture("Each metric's interval of the difference, against its margin")
        )
    return found


def _explanation(result: Pair) -> str:
    """Say what is known of the difference that decided: the first failure's, or the main one."""
    first = next(iter(failures(result)), Failure(result.shown(), False))
    # A pair from a board may be shown worse only at the plain level, which its test does not show.
    if first.is_worse and first.shown.test.verdict != "b_better":
        first = Failure(result.shown(), False)
    text = ttest.explanation(first.shown, result.evidence.n_rows)
    if first.segments and first.shown.test.scale:
        return f"In{first.where.removeprefix(' in')}, {text}"
    return text


def _advice(result: Pair) -> Advice:
    """Return the main metric's advice, unless another metric or a segment changes it."""
    (gate, rivals_gate), a = result.decision.gates, result.shown().names[0]
    advice, answer = ttest.advice(result.shown()), ttest.answer(result.ttest)
    # The main metric says "choose either", but only A passes its gate.
    if gate.is_open and answer == "equivalent" and not rivals_gate.is_open:
        if rivals_gate.worse:
            better = f"{advice.finding}, and better on {metric_titles(result, rivals_gate.worse)}"
            return Advice(f"Choose {a}", better, a)
        return Advice(f"{a} is good enough", advice.finding, a)
    is_shown_worse = bool(gate.worse or gate.segments)
    # Here the main metric's advice already agrees with the gate.
    if gate.is_open or answer == "worse" or (answer == "undecided" and not is_shown_worse):
        return advice
    finding = objection(result, gate)
    if result.ttest.a_not_worse:
        finding += (
            ". Its overall score on the main metric does pass: "
            f"{ttest.with_pronoun(advice.finding, a)}"
        )
    return Advice(f"Hold {a} back", finding, a) if is_shown_worse else Advice("Undecided", finding)


def _caveats(result: Pair) -> list[str]:
    """Name the metrics that show A worse though it passes, and a label that leaves it undecided."""
    lost = [metric for metric, test in result.ttests.items() if test.verdict == "b_better"]
    if result.a_not_worse and lost:
        return [f"Note that it is worse on {metric_titles(result, lost)}."]
    if ttest.answer(result.ttest) != "undecided" or result.ttest.n_splits:
        return []
    return rare_labels(result)


def _gate_table(result: Pair) -> Table:
    """Lay out each of the gate's demands with its evidence, the failed ones first."""
    gate, main, options = result.decision.gates[0], result.shown(), result.options
    guarded, found = options.guarded(result.metric, result.ttests), failures(result)
    shown_tests: list[ShownTest] = []

    def row(shown: ShownTest, answer: str, passes: str, *segments: Segment) -> list[str]:
        shown_tests.append(shown)
        needed = "not shown worse"
        if shown.key in guarded and not segments:
            needed = f"at most {shown.rope} worse" if shown.test.rope else "at least as good"
        place = "".join(f" in {printable(slice_name(name), 40)}" for name in segments)
        return [
            shown.metric + place,
            *map(shown.number, (shown.test.mean_a, shown.test.mean_b)),
            ttest.interval(shown),
            *("only reported" if shown.key in options.reported else needed, answer, passes),
        ]

    in_segments = [failure for failure in found if failure.segments]
    rows = [
        row(x.shown, "worse" if x.is_worse else ttest.answer(x.shown.test), "no", *x.segments)
        for x in [x for x in found if not x.segments] + in_segments[:MAX_ROWS]
    ]
    for metric, test in result.ttests.items():
        if metric not in gate.worse + gate.unproven:
            passes = "unchecked" if metric in options.reported else "yes"
            rows.append(row(result.shown(metric), ttest.answer(test), passes))

    a, b, legend = column_names(main)
    legend.append(f"The gate tells whether {a} can replace {b}: every row must pass.")
    legend.append(f"Intervals are of {a} minus {b}.")
    legend += ttest.direction(list({shown.key: shown for shown in shown_tests}.values()))
    if n_more := len(in_segments[MAX_ROWS:]):
        legend.append(f"Left out: {n_more:,} more segments that show it worse.")
    elif result.segments and not in_segments:
        are_scored = all(part.ttest is not None for part in result.segments.values())
        legend.append(f"No segment{'' if are_scored else ' that could be scored'} shows it worse.")
    # The segments of a pair from a board keep the plain level, as `allowance` says.
    levels = {level(shown.test.confidence_level) for shown in shown_tests}
    interval = f"{levels.pop()} interval" if len(levels) == 1 else "interval"
    title = f"{main.names[0]} {'passes' if result.a_not_worse else 'does not pass'} the gate"
    return Table(title, ["", a, b, interval, "must be", "answer", "passes"], rows, " ".join(legend))


def _next_steps(result: Pair) -> list[str]:
    """Return the sentences that say what could open the gate or settle an undecided answer."""
    steps = how_to_give_margins(result)
    if ttest.answer(result.ttest) == "undecided":
        if ttest.repeats_could_settle(result.ttest):
            steps.append("More repeats might settle it.")
        if result.evidence.n_rows:
            steps.append("To plan for a smaller difference, call rows_needed(difference).")
        if not result.ttest.rope:
            steps.append("If a small loss would not matter, pass its size as rope.")
    return steps


def allowance(result: Pair) -> list[str]:
    """Say why the intervals of a pair from a leaderboard are at a higher level than was asked."""
    options = result.options
    if options.n_rivals == 1:
        return []
    plain = level(options.confidence_level)
    segments = f" The segments keep their {plain} intervals." if result.evidence.segments else ""
    return [
        f"This pair was picked from {options.n_rivals + 1:,} models. To allow for that, its "
        f"intervals are at {level(options.adjusted_level)} instead of {plain} (Bonferroni). A "
        f"model shown worse at {plain} still fails the gate.{segments}"
    ]


def _rare_huge_losses(result: Pair) -> list[str]:
    """Say what it would take of cases that the sample lacks to reverse a gate that is open.

    The formula is that of "Rare huge losses" in docs/methods.md.
    """
    n_units = result.evidence.n_groups or result.evidence.n_rows
    if not (result.a_not_worse and n_units and n_units > UNSEEN_CASES):
        return []
    for metric in result.options.guarded(result.metric, result.ttests):
        shown, scorer = result.shown(metric), result.evidence.scorer_names.get(metric, metric)
        slack, loss, units = shown.lead[0] + shown.test.rope, "loss", ""
        if scorer in ROOTS_OF_MEANS:  # the rows' own losses are the squares
            baseline = abs(shown.test.mean_b)
            slack = (baseline + shown.test.rope) ** 2 - max(baseline - shown.lead[0], 0) ** 2
            loss = "squared error"
        elif scorer == "r2":
            loss, units = "squared error", " times the target's variance"
        elif not _is_unbounded_mean(scorer, shown):
            continue
        if slack > 0:
            cost = slack * n_units / UNSEEN_CASES
            return [
                f"{'Groups' if result.evidence.n_groups else 'Cases'} rarer than 1 in "
                f"{n_units / UNSEEN_CASES:,.0f} may be absent from these rows. "
                f"{shown.names[0]} would fail the gate{shown.on} if its {loss} on each of them "
                f"exceeded that of {shown.names[1]} by over {number(cost, cost)}{units}."
            ]
    return []


def _is_unbounded_mean(scorer: str, shown: ShownTest) -> bool:
    """Tell a loss that is a mean over rows, any one of which may cost without limit."""
    if scorer == UNNAMED:
        return not shown.test.greater_is_better
    known = known_of(scorer)
    return bool(known.loss and known.row_mean and not known.max_difference)


def metrics_table(result: Pair, *, title: str, notes: Sequence[str] = ()) -> Table:
    """Return the table of scores, with their intervals, and deviations over any splits or runs."""
    shown_tests = [result.shown(metric) for metric in result.ttests]
    deviations = [result.evidence.deviations(metric) for metric in result.ttests]
    known = [spreads.tolist() for spreads in deviations if spreads is not None]
    metrics = [own.shown_metric(result, metric) for metric in result.ttests]
    ends = [[own.ends(result, name, metric) for metric in metrics] for name in result.names]
    notes = [*own.notes(result), *notes] if own.has_intervals(result) else notes
    table = ttest.table(shown_tests, title=title, deviations=known, notes=notes)
    a, b, *rest = table.rows
    if own.has_intervals(result):
        caption = f"its {own.interval_title(result)}"
        table = replace(table, rows=[a, [caption, *ends[0]], b, [caption, *ends[1]], *rest])
    return _by_metric(table) if len(metrics) > own.MAX_COLUMNS else table


def _by_metric(table: Table) -> Table:
    """Turn a table with too many metrics on its side, with each interval beside its number."""
    columns: list[list[str]] = []
    for caption, *cells in [table.header, *table.rows]:
        # An interval's row follows that of its number. Only a model's own row can come second.
        if caption.endswith("% interval") and len(columns) > 1:
            heading, *numbers = columns.pop()
            both = (f"{x} ({ends})" for x, ends in zip(numbers, cells, strict=True))
            columns.append([f"{heading} ({caption.removeprefix('its ')})", *both])
        else:
            columns.append([caption, *cells])
    header, *rows = zip(*columns, strict=True)
    return replace(table, header=header, rows=rows)


def evidence(result: Pair, scores: Table) -> list[Block]:
    """Return the posterior, the table of `scores` and the segments, which lead if they decided."""
    overall: list[Block] = [scores]
    if result.withheld:  # the posterior's legend would name a winner
        return [*overall, *_segments(result)]
    if result.decision.gates[0].segments:
        return [*_segments(result), *overall]
    # Of the metrics that failed, or else of the main one.
    display = PosteriorDisplay(result.shown(deciding_metrics(result)[0]))
    description = "The posterior of the difference, split into the regions where each is better"
    return [display.picture(description), *overall, *_segments(result)]


def _segments(result: Pair) -> list[Block]:
    """Return a sentence, a plot and a table for each deciding metric, and the others' tables."""
    if not result.segments:
        return []
    found: list[Block] = []
    deciding = deciding_metrics(result)
    for metric in dict.fromkeys([*deciding, *result.segments_by_metric]):
        rows = shown_segments(result, metric)
        if metric in deciding:
            found.append(Paragraph(segments_sentence(result, metric)))
        if rows and metric in deciding:
            display = SliceDisplay(rows, "segment", len(result.segments))
            found.append(display.picture("Each segment's interval, against the margin"))
        if rows:
            found.append(segments_table(result, rows))
    return found


def disclosures(result: Pair) -> list[str]:
    """Return what both the methods and a table alone must say of any pair."""
    return [*key(result), *doubts(result), *allowance(result)]


def curves(result: Pair) -> Block:
    """Return the curves, folded away. Nothing shows unless there are scores of two labels."""
    return gallery(result)


def decision_method(result: Pair) -> list[str]:
    """Return the sentences of a methods paragraph that tell how the verdict was read."""
    shown, test = result.shown(), result.shown().test
    a, b = shown.names
    rope = "no margin"
    if test.rope:
        rope = f"{MARGIN} of {shown.rope}"
    sentences = [
        f"The verdict reads the central {level(test.confidence_level)} interval, with {rope}, and "
        f"the p-value is {sides(test.alternative, a)}."
    ]
    others = [result.shown(metric) for metric in result.ttests if metric != result.metric]
    sentences += [f"The margin of {x.metric} was {x.rope}." for x in others if x.test.rope]
    if result.options.relative_rope:
        sentences.append(f"Margins were set relative to the score of {b}.")
    if reported := result.options.reported:
        sentences.append(f"No decision rested on {metric_titles(result, reported)}.")
    return [*sentences, *allowance(result), *doubts(result), *own.method(result)]


def sides(alternative: str, name_a: str) -> str:
    """Word the alternative of a p-value, for a methods paragraph."""
    if alternative == "two-sided":
        return alternative
    return f"one-sided, for {name_a} scoring {'higher' if alternative == 'greater' else 'lower'}"
