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
from .._metrics.table import known_of
from .._report.blocks import Block, Paragraph, Table
from .._text import level, number, printable
from . import scores_wording as own
from .gate_wording import how_to_give_margins, metric_titles, objection, unseen_differences
from .pair import Pair
from .plots.curves import gallery
from .plots.posterior import PosteriorDisplay
from .plots.slices import MetricsDisplay, SliceDisplay
from .slices_wording import MAX_ROWS, segments_sentence, segments_table, shown_segments, slice_name
from .wording import headline, rare_labels

# A sample of n lacks a kind of case 2.5% of the time if its share is this over n: -log(0.025).
UNSEEN_CASES = 3.7
ROOTS_OF_MEANS = ("neg_root_mean_squared_error", "neg_root_mean_squared_log_error")


def opening(result: Pair) -> list[Block]:
    """Return the start of a report: the answer, the gate, any next steps and the metrics' plot."""
    text = " ".join([str(_advice(result)), *_caveats(result), *unseen_differences(result)])
    found = headline(result, text, ttest.explanation(result.shown(), result.evidence.n_rows))
    if result.withheld:
        return found
    found += [_gate_table(result), Paragraph(" ".join(_next_steps(result)))]
    found += map(Paragraph, [*allowance(result), *_rare_huge_losses(result)])
    if len(result.ttests) > 1:
        display = MetricsDisplay(list(map(result.shown, result.ttests)))
        found.append(
            display.picture("Each metric's interval of the difference, against its margin")
        )
    return found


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
        finding += f", although {ttest.with_pronoun(advice.finding, a)}"
    return Advice(f"Hold {a} back", finding, a) if is_shown_worse else Advice("Undecided", finding)


def _caveats(result: Pair) -> list[str]:
    """Name the metrics that show A worse though it passes, and a label that leaves it undecided."""
    lost = [metric for metric, test in result.ttests.items() if test.verdict == "b_better"]
    if result.a_not_worse and lost:
        return [f"Mind that it is worse on {metric_titles(result, lost)}."]
    if ttest.answer(result.ttest) != "undecided" or result.ttest.n_splits:
        return []
    return rare_labels(result)


def _gate_table(result: Pair) -> Table:
    """Lay out what each metric demands of A and whether A meets it, and the segments it loses."""
    gate, a = result.decision.gates[0], result.shown().names[0]
    guarded, rows = result.options.guarded(result.metric, result.ttests), []
    for metric in result.options.read(result.metric, result.ttests):
        shown, needed = result.shown(metric), "not shown worse"
        if metric in guarded:
            needed = f"at most {shown.rope} worse" if shown.test.rope else "at least as good"
        passes = "no" if metric in gate.worse + gate.unproven else "yes"
        answer = "worse" if metric in gate.worse else ttest.answer(shown.test)
        rows.append([shown.metric, needed, answer, passes])
    rows += [
        [result.shown(metric).metric, "only reported", ttest.answer(result.ttests[metric]), "-"]
        for metric in result.options.reported
    ]
    for metric, segment in gate.segments[:MAX_ROWS]:
        place = f"{result.shown(metric).metric} in {printable(slice_name(segment), 40)}"
        rows.append([place, "not shown worse", "worse", "no"])
    note = ""
    if len(gate.segments) > MAX_ROWS:
        note = f"Left out: {len(gate.segments) - MAX_ROWS:,} more segments that show it worse."
    elif result.segments and not gate.segments:
        are_scored = all(part.ttest is not None for part in result.segments.values())
        note = f"No segment{'' if are_scored else ' that could be scored'} shows it worse."
    title = f"{a} {'passes' if result.a_not_worse else 'does not pass'} the gate"
    return Table(title, ["", "must be", "answer", "passes"], rows, note)


def _next_steps(result: Pair) -> list[str]:
    """Return the sentences that say what could open the gate or settle an undecided answer."""
    steps = how_to_give_margins(result)
    if ttest.answer(result.ttest) == "undecided":
        if ttest.repeats_could_settle(result.ttest):
            steps.append("More repeats might settle it.")
        if result.evidence.n_rows:
            steps.append("rows_needed(difference) tells how many rows a smaller difference takes.")
        if not result.ttest.rope:
            steps.append("If a small loss would not matter, state it as rope.")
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
        f"intervals are at {level(options.adjusted_level)} instead of {plain} (Bonferroni), and "
        f"whatever is shown worse at {plain} still closes the gate.{segments}"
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
                f"{n_units / UNSEEN_CASES:,.0f} may be absent from these rows. They would reverse "
                f"the gate{shown.on} if, on each of them, the {loss} of {shown.names[0]} exceeded "
                f"that of {shown.names[1]} by over {number(cost, cost)}{units}."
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
    if not own.has_intervals(result):
        return ttest.table(shown_tests, title=title, deviations=known, notes=notes)
    notes = [*own.notes(result), *notes]
    table = ttest.table(shown_tests, title=title, deviations=known, notes=notes)
    caption, (a, b, *rest) = f"its {own.interval_title(result)}", table.rows
    return replace(table, rows=[a, [caption, *ends[0]], b, [caption, *ends[1]], *rest])


def posterior(result: Pair) -> Block:
    """Return the plot of the posterior, or an empty block if the answer is withheld."""
    if result.withheld:
        return Paragraph("")  # its legend would name a winner
    return PosteriorDisplay(result.shown()).picture(
        "The posterior of the difference, split into the regions where each model is better"
    )


def segments(result: Pair) -> list[Block]:
    """Return the sentence, the plot and the table about the segments, if there are any."""
    found: list[Block] = [Paragraph(segments_sentence(result))] if result.segments else []
    if rows := shown_segments(result):
        display = SliceDisplay(rows, "segment", len(result.segments))
        description = "Each segment's interval of the difference, against the margin"
        found += [display.picture(description), segments_table(result, rows)]
    return found


def curves(result: Pair) -> Block:
    """Return the curves, folded away. Nothing shows unless there are scores of two labels."""
    return gallery(result)


def decision_method(result: Pair) -> list[str]:
    """Return the sentences of a methods paragraph that tell how the verdict was read."""
    shown, test = result.shown(), result.shown().test
    a, b = shown.names
    rope = "no region of practical equivalence (ROPE)"
    if test.rope:
        rope = f"a region of practical equivalence (ROPE; Benavoli et al. 2017) of {shown.rope}"
    sentences = [
        f"The verdict reads the central {level(test.confidence_level)} interval, with {rope}, and "
        f"the p-value is {sides(test.alternative, a)}."
    ]
    others = [result.shown(metric) for metric in result.ttests if metric != result.metric]
    sentences += [f"The ROPE of {x.metric} was {x.rope}." for x in others if x.test.rope]
    if result.options.relative_rope:
        sentences.append(f"ROPEs were set relative to the score of {b}.")
    return [*sentences, *allowance(result), *own.method(result)]


def sides(alternative: str, name_a: str) -> str:
    """Word the alternative of a p-value, for a methods paragraph."""
    if alternative == "two-sided":
        return alternative
    return f"one-sided, for {name_a} scoring {'higher' if alternative == 'greater' else 'lower'}"
