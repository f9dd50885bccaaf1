"""What the report on a leaderboard says of its baseline: the headline, the table and the method.

`leaderboard_report.py` puts these first where a board has a baseline. Each model's word comes from
`plots/leaderboard.py`, so that the text and the plot agree.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._decision import ttest_wording as ttest
from .._decision.adjustments import level_among
from .._decision.diagnostics import causes_of
from .._report.blocks import Table
from .._text import counted, level, listed, p_title, printable, pvalue
from .gate_wording import failures, numbers
from .leaderboard import Leaderboard
from .pair import Pair
from .plots.leaderboard import HELD_BACK, Standing, against_baseline

# Both are judgements of what is easy to read.
MAX_OBJECTIONS = 3  # the models whose closed gate the report explains
MAX_NAMES_LENGTH = 120  # characters; a clause with longer names spells out only the first


def _adjusted_level(board: Leaderboard) -> str:
    return level(level_among(len(board.comparisons), board.options.confidence_level))


def answer(board: Leaderboard, top: Sequence[Standing]) -> tuple[str, str]:
    """Return the headline, which names the better and the worse, and the sentences under it."""
    names = dict(zip(board.evidence.names, board.evidence.shown_names, strict=True))
    names |= {standing.row.name: standing.name for standing in top}
    by_word: dict[str, list[str]] = defaultdict(list)
    for name, pair in board.comparisons.items():
        by_word[against_baseline(pair)].append(names[name])

    def clause(word: str, said: str = "") -> list[str]:
        found = by_word[word]
        verb = "is" if len(found) == 1 else "are"
        # The worst come first, as the best do, and long names leave room for fewer.
        found = found[::-1] if word == "worse" else found
        n_named = 5 if sum(map(len, found[:5])) <= MAX_NAMES_LENGTH else 1
        return [f"{listed(found, n_named)} {verb} {said or word}"] if found else []

    shown, baseline = next(iter(board.comparisons.values())).shown(), names[str(board.baseline)]
    findings = [
        *clause("better", f"better{shown.by}"),
        *clause("worse", f"worse{shown.by}"),
        *clause(HELD_BACK, "held back by another metric or a segment"),
    ]
    finding = "; ".join(findings) or f"no model is shown better or worse{shown.by}"
    others = [*clause("equivalent"), *clause("good enough"), *clause("undecided")]
    others += clause("no verdict", "left with no verdict")
    details = [f"{'; '.join(others)}."] if others else []
    passing = [names[name] for name, pair in board.comparisons.items() if pair.a_not_worse]
    gate = f"{listed(passing) or 'No model'} {'pass' if passing[1:] else 'passes'} the gate"
    details.append(f"{gate}, which tells whether a model can replace the baseline.")
    details += ttest.assumed_direction(shown)
    return f"Against {printable(baseline)}{shown.on}: {finding}.", " ".join(details)


def tables(board: Leaderboard, top: Sequence[Standing]) -> list[Table]:
    """Return a table for each metric, folded unless it is the main one or held a model back."""
    pairs = {x.label: board.comparisons[x.row.name] for x in top if x.row.name != board.baseline}
    baseline = next(x.name for x in top if x.row.name == board.baseline)
    held_back = {x.name: board.comparisons[x.row.name] for x in top if x.baseline_word == HELD_BACK}
    gates = [pair.decision.gates[0] for pair in held_back.values()]
    deciding = {metric for gate in gates for metric in gate.worse + gate.unproven}
    legend = [_objection(name, pair) for name, pair in list(held_back.items())[:MAX_OBJECTIONS]]
    if codes := tuple(dict.fromkeys(code for pair in pairs.values() for code in pair.withheld)):
        legend.append(f"Where there is no verdict, {causes_of(codes)}.")
    if left_out := len(board.comparisons) - len(pairs):
        legend.append(f"Left out: {counted(left_out, 'row')}; to_frame('baseline') has them all.")
    found = [_table(board, pairs, board.metric, baseline, legend)]
    for metric in board.evidence.metrics:
        # A search's candidate may lack a score on another metric.
        scored = {label: pair for label, pair in pairs.items() if metric in pair.ttests}
        if metric != board.metric and scored:
            table = _table(board, scored, metric, baseline, [])
            found.append(replace(table, is_folded=metric not in deciding))
    return found


def _objection(name: str, pair: Pair) -> str:
    """Say what held back the model of this name, with the numbers of its first failure."""
    first = failures(pair)[0]
    verb = "is" if first.is_worse else "may be"
    return f"{name} {verb} worse{first.shown.on}{first.where}: {numbers(first.shown)}"


def _table(
    board: Leaderboard, pairs: Mapping[str, Pair], metric: str, baseline: str, notes: Sequence[str]
) -> Table:
    """Return each model's difference from the baseline on one metric. The main one has the gate."""
    n_pairs, is_main, rows = len(board.comparisons), metric == board.metric, []
    for label, pair in pairs.items():
        shown = pair.shown(metric)
        rows.append(
            [
                label,
                shown.number(shown.test.mean_difference, signed=True),
                ttest.interval(shown),
                pvalue(min(n_pairs * shown.test.pvalue, 1)),  # Bonferroni's, as the interval is
                ttest.answer(shown.test),
                *(["yes" if pair.a_not_worse else "no"] if is_main else []),
            ]
        )
    legend = [f"Differences are each model minus {baseline}.", *ttest.direction([shown])]
    if n_pairs > 1:
        legend.append(f"Intervals and p-values are corrected for {n_pairs:,} comparisons.")
    if shown.test.rope:
        legend.append(f"The margin is {shown.rope}.")
    header = ["model", "difference", f"{_adjusted_level(board)} interval"]
    header += [p_title(adjusted=n_pairs > 1), "answer", *(["passes gate"] if is_main else [])]
    title = f"Against {baseline}{shown.on}"
    return Table(title, header, rows, " ".join([*legend, *notes]), part="baseline")


def method(board: Leaderboard) -> list[str]:
    """Return the sentence of a methods paragraph on the baseline, if there is one."""
    if not board.comparisons:
        return []
    baseline = printable(next(iter(board.comparisons.values())).evidence.shown_names[1])
    sentence = (
        f"Each model was also tested against {baseline}, with {_adjusted_level(board)} intervals"
    )
    if (n_pairs := len(board.comparisons)) > 1:
        sentence += f" to allow for {n_pairs:,} comparisons (Bonferroni)"
    return [f"{sentence}."]
