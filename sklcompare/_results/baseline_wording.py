"""What the report on a leaderboard says of its baseline: the headline, the table and the method.

`leaderboard_report.py` puts these first where a board has a baseline. Each model's word comes from
`plots/leaderboard.py`, so that the text and the plot agree.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from .._decision import ttest_wording as ttest
from .._decision.adjustments import level_among
from .._decision.diagnostics import causes_of
from .._report.blocks import Table
from .._text import counted, level, listed, printable
from .gate_wording import objection
from .leaderboard import Leaderboard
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
        *clause(HELD_BACK, "held back by the gate, for another metric or a segment"),
    ]
    finding = "; ".join(findings) or f"no model is shown better or worse{shown.by}"
    others = [*clause("equivalent"), *clause("good enough"), *clause("undecided")]
    others += clause("no verdict", "left with no verdict")
    details = [f"{'; '.join(others)}."] if others else []
    passing = [names[name] for name, pair in board.comparisons.items() if pair.a_not_worse]
    gate = f"{listed(passing)} may" if passing else "no model is shown fit to"
    details += [f"By the gate, {gate} replace the baseline.", *ttest.assumed_direction(shown)]
    return f"Against {printable(baseline)}{shown.on}: {finding}.", " ".join(details)


def table(board: Leaderboard, top: Sequence[Standing]) -> Table:
    """Return each shown model's difference from the baseline, with the answer and the gate."""
    pairs = {x.label: board.comparisons[x.row.name] for x in top if x.row.name != board.baseline}
    rows = [
        [
            label,
            pair.shown().number(pair.shown().test.mean_difference, signed=True),
            ttest.interval(pair.shown()),
            ttest.answer(pair.ttest),
            "yes" if pair.a_not_worse else "no",
        ]
        for label, pair in pairs.items()
    ]
    shown, n_pairs = next(iter(pairs.values())).shown(), len(board.comparisons)
    legend = [f"Differences are each model minus {shown.names[1]}.", *ttest.direction([shown])]
    if n_pairs > 1:
        plain = level(board.options.confidence_level)
        legend.append(f"The intervals are wider than {plain} to allow for {n_pairs:,} comparisons.")
    if shown.test.rope:
        legend.append(f"The margin is {shown.rope}.")
    held_back = [pair for pair in pairs.values() if against_baseline(pair) == HELD_BACK]
    legend += [f"{objection(x, x.decision.gates[0])}." for x in held_back[:MAX_OBJECTIONS]]
    if codes := tuple(dict.fromkeys(code for pair in pairs.values() for code in pair.withheld)):
        legend.append(f"Where there is no verdict, {causes_of(codes)}.")
    if left_out := n_pairs - len(pairs):
        legend.append(f"Left out: {counted(left_out, 'row')}, which to_frame('baseline') holds.")
    header = ["model", "difference", f"{_adjusted_level(board)} interval", "answer", "passes gate"]
    title = f"Against {shown.names[1]}{shown.on}"
    return Table(title, header, rows, " ".join(legend), part="baseline")


def method(board: Leaderboard) -> list[str]:
    """Return the sentence of a methods paragraph on the baseline, if there is one."""
    if not board.comparisons:
        return []
    baseline = next(iter(board.comparisons.values())).shown().names[1]
    sentence = (
        f"Each model was also tested against {baseline}, with {_adjusted_level(board)} intervals"
    )
    if (n_pairs := len(board.comparisons)) > 1:
        sentence += f" to allow for {n_pairs:,} comparisons (Bonferroni)"
    return [f"{sentence}."]
