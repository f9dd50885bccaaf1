"""What the report on many data sets says.

A `Benchmark` calls `blocks` for its report, `part` for one table of a paper, and `methods` for the
paragraph on what was tested. The blocks go to the renderers in `_report`. Phrases about one pair
come from `pair_wording`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._decision.diagnostics import averaged
from .._decision.metric_wording import metric_title
from .._decision.ttest_wording import Advice
from .._input.scorers import UNNAMED
from .._report.blocks import Block, Folded, Paragraph, Table
from .._results.wording import MARGIN, doubts, headline, notes, software
from .._text import (
    MAX_NAME,
    MAX_TEXT,
    counted,
    level,
    listed,
    number,
    p_title,
    pvalue,
    short_names,
)
from .._typing import Array
from .diagram import CriticalDifferenceDisplay
from .pair_wording import (
    among_ties,
    by,
    difference_notes,
    gap,
    is_mostly_tied,
    lead,
    pairs_table,
    rope,
    tally_columns,
)
from .pairs import SignedRankResult
from .ranks import MAX_EXACT

if TYPE_CHECKING:
    from .benchmark import Benchmark, BenchmarkRow


STANDINGS = ("good enough", "undecided", "worse")  # how a model may stand beside the leader

# What keeps a report readable; all are judgements.
MAX_MODELS = 30  # in the tables; with more, the diagram is left out
MAX_NAMED_MODELS = 5  # in the paragraph on methods, which otherwise only counts them
MAX_DATASETS = 20  # in the table of scores, except in LaTeX
PAGE_WIDTH = 5.6  # of the report's diagram, in inches
MAX_WIDTH = 76  # characters of scores across one table
HEADING_WIDTH = 12  # the most characters that a column allows for its heading; longer ones wrap
MEAN_SCORE_STEPS = 30  # mean scores are written to a resolution of their median size over this


class Rival(NamedTuple):
    """A model other than the leader, with what the report calls it and its test."""

    row: BenchmarkRow
    label: str
    test: SignedRankResult  # with the leader as A

    @property
    def standing(self) -> str:
        """How it stands beside the leader: one of `STANDINGS`."""
        if not self.row.contender:
            return "worse"
        return "good enough" if self.test.b_not_worse else "undecided"


def blocks(result: Benchmark, *, in_full: bool = False) -> list[Block]:
    """Return the whole report.

    With `in_full`, the scores of every data set are shown, and their names are cut less short.
    """
    order, labels = _ordered(result)
    rivals = _rivals(result)
    return [
        *headline(result, *_answer(result, labels[0], rivals)),
        *map(Paragraph, averaged(result.findings)),
        *_diagram(result, order),
        _ranking(result, labels[0], rivals[: MAX_MODELS - 1]),
        _against_leader(result, labels[0], rivals[: MAX_MODELS - 1]),
        *_score_tables(result, order[:MAX_MODELS], in_full=in_full),
        *notes(result),
        Folded("Method", methods(result)),
    ]


def part(result: Benchmark, name: str) -> Sequence[Block]:
    """Return the "scores", the "ranks" or the "pairs" of every model, for a paper."""
    return [table.disclosing(_disclosures(result)) for table in _tables(result, name)]


def _tables(result: Benchmark, name: str) -> list[Table]:
    order, labels = _ordered(result)
    if name == "scores":
        return _score_tables(result, order, in_full=True)
    if name == "ranks":
        return [_ranking(result, labels[0], _rivals(result))]
    tests = []
    for place, model in enumerate(order[:-1]):
        tests += result.tests_of(model, order[place + 1 :], over_all_pairs=True)
    pairs = [f"{a} minus {b}" for a, b in itertools.combinations(labels, 2)]
    title = f"Signed-rank tests over {counted(len(result.datasets), 'data set')}"
    return [pairs_table(tests, pairs, title=title)]


def _ordered(result: Benchmark) -> tuple[Array, list[str]]:
    """Return the models' positions and labels, the leader's first."""
    order = np.array([result.names.index(row.name) for row in result.rows])
    return order, short_names([result.table.labels[model] for model in order], MAX_TEXT)


def _rivals(result: Benchmark) -> list[Rival]:
    order, labels = _ordered(result)
    tests = result.tests_of(order[0], order[1:], over_all_pairs=False)
    return list(map(Rival, result.rows[1:], labels[1:], tests))


def _metric(result: Benchmark) -> str:
    """Return what the report calls the metric; a negated loss is shown as the loss."""
    return metric_title(result.metric, result.table.loss)


def _direction(result: Benchmark) -> str:
    """Return "higher" or "lower": which is better, for the scores as the report shows them."""
    return "higher" if result.pairs.greater_is_better and not result.table.loss else "lower"


def _answer(result: Benchmark, leader: str, rivals: Sequence[Rival]) -> tuple[str, str]:
    """Return the headline's advice, and the sentences that qualify it."""
    pairs, metric = result.pairs, _metric(result)
    on = "" if metric == UNNAMED else f" on {metric}"
    confidence = f"{level(pairs.confidence_level)} confidence"
    good, undecided, worse = ([x for x in rivals if x.standing == word] for word in STANDINGS)
    others = [
        f"{listed([x.label for x in group], 3)} {'are' if group[1:] else 'is'} {group[0].standing}"
        for group in (good, undecided, worse)
        if group
    ]
    role = "the leader" if result.leader.mean_rank < rivals[0].row.mean_rank else "joint leader"
    finding = f"{leader} is {role}{on} by mean rank; {'; '.join(others)}"
    details = [f"With {confidence}, the best model is among {len(result.contenders):,} contenders."]
    if good:
        details.append(f"Good enough means shown not to trail{by(pairs)}.")
    if undecided:
        worst = max((rival.test for rival in undecided), key=lambda test: lead(test)[1])
        most = lead(worst)[1]
        amount = f"up to {gap(most, worst)}" if 0 < most < math.inf else "an unknown amount"
        details.append(f"An undecided model may trail by {amount}.")

    # Mean ranks ignore the size of each win, so the leader can lose a signed-rank test.
    if any(found.code == "leader_beaten" for found in result.diagnostics):
        order = _ordered(result)[0]
        winners = [result.table.labels[x] for x in result.pairs.beating(order[0], order[1:])]
        loses = f"loses to {listed(winners, 3)} by the size of the gaps"
        finding = f"{leader} has the best mean rank{on}, but {loses}"
        advice, details = Advice("Look at the scores before you choose", finding), []
    elif undecided:
        advice = Advice(f"Prefer {leader} for now", finding, leader)
    elif good:
        advice = Advice(f"Choose {leader}, or one that is good enough", finding)
    else:
        finding = f"{finding}{by(pairs)} ({confidence})"
        advice, details = Advice(f"Choose {leader}", finding, leader), []

    if tied := [rival for rival in rivals if is_mostly_tied(rival.test)]:
        details.append(among_ties(tied[0].test, leader, tied[0].label))
    else:
        details.append(
            f"This is about the typical data set, judged from these {len(result.datasets):,}; on "
            "any one, another model may win."
        )
    return str(advice), " ".join([*details, f"A {_direction(result)} {metric} counts as better."])


def _diagram(result: Benchmark, order: Array) -> list[Block]:
    """Return the diagram or, for too many models, a note of what the report leaves out."""
    if len(order) > MAX_MODELS:
        text = f"The tables show the best {MAX_MODELS} of {len(order):,} models; to_frame() "
        return [Paragraph(f"{text}and plot() have them all.")]
    display = CriticalDifferenceDisplay.of(result, width=PAGE_WIDTH)
    return [display.picture("Mean ranks, with bars and links between models not shown to differ")]


def _ranking(result: Benchmark, leader: str, rivals: Sequence[Rival]) -> Table:
    """Return the table of mean ranks, mean scores and standings, with Friedman's test below."""
    rows = [(result.leader, leader, "leader"), *((x.row, x.label, x.standing) for x in rivals)]
    sign = -1 if result.table.loss else 1
    resolution = (
        float(np.median([abs(row.mean_score or 0) for row, _, _ in rows])) / MEAN_SCORE_STEPS
    )
    cells = [
        [
            label,
            f"{row.mean_rank:.2f}",
            "-" if row.mean_score is None else number(sign * row.mean_score, resolution),
            standing,
        ]
        for row, label, standing in rows
    ]
    legend = ["Rank 1 is best."]
    if any(rival.standing == "good enough" for rival in rivals):
        legend.append(f"Good enough means shown not to trail{by(result.pairs)}.")
    if test := result.friedman:
        legend.append(
            f"Friedman's test of equal mean ranks: statistic {test.statistic:.2f}, p-value "
            f"{pvalue(test.pvalue)}."
        )
    return Table(
        title=f"Ranks over {counted(len(result.datasets), 'data set')}",
        header=["model", "mean rank", f"mean {_metric(result)}", "standing"],
        rows=cells,
        note=" ".join(legend),
    )


def _against_leader(result: Benchmark, leader: str, rivals: Sequence[Rival]) -> Table:
    """Return the table of the leader's wins and typical lead over each rival."""
    pairs, tests = result.pairs, [rival.test for rival in rivals]
    sign = 1 if pairs.greater_is_better else -1
    columns = tally_columns(tests) | {
        "lead": [gap(sign * test.difference, test) for test in tests],
        "at most": [gap(lead(test)[1], test) for test in tests],
    }
    heading = p_title(adjusted=True, margin=pairs.rope)
    columns[heading] = [pvalue(rival.row.adjusted_pvalue) for rival in rivals]
    legend = [
        "Wins, losses and the typical lead are counted for the leader.",
        f"'At most' is its largest plausible lead ({level(pairs.confidence_level)} interval).",
        f"P-values test whether a model trails{by(pairs)}, and are corrected for picking the "
        f"leader from {len(result.rows):,} models.",
    ]
    if len(result.rows) <= MAX_MODELS and not (result.withheld or _diagram_agrees(result)):
        legend.append(
            "The diagram asks another question: whether two models differ at all. So the models "
            "that it joins to the leader are not the same as the contenders."
        )
    legend += difference_notes(tests)
    return Table(
        title=f"{leader} against each other model",
        header=["model", *columns],
        rows=[
            [rival.label, *cells] for rival, *cells in zip(rivals, *columns.values(), strict=True)
        ],
        note=" ".join(legend),
    )


def _diagram_agrees(result: Benchmark) -> bool:
    """Tell whether the models that the diagram joins to the leader are just the contenders."""
    pvalues = result.pairs.adjusted_pvalues[result.names.index(result.leader.name)]
    is_joined = pvalues >= 1 - result.pairs.confidence_level
    return all(row.contender == is_joined[result.names.index(row.name)] for row in result.rows)


def methods(result: Benchmark) -> str:
    """Return the paragraph that describes the analysis for a paper."""
    table, pairs, n_models = result.table, result.pairs, len(result.names)
    metric = "their scores" if result.metric == UNNAMED else _metric(result)
    models = listed(table.labels) if n_models <= MAX_NAMED_MODELS else counted(n_models, "model")
    sentences = [
        f"We compared {models} on {counted(len(table.datasets), 'data set')} by {metric} "
        f"({_direction(result)} is better), ranking them on each data set (Demsar 2006)."
    ]
    sentences += _disclosures(result)
    if test := result.friedman:
        sentences.append(
            f"Friedman's test (Friedman 1937), corrected for ties, gave a statistic of "
            f"{test.statistic:.2f} on {n_models - 1} degrees of freedom (p-value "
            f"{pvalue(test.pvalue)}); the other tests did not depend on it."
        )
    values = "log ratios" if pairs.relative else "differences"
    null = "exact" if len(table.datasets) <= MAX_EXACT else "normally approximated"
    holm = f", adjusted over all {math.comb(n_models, 2):,} pairs by Holm's method (Holm 1979)"
    margin = f" by more than {MARGIN} of {rope(pairs)}"
    sentences += [
        f"Each pair was compared with a two-sided Wilcoxon signed-rank test of its {values} "
        f"(Benavoli, Corani and Mangili 2016), with zeros ranked and then dropped (Pratt 1959) "
        f"and {null} p-values{holm if n_models > 2 else ''}.",
        f"Typical {values} are Hodges-Lehmann estimates (Hodges and Lehmann 1963), with "
        f"unadjusted {level(pairs.confidence_level)} intervals.",
        "We took the one-sided p-value for each model's trailing the best-ranked one"
        f"{margin if pairs.rope else ''}, and multiplied it by 2 x {n_models - 1:,} to allow for "
        "that choice. A model remains a contender unless the product is under "
        f"{1 - pairs.confidence_level:.3g}.",
        software(result.versions),
    ]
    return " ".join(sentences)


def _disclosures(result: Benchmark) -> list[str]:
    """Return what both the methods and a table alone must say of the scores and the answer."""
    table, sentences = result.table, averaged(result.findings)
    if table.dropped:
        sentences.append(
            f"We left out {counted(len(table.dropped), 'data set')} with a missing score."
        )
    if n_missing := int(np.isnan(table.scores).sum()):
        sentences.append(
            f"We counted {counted(n_missing, 'missing score')} as worse than any other."
        )
    return [*sentences, *doubts(result)]


def _score_tables(result: Benchmark, models: Array, *, in_full: bool) -> list[Table]:
    """Return these models' scores, in as many tables as it takes to fit a page."""
    table, metric = result.table, _metric(result)
    rows = slice(None if in_full else MAX_DATASETS)
    ranks = result.pairs.ranks(rows)
    scores = table.scores[rows, models] * (-1 if table.loss else 1)
    deviations = np.full(scores.shape, np.nan)
    if table.deviations is not None:
        deviations = table.deviations[rows, models]
    is_best = (ranks[:, models] == ranks.min(axis=1, keepdims=True)) & ~np.isnan(scores)
    has_deviations = not np.isnan(deviations).all()
    resolutions = _resolutions(scores, digits=3 if has_deviations else 4)
    cells = [
        [_cell(score, spread, resolution) for score, spread in zip(*row, strict=True)]
        for *row, resolution in zip(scores.tolist(), deviations.tolist(), resolutions, strict=True)
    ]

    legend = ["The best on each data set is marked."]
    if has_deviations:
        legend.append("Each mean comes with its standard deviation over the splits or runs.")
    if np.isnan(scores).any():
        legend.append("A missing score (-) ranks last.")
    if n_left_out := len(table.datasets) - len(scores):
        legend.append(
            f"Left out: {counted(n_left_out, 'row')}; to_frame() and to_latex() have them all."
        )
    datasets = short_names(table.datasets[rows], MAX_TEXT if in_full else MAX_NAME)
    labels = short_names([table.labels[model] for model in models])
    heading = min(max(map(len, labels)), HEADING_WIDTH)
    width = max(heading, *(len(cell) for row in cells for cell in row)) + 2
    n_tables = math.ceil(len(models) / max(MAX_WIDTH // width, 1))
    column_sets = np.array_split(np.arange(len(models)), n_tables)
    title = "Scores by data set" if metric == UNNAMED else f"Scores by data set: {metric}"
    return [
        Table(
            title=f"{title} ({place} of {n_tables})" if n_tables > 1 else title,
            header=["data set", *(labels[column] for column in columns)],
            rows=[
                [name, *row[columns[0] : columns[-1] + 1]]
                for name, row in zip(datasets, cells, strict=True)
            ],
            note=" ".join(legend),
            bold={(row, column + 1) for row, column in np.argwhere(is_best[:, columns]).tolist()},
        )
        for place, columns in enumerate(column_sets, start=1)
    ]


def _resolutions(scores: Array, digits: int) -> list[float]:
    """Return the resolution at which to write each data set's scores.

    It gives them `digits` significant digits, but no more decimals than the table was given with.
    """
    sizes = np.median(np.nan_to_num(abs(scores)), axis=1)
    # A score of 1 or 100 is written like those just under it.
    decimals = digits - np.ceil(np.log10(np.where(sizes > 0, sizes, 1)))
    known = scores[abs(scores) < 1e12]
    # The decimals that the scores were given with, allowing for the rounding of float32.
    given = next((n for n in range(7) if np.allclose(known, known.round(n), 2e-7, 0)), math.inf)
    # `number` writes one decimal more than its resolution has.
    resolutions: list[float] = (2 * 10.0 ** (1 - np.minimum(decimals, given))).tolist()
    return resolutions


def _cell(score: float, spread: float, resolution: float) -> str:
    if math.isnan(score):
        return "-"
    text = number(score, resolution)
    return text if math.isnan(spread) else f"{text} \u00b1 {number(spread, resolution)}"
