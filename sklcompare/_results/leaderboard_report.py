"""What the report on a leaderboard says.

A setting's leaderboard calls `blocks` and `methods`, and passes its own sentences as a
`SettingText`. The rows and their labels come from `plots/leaderboard.py`, so that the table and the
plot agree.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._decision import ttest_wording as ttest
from .._decision.decision import Gate
from .._decision.ttest_wording import Advice
from .._metrics.own_score import ends_as_text
from .._report.blocks import Block, Folded, Paragraph, Table
from .._text import (
    MAX_NAME,
    counted,
    duration,
    level,
    listed,
    number,
    p_title,
    printable,
    pvalue,
    short_names,
    without_addresses,
)
from . import baseline_wording
from . import scores_wording as own
from .leaderboard import Leaderboard
from .plots.curves import gallery
from .plots.leaderboard import (
    HELD_BACK,
    MAX_ROWS,
    MAX_WHOLE,
    WORDS,
    LeaderboardDisplay,
    Standing,
    standing_of,
    standings,
)
from .slices_wording import in_segments, slice_name
from .wording import MARGIN, doubts, headline, notes, rare_labels

# All three are judgements of what is easy to read.
MAX_REASONS = 4  # the different reasons for excluding candidates that are spelled out
MAX_PLAIN_PARAMETERS = 40  # characters; the leader's longer parameters get a paragraph
MAX_PRECISION = 30  # a row is never written to a resolution finer than its scale over this


class SettingText(NamedTuple):
    """What only the setting can say of a leaderboard."""

    title: str  # of the table
    notes: Sequence[str]  # under it
    method: Sequence[str]  # how the models were scored and tested
    provenance: Sequence[str]  # the models, the seed and the versions
    recipes: Sequence[str] = ()  # how each model is configured, shown with the method
    confirm: str = ""  # how to confirm a borderline call
    remarks: Sequence[str] = ()  # paragraphs under the headline
    disclosures: Sequence[str] = ()  # what a table must say if it is printed alone


def blocks(board: Leaderboard, setting: SettingText) -> list[Block]:
    """Return the whole report, from the headline to the method."""
    top = standings(board)
    body = _of_many(board, top, setting) if len(top) > 1 else _of_one(board, top[0], setting)
    disclosures = [*setting.disclosures, *_disclosures(board)]
    method = Folded("Method", methods(board, setting), setting.recipes, disclosures)
    return [*body, gallery(board), *_excluded(board), *notes(board), method]


def _of_one(board: Leaderboard, only: Standing, setting: SettingText) -> list[Block]:
    """Return the report on a single model, which has its scores and nobody to lead."""
    metrics = own.shown_metrics(board)
    score = own.shown_score(board, only.row.name, metrics[0])
    text = f"{only.name} scores {own.value_of(score)}{only.shown.on}"
    if not math.isnan(score.low):
        text += f" ({own.interval_title(board)}: {own.ends(board, only.row.name, metrics[0])})"
    details = ["It is the only model that can be ranked."] if board.excluded else []
    if math.isnan(score.low):
        details.append("Its scores show no noise, so no interval can be given.")
    # As by a race, or by successive halving.
    is_picked = board.n_tried > 1 or (board.excluded and board.expected_score is None)
    return [
        *headline(board, f"{text}.", " ".join(details)),
        *map(Paragraph, [*setting.remarks, *(_expectation(board, only.name) if is_picked else ())]),
        own.table_of_one(board, setting.title, setting.notes),
        *own.segment_tables(board, {only.row.name: only.label}),
    ]


def _of_many(board: Leaderboard, top: Sequence[Standing], setting: SettingText) -> list[Block]:
    """Return the report on several models, which leads with the baseline if there is one."""
    picture = LeaderboardDisplay(top, n_models=len(board.rows)).picture(
        "The best models' own scores, and beside them their gaps, each with its interval"
    )
    of_leader = [
        *map(Paragraph, _expectation(board, top[0].name)),
        *_barred(board),
        *map(Paragraph, setting.remarks),
        *_leaders_parameters(board),
    ]
    if board.baseline is None:
        opening = [*headline(board, *_answer(board, top)), *of_leader, picture]
    else:
        opening = headline(board, *baseline_wording.answer(board, top))
        opening += [picture, *baseline_wording.tables(board, top), *of_leader]
    labels = {standing.row.name: standing.label for standing in top}
    first = {name: label for name, label in labels.items() if name == board.baseline}
    held_back = [standing for standing in top if standing.baseline_word == HELD_BACK]
    gates = [*board.decision.barred.values()]
    gates += [board.comparisons[x.row.name].decision.gates[0] for x in held_back]
    deciding = {*board.decision.leader_lost_on, *(x for gate in gates for x, _ in gate.segments)}
    return [
        *opening,
        _ranking(board, top, setting),
        *own.tables(board, labels, own.shown_metrics(board)[1:]),
        *_borderline(board, setting),
        *_segments(board),
        *own.segment_tables(board, first | labels, deciding),
    ]


def _expectation(board: Leaderboard, name: str) -> list[str]:
    """Say what to expect of the leader, which is called `name`, or why that cannot be told."""
    if board.withheld:
        return []
    metric = own.shown_metric(board, board.metric)
    leaders = own.shown_score(board, board.leader.name, metric)
    question, its_own = f"What will {name} score?", own.value_of(leaders)
    picked = f"picked for being {'highest' if metric.greater_is_better else 'lowest'}"
    if board.expected_score is None:
        return [
            f"{question} Its {its_own} flatters it, since it was {picked}. We cannot tell by how "
            f"much, because {board.evidence.why_no_score_of_best}. Nested cross-validation, or "
            "rows that were held out, would give an honest score."
        ]
    expected = metric.of(board.expected_score)
    value = own.value_of(expected, like=leaders)
    reason = f", not its {its_own}, since it was {picked}"
    if value == its_own:
        reason = f". That allows for the luck of a model {picked}"
    return [f"{question} Expect about {value} ({ends_as_text(expected)}){reason}."]


def _answer(board: Leaderboard, top: Sequence[Standing]) -> tuple[str, str]:
    """Return the headline, which says what to choose, and the sentences under it."""
    shown, leader, n_others = top[0].shown, top[0].name, len(board.rows) - 1
    confidence = f"{level(shown.test.confidence_level)} confidence"
    direction = ttest.assumed_direction(shown)
    if board.decision.verdict == "a_better":
        every = "both" if n_others == 2 else f"all {n_others:,}"
        others = f"{top[1].name} is" if n_others == 1 else f"{every} other models are"
        finding = f"{leader} is the leader{shown.on}, and {others} worse{shown.by}"
        advice = Advice(f"Choose {leader}", f"{finding} ({confidence})", leader)
        return _with_other_leaders(board, advice), " ".join(direction)

    # Some rival is still a contender. All the rows are counted, not only those that are shown.
    counts = Counter(standing_of(board, row) for row in board.rows[1:])
    parts = [f"{n:,} {'is' if n == 1 else 'are'} {word}" for word in WORDS if (n := counts[word])]
    others = f"of the {n_others:,} other models, {listed(parts)}"
    if n_others == 1:
        others = f"{top[1].name} is {standing_of(board, board.rows[1])}"
    best = "model" if board.n_tried == len(board.rows) else "ranked model"
    details = [f"With {confidence}, the best {best} is among {len(board.contenders):,} contenders."]
    if counts["good enough"]:
        details.append(f"Good enough means shown not to trail{shown.by}.")
    if undecided := [row for row in board.contenders[1:] if not row.ttest.b_not_worse]:
        worst = board.shown(max(undecided, key=lambda row: row.ttest.gain + row.ttest.half_width))
        details.append(f"An undecided model may trail by up to {worst.number(worst.lead[1])}.")
    finding = f"{leader} is the leader{shown.on}; {others}"
    advice = Advice(f"Choose {leader}", finding, leader)
    if counts["undecided"]:
        advice = Advice(f"Prefer {leader} for now", finding, leader)
    elif counts["good enough"]:
        advice = Advice(f"Choose {leader}, or one that is good enough", finding)
    causes = rare_labels(board) if undecided and not shown.test.n_splits else []
    return " ".join([_with_other_leaders(board, advice), *causes]), " ".join([*details, *direction])


def _with_other_leaders(board: Leaderboard, advice: Advice) -> str:
    """Return the headline, which recommends nothing if the leader loses a metric or a segment."""
    beaten = [board.shown_on(*item) for item in board.decision.leader_beaten.items()]
    wins = [
        f"{x.names[1]} is better on {x.metric} ({x.number(x.test.mean_b)} against "
        f"{x.number(x.test.mean_a)})"
        for x in beaten
    ]
    lost_on = {board.metric: board.decision.leader_lost} | board.decision.leader_lost_on
    for metric, lost in lost_on.items():
        if not lost or metric in board.decision.leader_beaten:
            continue
        rivals = list(dict.fromkeys(rival for _, rival in lost))
        names = dict(zip(board.evidence.names, board.evidence.shown_names, strict=True))
        who = printable(names[rivals[0]], MAX_NAME) + " is" if len(rivals) == 1 else "others are"
        on = "" if metric == board.metric else f" on {own.shown_metric(board, metric).title}"
        wins.append(f"{who} better{on} {in_segments([segment for segment, _ in lost])}")
    if not wins:
        return str(advice)
    which = "metrics" if beaten else "segments"
    return f"The {which} disagree: {advice.finding}. But {', and '.join(wins)}."


def _barred(board: Leaderboard) -> list[Block]:
    """Name the rows that another metric or a segment keeps from being good enough."""
    gates = board.decision.barred
    if not gates:
        return []
    names = dict(zip(board.evidence.names, board.evidence.shown_names, strict=True))

    def titles(metrics: Iterable[str]) -> str:
        return listed([own.shown_metric(board, metric).title for metric in metrics])

    def objection(gate: Gate) -> str:
        if gate.segments and not gate.worse:
            lost = list(dict.fromkeys(name for _, name in gate.segments))
            failed = dict.fromkeys(metric for metric, _ in gate.segments)
            on = f"on {titles(failed)} " if len(board.evidence.metrics) > 1 else ""
            return f"is worse {on}{in_segments(lost)}"
        return f"{'is' if gate.worse else 'may be'} worse on {titles(gate.worse or gate.unproven)}"

    barred = [f"{printable(names[x], MAX_NAME)} {objection(gate)}" for x, gate in gates.items()]
    where = "everywhere" if any(gate.segments for gate in gates.values()) else "on all metrics"
    text = f"Good enough{board.shown(board.leader).on}, but not {where}: {listed(barred)}."
    return [Paragraph(text)]


def _borderline(board: Leaderboard, setting: SettingText) -> list[Block]:
    """Say so if the closest of the models that were ruled out is a borderline call."""
    if not board.decision.borderline:
        return []
    is_alone = len(board.contenders) == 1
    subject = "The lead" if is_alone else "The lead over the closest of the models ruled out"
    return [Paragraph(ttest.borderline(subject=subject, confirm=setting.confirm))]


def _segments(board: Leaderboard) -> list[Block]:
    """Return the table of each segment's leader and other contenders, if there are segments."""
    if not board.segments:
        return []
    evidence = board.evidence
    shown_name = dict(zip(evidence.names, short_names(evidence.shown_names), strict=True))
    rows = []
    for name, (segment, contenders) in zip(
        short_names(list(map(slice_name, board.segments))), board.segments.items(), strict=True
    ):
        leader, *others = [shown_name[model] for model in contenders] or ["not scored"]
        rows.append([name, f"{evidence.segments[segment]:,}", leader, listed(others, 4) or "-"])
    note = "Each segment is ranked alone, with no correction for the number of segments."
    header = ["segment", "rows", "leader", "not ruled out"]
    return [Table("Leaders by segment", header, rows, note, max_rows=MAX_ROWS)]


def _leaders_parameters(board: Leaderboard) -> list[Block]:
    """Spell out the leader's parameters, unless its name already shows them all."""
    whole = ", ".join(f"{key}={value}" for key, value in board.leader.params.items())
    if whole in ("", board.leader.name) and len(whole) <= MAX_PLAIN_PARAMETERS:
        return []
    return [
        Paragraph(f"The leader's parameters: {printable(without_addresses(whole), MAX_WHOLE)}.")
    ]


def _ranking(board: Leaderboard, top: Sequence[Standing], setting: SettingText) -> Table:
    """Return the main table, with a line for each of the best rows."""
    evidence, first = board.evidence, top[0].shown
    rows = [standing.row for standing in top]
    finest = min((row.ttest.scale for row in rows if row.ttest.scale), default=0.0)
    # A hopeless row takes fewer digits, without costing the others theirs.
    steps = {row.index: max(finest, row.ttest.scale / MAX_PRECISION) for row in rows}
    models = [evidence.names.index(row.name) for row in rows]
    spreads = evidence.deviations(board.metric)
    deviations = [None if spreads is None else float(spreads[model]) for model in models]
    rivals = rows[1:]
    metric = own.shown_metric(board, board.metric)
    p_heading = p_title(adjusted=True, margin=first.test.rope)
    columns = {
        own.interval_title(board): [own.ends(board, row.name, metric) for row in rows],
        "behind by": ["-", *(number(abs(row.ttest.gain), steps[row.index]) for row in rivals)],
        "at worst": ["-", *(number(x.shown.lead[1], steps[x.row.index]) for x in top[1:])],
        p_heading: ["-", *(pvalue(row.adjusted_pvalue) for row in rivals)],
        "standing": [standing.word for standing in top],
    }
    if board.leader.fit_time is not None:
        columns["fit time"] = [duration(row.fit_time or 0.0) for row in rows]
    lines = [
        [x.label, ttest.score(x.shown.test.mean_b, spread, steps[x.row.index]), *cells]
        for x, spread, *cells in zip(top, deviations, *columns.values(), strict=True)
    ]
    return Table(
        title=setting.title,
        header=["model", first.metric, *columns],
        rows=lines,
        note=" ".join(_legend(board, top, setting)),
        part="scores",
    )


def _legend(board: Leaderboard, top: Sequence[Standing], setting: SettingText) -> list[str]:
    """Return the sentences under the main table: what its columns mean, and what is left out."""
    first, confidence, n = top[0].shown, board.options.confidence_level, len(board.rows)
    legend = [
        *own.notes(board),
        f"'At worst' is the largest plausible gap to the leader ({level(confidence)} interval).",
        *([f"A model is good enough if that is under {first.rope}."] if first.test.rope else []),
        f"A model is worse if its p-value for trailing{first.by} is under {1 - confidence:.3g}.",
        *([f"P-values are corrected for picking the leader from {n:,} models."] if n > 2 else []),
        *ttest.direction([first]),
        *setting.notes,
    ]
    if top[0].label.count(", ") < board.leader.name.count(", "):
        legend.append("Parameters that these rows share are left out.")
    if left_out := len(board.rows) - len(top):
        unseen = len(board.contenders) - sum(standing.row.contender for standing in top)
        among = counted(unseen, "contender") if unseen else "no contender"
        rows = counted(left_out, "row" if board.baseline else "lower row")
        legend.append(f"Left out: {rows}, with {among} among them; to_frame() has them all.")
    return legend


def _excluded(board: Leaderboard) -> list[Block]:
    """Count the candidates that were not ranked, by reason, with the commonest first."""
    reasons = Counter(board.excluded.values()).most_common()
    counts = [f"{count:,} that {reason}" for reason, count in reasons[:MAX_REASONS]]
    if n_more := sum(count for _, count in reasons[MAX_REASONS:]):
        counts.append(f"{n_more:,} more")
    return [Paragraph(f"Not ranked: {listed(counts, len(counts))}.")] if counts else []


def methods(board: Leaderboard, setting: SettingText) -> str:
    """Return the paragraph for a paper, with the rule of "Contenders" in docs/methods.md."""
    shown, n_models = board.shown(board.leader), len(board.rows)
    rope = f" by more than {MARGIN} of {shown.rope}" if shown.test.rope else ""
    sentences = list(setting.method)
    if n_models > 1:
        sentences.append(
            "Each model was tested against the leader, which was picked for its best mean. We "
            f"took the one-sided p-value for trailing{rope}, and multiplied it by 2 x "
            f"{n_models - 1:,} to allow for that picking. A model remains a contender unless the "
            f"product is under {1 - shown.test.confidence_level:.3g}."
        )
    sentences += [*baseline_wording.method(board), *own.method(board)]
    if board.n_tried > 1 and board.expected_score:
        how = "on the other folds of each repeat, and scoring it on the fold that was left out"
        if not board.evidence.n_splits:
            how = "with noise added to the scores, and scoring it with that noise subtracted"
        sentences.append(f"The leader's expected score comes from picking a model {how}.")
    return " ".join([*sentences, *_disclosures(board), *setting.provenance])


def _disclosures(board: Leaderboard) -> list[str]:
    """Return what both the methods and a table alone must say of any board."""
    n_excluded = len(board.excluded)
    left_out = [f"We left out {counted(n_excluded, 'search result')}."] if n_excluded else []
    return [*doubts(board), *left_out]
