"""What each report says, as one list of blocks for every format."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from .._text import Table, counted, level, listed, number, pvalue, shown
from ..stats import wording
from .blocks import Block, Folded, Headline, Paragraph, Picture, Remarks
from .displays import LeaderboardDisplay, PosteriorDisplay, top_rows

if TYPE_CHECKING:
    from ..results.comparison import Comparison
    from ..results.leaderboard import Leaderboard


def of_comparison(result: Comparison) -> list[Block]:
    test = result.ttest
    blocks: list[Block] = [
        Headline(wording.headline(test, result.metric), wording.explanation(test)),
        *_remarks(result, unsafe=True),
        Picture(
            "The posterior of the difference, split into the regions where each model is better",
            lambda ax: PosteriorDisplay.from_result(result, ax=ax),
            PosteriorDisplay._size,
        ),
        wording.ttest_table(result.ttests),
    ]
    if result.fscore_test:
        blocks.append(wording.fscore_table(result.fscore_test))
    if (times := result.record.fit_times) is not None:
        means = zip(result.names, times.mean(axis=1), strict=True)
        each = ", ".join(f"{shown(name)} {_duration(seconds)}" for name, seconds in means)
        blocks.append(Paragraph(f"Mean fit time: {each}."))
    return [*blocks, *_remarks(result, unsafe=False), Folded("Method", result.methods())]


def of_leaderboard(board: Leaderboard) -> list[Block]:
    blocks: list[Block] = [
        _standing(board),
        *_remarks(board, unsafe=True),
        Picture(
            "The best models' mean scores, with intervals that show which are contenders",
            lambda ax: LeaderboardDisplay.from_result(board, ax=ax),
            LeaderboardDisplay._size_for(len(top_rows(board))),
        ),
        _ranking(board),
    ]
    if board.excluded:
        reasons = Counter(board.excluded.values()).most_common()
        counts = listed([f"{count:,} that {reason}" for reason, count in reasons], 4)
        blocks.append(Paragraph(f"Not ranked: {counts}."))
    return [*blocks, *_remarks(board, unsafe=False), Folded("Method", board.methods())]


def _remarks(result: Comparison | Leaderboard, *, unsafe: bool) -> list[Remarks]:
    texts = [found.message for found in result.diagnostics if found._unsafe == unsafe]
    return [Remarks("Warning" if unsafe else "Note", texts)] if texts else []


def _duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{1000 * seconds:.{2 if seconds < 0.0995 else 3}g} ms"
    return f"{seconds:.3g} s" if seconds < 600 else f"{seconds / 60:,.0f} min"


def _standing(board: Leaderboard) -> Headline:
    test = board.leader.ttest
    leader, on = shown(board.leader.name), wording.on(board.metric)
    n_others, n_close = len(board.rows) - 1, len(board.contenders) - 1
    others = counted(n_others, "other model")
    confidence = f"{level(test.confidence_level)} confidence"
    if not n_others:
        return Headline(f"{leader} is the only model that can be ranked{on}.", "")
    if not n_close:
        rivals = shown(board.rows[1].name) if n_others == 1 else f"all {others}"
        return Headline(
            f"{leader} is better than {rivals}{on}{wording.by(test)} ({confidence}).", ""
        )
    close = f"{n_close:,} of the {others}" if n_close < n_others else f"the {others}"
    if n_others == 1:
        close = shown(board.contenders[1].name)
    return Headline(
        f"{leader} leads{on}, but {close} cannot be told apart from it.",
        f"With {confidence}, the best model is among these {n_close + 1:,} contenders. A contender "
        f"has not been shown to trail the leader{wording.by(test)}; that does not prove it as "
        "good.",
    )


def _ranking(board: Leaderboard) -> Table:
    rows, test = top_rows(board), board.leader.ttest
    resolution = min((row.ttest.scale for row in rows if row.ttest.scale), default=0.0)
    resolution = max(resolution, max(row.ttest.scale for row in rows) / 30)
    header = ["model", shown(board.metric), "behind by", "adjusted p", "contender"]
    cells = [
        [
            shown(row.name),
            number(row.mean_score, resolution),
            number(abs(row.ttest.mean_difference), resolution) if place else "-",
            pvalue(row.adjusted_pvalue) if place else "-",
            ("yes" if row.contender else "no") if place else "leader",
        ]
        for place, row in enumerate(rows)
    ]
    if (times := board.record.fit_times) is not None:
        header.append("fit time")
        for line, row in zip(cells, rows, strict=True):
            line.append(_duration(times[row.index].mean()))
    notes = [
        f"Adjusted p tests trailing the leader{wording.by(test)}, and allows for picking the "
        f"best-looking of {len(board.rows):,}." * (len(board.rows) > 1),
        wording.direction(test, board.metric),
    ]
    if left_out := len(board.rows) - len(rows):
        unseen = len(board.contenders) - sum(row.contender for row in rows)
        among = counted(unseen, "contender") if unseen else "no contender"
        notes.append(
            f"Left out: {counted(left_out, 'lower row')}, with {among} among them; to_frame() "
            "has them all."
        )
    title = f"Mean scores over {wording.design(test)}"
    return Table(title, header, cells, " ".join(filter(None, notes)))
