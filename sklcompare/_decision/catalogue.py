"""The catalogue of diagnostics: each code with its sentence, and when it is unsafe.

A setting's checks report what they found as ``{code: values}``. `diagnose`, in `diagnostics.py`,
calls the function of that name here, with the question as a `Case` and the values as keywords. It
returns the message and whether it is unsafe, or None if there is nothing to say. Findings are saved
and are worded again for each question, so the names of these functions and of their parameters are
part of the file format. Models are given by their positions in ``case.names``.

An unsafe diagnostic withholds the answer. So a code is unsafe only where the answer is to another
question than the one meant, or where its measured error is over twice the promise. The tables of
docs/diagnostics.md are written from the entries, and "A diagnostic" in docs/contributing.md tells
how to add one.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

import numpy as np

from .._metrics.evidence import Contrast, Evidence
from .._storage.layout import Valid
from .._text import counted, listed, number, percent, printable, quoted
from .._typing import Label

if TYPE_CHECKING:
    from .options import Options
    from .ttest import TTestResult

Sentence: TypeAlias = tuple[str, bool]  # the message, and whether it is unsafe

# These thresholds are judgements, which the entries' `meaning` states for users.
# A confidence level up to this was probably meant as a significance level.
MAX_LIKELY_ALPHA = 0.2
# From this ROPE on, nearly any model passes, if the ROPE is relative or the scores lie within ±1.
MIN_WIDE_ROPE = 0.5
# Where one label holds a larger share of the rows, accuracy says little about the others.
MAX_MAJORITY = 0.8
# With fewer groups of equal size than the first there is a note, and than the second no answer.
MIN_GROUPS, MIN_SAFE_GROUPS = 20, 6
# With fewer splits, a note says that more would narrow the interval.
MIN_SPLITS = 10


@dataclass(frozen=True, kw_only=True)
class Case:
    """A question and, once there are scores, the answer that it would get.

    Checks and sentences read it to tell whether a finding matters to this question. The last three
    fields are empty before the fits, and for a ranking over many data sets.
    """

    names: Sequence[str]  # as reports show them
    metric: str
    metrics: Collection[str]  # all that are scored
    options: Options
    out_of_one: Collection[str] = ()  # the metrics that are scored out of 1, or lie within ±1
    # By metric, the tests on all the rows. Those of a ranking have the leader as A.
    ttests: Mapping[str, Mapping[Contrast, TTestResult]] = field(default_factory=dict)
    segment_verdicts: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by metric
    passing: Collection[int] = ()  # the models whose gate would open

    @classmethod
    def of(cls, evidence: Evidence, metric: str, options: Options, **answer: Any) -> Case:
        """Describe a question about some evidence. `answer` holds the last three fields."""
        ropes = options.ropes(metric)
        # Only `wide_rope` asks for the scale, which may take scoring every model to learn.
        in_doubt = [x for x in evidence.metrics if ropes.get(x, 0) >= MIN_WIDE_ROPE]
        return cls(
            names=evidence.shown_names,
            metric=metric,
            metrics=evidence.metrics,
            options=options,
            out_of_one=[x for x in in_doubt if _is_within_one(evidence, x, options)],
            **answer,
        )

    @property
    def guarded(self) -> list[str]:
        """The metrics on which a model must be shown not to trail, the main one first."""
        return self.options.guarded(self.metric, self.metrics)

    @property
    def read(self) -> list[str]:
        """The metrics that the gate reads, on which a model must not be shown worse."""
        return self.options.read(self.metric, self.metrics)


def _is_within_one(evidence: Evidence, metric: str, options: Options) -> bool:
    """Tell whether a metric is scored out of 1, or the two best models' scores lie within ±1.

    The others are left out, since one candidate that diverges says nothing of the scale.
    """
    scores = evidence.scores(metric)
    best_two = np.sort(scores if metric in options.losses else -scores)[:2]
    return evidence.is_out_of_one(metric) or bool((abs(best_two) <= 1).all())


Wording = TypeVar("Wording", bound=Callable[..., Sentence | None])


@dataclass(frozen=True)
class Entry:
    """All that is true of one code."""

    # Takes the case and the values found. Returns the message and whether it is unsafe, or None
    # where this case gives no reason to speak.
    word: Callable[..., Sentence | None]
    cause: str = ""  # what "No verdict:" says; a code without one is never unsafe
    # For the manual: a sentence on what was found, and the condition on which that is unsafe. A
    # code with a cause and no condition is always unsafe.
    meaning: str = field(kw_only=True)
    unsafe_if: str = ""
    is_always_checked: bool = False  # since the question alone can show it
    # Whether it passes from one data set's result to a ranking over many. That ranking uses only
    # the mean scores, so a doubt about one interval or one question does not.
    is_inherited: bool = True
    # A race has no answer to withhold, so it raises an error with this message instead. The
    # message is formatted with the values found.
    race_refusal: str = ""
    # The names of further values that a held-out set saves with the finding. Its checks turn them
    # into the sentence's own values, so `word` never receives them.
    interim_values: tuple[str, ...] = ()

    def takes(self, values: Collection[str]) -> bool:
        """Tell whether a finding with values of these names can be worded."""
        _, *parameters = inspect.signature(self.word).parameters.values()
        needed = {x.name for x in parameters if x.default is x.empty}
        return needed <= set(values) <= {*(x.name for x in parameters), *self.interim_values}


CATALOGUE: dict[str, Entry] = {}  # in the order of a report


def _entry(cause: str = "", **traits: Any) -> Callable[[Wording], Wording]:
    """Return a decorator that enters a function in the catalogue, with its name as the code.

    The arguments are the fields of `Entry`.
    """

    def register(word: Wording) -> Wording:
        CATALOGUE[word.__name__] = Entry(word, cause, **traits)
        return word

    return register


def _are_in_catalogue(findings: Mapping[str, Mapping[str, Any]]) -> bool:
    """Tell whether every finding can be worded. Loading refuses a file in which one cannot."""
    return all(code in CATALOGUE and CATALOGUE[code].takes(x) for code, x in findings.items())


# What a setting found, as {code: values}. The values are plain data, and are saved.
Findings: TypeAlias = Annotated[dict[str, dict[str, Any]], Valid(_are_in_catalogue)]


def unsafe_codes() -> list[str]:
    """Return the codes that can withhold an answer."""
    return sorted(code for code, entry in CATALOGUE.items() if entry.cause)


# The question


@_entry(
    "the margin is so wide that nearly any model would pass",
    is_inherited=False,
    is_always_checked=True,
    meaning="The margin is 0.5 or more, and either it is relative or the scores lie within ±1.",
)
def wide_rope(case: Case, are_fractions: bool = False) -> Sentence | None:
    """A ROPE that is so large beside the scores that it was probably meant in per cent.

    `are_fractions` says that the scores, which came with no metric, lie within ±1.
    """
    is_relative = case.options.relative_rope
    for metric, rope in case.options.ropes(case.metric).items():
        if rope >= MIN_WIDE_ROPE and (is_relative or are_fractions or metric in case.out_of_one):
            scale = "the score" if is_relative else "a score of 1"
            return (
                f"A rope of {rope:g} means {rope:.0%} of {scale}, so nearly any model counts as "
                f"good enough. For {rope:g}%, pass {rope / 100:g}."
            ), True
    return None


@_entry(
    "the confidence asked for is so low that noise would decide",
    is_inherited=False,
    is_always_checked=True,
    meaning="`confidence_level` is 0.2 or less.",
)
def low_confidence(case: Case) -> Sentence | None:
    """A confidence level so low that it was probably meant as a significance level."""
    if (level := case.options.confidence_level) > MAX_LIKELY_ALPHA:
        return None
    return (
        f"confidence_level={level:g} lets noise decide. For a significance level of {level:g}, "
        f"pass {1 - level:g}."
    ), True


@_entry(
    "the metric points the wrong way, so the worse model would win",
    race_refusal="The scorer rates perfect predictions worst, so the worst candidate would win. "
    "For a loss, negate it or give make_scorer greater_is_better=False.",
    meaning="A scorer rates perfect predictions worst.",
    unsafe_if="the gate reads that metric",
)
def reversed_scorer(case: Case, metrics: Sequence[str], flipped: str = "") -> Sentence | None:
    """A metric that points the wrong way. It is unsafe if the gate reads it.

    `metrics` are those whose scorers rate perfect predictions worst. `flipped` is instead a metric
    of scikit-learn's that the user has declared a loss, though higher is better on it.
    """
    if flipped:
        return (
            f"Lower is taken as better, but on scikit-learn's {flipped} higher is better, so the "
            "worse model wins; leave greater_is_better out."
        ), True
    # Such a scorer is right for a metric that the user has declared a loss.
    metrics = [metric for metric in metrics if metric not in case.options.losses]
    read = [metric for metric in metrics if metric in case.read]
    if not metrics:
        return None
    return (
        f"The scorer of {listed([repr(printable(metric)) for metric in read or metrics])} rates "
        "perfect predictions worst, so the worse model wins on it; for a loss, negate it or give "
        "make_scorer greater_is_better=False."
    ), bool(read)


@_entry(
    meaning="A scorer could not be run on made-up predictions, to see whether higher is better.",
)
def unchecked_direction(case: Case, metrics: Sequence[str]) -> Sentence | None:
    """Scorers that fail on made-up predictions, so that `reversed_scorer` may have been missed."""
    if not (read := [repr(printable(metric)) for metric in metrics if metric in case.read]):
        return None
    return (
        f"The scorer of {listed(read)} could not be tried on made-up predictions, so higher was "
        "taken to be better without a check; if it is a loss, negate it."
    ), False


@_entry(
    "it is not known whether higher or lower scores are better",
    meaning="The scores may be losses or ranks, and `greater_is_better` was not given.",
)
def looks_like_loss(
    case: Case, word: str = "", name: str = "", metrics: Sequence[str] = ()
) -> Sentence | None:
    """Scores with no stated direction that may be losses.

    `name` is what they are called, if that is no known gain. `metrics` are such names in a search's
    saved results, which matter only if the gate reads them. `word` is a loss that all the models'
    names hold. With none of these, the scores look like ranks.
    """
    if name or case.metric in metrics:
        return (
            f"Whether higher or lower is better is not known for {quoted(name or case.metric)}; "
            "pass greater_is_better=True or False."
        ), True
    if metrics:
        if not (read := [quoted(metric) for metric in metrics if metric in case.read]):
            return None
        return (
            f"Whether higher or lower is better is not known for {listed(read)}, which the gate "
            "reads too; if higher is better, accept this warning, and otherwise negate those "
            "columns or give the metric None in a rope dict."
        ), True
    sign = f"Every name holds {word!r}" if word else "Every row is a ranking from 1 up"
    return (
        f"{sign}, so lower is likely better, but higher was assumed; pass greater_is_better=False, "
        "or True if higher is better."
    ), True


# What each kind of suspect was read as, and what it may be instead. The keys are saved.
SUSPICIONS = {
    "summary": "rows that are named like summaries were counted as scores",
    "last_row": "the table ends in the mean or the sum of its other rows, too exactly for chance",
    "dependent": "rows that are named like folds, seeds or samples were counted as independent",
    "models": "the rows are headed as if they were the models",
    "few_rows": "there are far more columns than rows, so the rows may be the models",
    "folds": "columns that are named like folds were ranked as models",
    "metrics": "names of metrics or times were ranked as models",
    "ids": "whole numbers that seem to be ids, folds or seeds were ranked as a model",
    "derived": "what seems to be a summary or a deviation of other scores was ranked as a model",
    "truth": "a name like y_true suggests a table of predictions, which rank_predictions scores",
    "target": "a column that is named like y_true, but differs from it, was ranked as a model",
    "mixed": "a column seems to name several metrics, but all scores were read as one metric",
    "runs": "rows that may be training runs were averaged, which hides their noise without run=",
}


@_entry(
    "a name suggests that the table was misread",
    meaning="A name suggests that a table was misread.",
    unsafe_if="that row or column was kept",
)
def suspect_name(
    case: Case | None,
    suspects: Mapping[str, Sequence[str]],
    left_out: Sequence[str] = (),
    truths: Sequence[str] = (),
) -> Sentence:
    """Labels that suggest another reading of a table than the one that it got.

    `suspects` holds them by their keys in `SUSPICIONS`. Those whose values bore them out were left
    out: the summary rows in `left_out`, and the columns in `truths`. With no suspect, this is only
    a note. The stand-in for baycomp words it too, with no case.
    """
    clauses = [
        f"{SUSPICIONS[kind]} ({listed(list(map(quoted, labels)), 3)})"
        for kind, labels in suspects.items()
    ]
    if suspects:
        clauses.append("mend the table or the arguments, unless that is as you meant it")
    for labels, cause in [(left_out, "summing up the other rows"), (truths, "being y_true")]:
        if labels:
            verb = "were" if labels[1:] else "was"
            clauses.append(f"{listed(list(map(quoted, labels)))} {verb} left out, for {cause}")
    return _sentence(clauses), bool(suspects)


def _sentence(clauses: Sequence[str]) -> str:
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


@_entry(
    "not every column seems to hold the same metric",
    meaning="One model's scores seem to be in other units, such as per cent.",
)
def other_scale(case: Case, columns: Sequence[str]) -> Sentence:
    """Columns of a table of scores that seem to be in other units than the rest."""
    return (
        f"The scores of {listed([quoted(name) for name in columns])} seem to be on another scale "
        "than the others, in all or in part, such as per cent instead of fractions; rescale or "
        "drop them."
    ), True


@_entry(
    "the data sets seem to have been ranked in place of the models",
    meaning="A table's rows seem to be the models.",
)
def looks_transposed(case: Case, rows: Sequence[str]) -> Sentence:
    """A table whose `rows` seem to be the models, and its columns the data sets."""
    return (
        f"{listed(case.names, 3)} were taken for models, and {listed(rows, 3)} for data sets; if "
        "it is the other way round, transpose the table, or pass a frame in place of its to_dict()."
    ), True


@_entry(
    "the scores are too many to be those of folds",
    is_inherited=False,
    meaning="`n_folds` implies over 200 repeats.",
)
def many_repeats(case: Case, n_folds: int, n_splits: int) -> Sentence:
    """So many scores for `n_folds` that they are probably those of single examples."""
    return (
        f"n_folds={n_folds} reads the {n_splits:,} scores as {n_splits // n_folds:,} repeats of "
        "cross-validation; for scores on single examples use compare_per_example, and if they are "
        f"folds pass test_train_ratio=1/{n_folds - 1} instead."
    ), True


# The data


@_entry(
    "one value seems to be spelled in two ways",
    meaning="Two labels, groups or segments differ only in case, spaces or Unicode form.",
)
def similar_spellings(case: Case, argument: str, spellings: Sequence[str]) -> Sentence:
    """Two labels, groups or segments, in the named `argument`, that are probably the same one."""
    return (
        f"{argument} holds both {quoted(spellings[0])} and {quoted(spellings[1])}, which differ "
        "only in letter case, surrounding spaces or Unicode form, and are kept apart; spell them "
        "alike."
    ), True


@_entry(
    "accuracy hides a loss on the rare labels",
    interim_values=("f1",),
    meaning="The metric is accuracy by default, and one label holds over 80% of the rows.",
    unsafe_if="macro F1 shows a passing model to be worse, even with balanced labels",
)
def imbalanced_accuracy(case: Case, share: float, worse: Sequence[int] = ()) -> Sentence | None:
    """Accuracy as the default metric, where one label holds this `share` of the rows.

    `worse` holds the models that macro F1 shows to be worse than another, as `of_hidden_loss` in
    `checks.py` defines it. The finding is unsafe if one of them would pass, whatever the share.
    """
    advice = "set scoring, say to 'f1_macro' or 'balanced_accuracy'"
    if passed := [case.names[model] for model in worse if model in case.passing]:
        return (
            f"Accuracy would pass {listed(passed)}, which macro F1 shows to be worse. The "
            f"commonest label holds {percent(share)} of the rows; {advice}."
        ), True
    if share <= MAX_MAJORITY:
        return None
    return (
        f"One label holds {percent(share)} of the rows, so accuracy can hide large differences on "
        f"the others; {advice}."
    ), False


@_entry(
    "test rows have copies, which are no new evidence",
    race_refusal="About {share:.0%} of the test rows have an identical row of X in training, so "
    "shuffled folds would favour candidates that memorise them. Drop the copies, or pass groups "
    "that keep them together.",
    meaning="A tenth of the test rows have a copy in training, or a fifth of a held-out set are "
    "copies.",
)
def duplicate_rows(
    case: Case, share: float, sign: str = "", has_row_numbers: bool = False
) -> Sentence:
    """This `share` of the test rows are copies.

    On a held-out set they copy other test rows, and `sign` says what shows that: "index", "block"
    or "X". Without it they copy training rows. `has_row_numbers` says that a column of X tells the
    copies apart, and seems to do nothing else.
    """
    aside = ", but for a column that numbers the rows" if has_row_numbers else ""
    if not sign:
        return (
            f"About {share:.0%} of the test rows have an identical row of X in training{aside}, "
            "which rewards memorising; drop the copies, or pass groups that keep them together."
        ), True
    signs = {
        "index": "the same index label and values",
        "block": "one block of values repeated",
        "X": f"the same X and y{aside}",
    }
    return (
        f"About {share:.0%} of the rows seem to be copies of others ({signs[sign]}), so they are "
        "not separate evidence; drop them, or pass groups that keep each row with its copies. "
        "Oversample only after the split. For the repeats of a cross-validation, use "
        "ModelComparator."
    ), True


@_entry(
    meaning="`X` could not be searched for copied rows.",
)
def unchecked_copies(case: Case, reason: str) -> Sentence:
    """An X whose rows could not be compared, so that `duplicate_rows` may have been missed."""
    return (
        f"X could not be searched for copied rows ({printable(reason.rstrip('.'), 160)}); make "
        "sure that it holds none, since they would make the answer too sure."
    ), False


@_entry(
    "rows that share an id were counted as independent",
    race_refusal="Rows that share an id in the index {level!r} are alike, so shuffled folds "
    "would favour candidates that memorise them. Pass the ids as groups, or any splitter as cv if "
    "you mean to shuffle.",
    meaning="Rows that share an id in a named index or a long table are alike, and no `groups` "
    "were given.",
)
def repeated_ids(case: Case, level: str, n_ids: int) -> Sentence:
    """Rows that seem to be grouped by the index level or key column `level`, with no groups."""
    return (
        f"The ids in {quoted(level)} take only {n_ids:,} different values, and rows that share one "
        "are alike, so they are not separate evidence; pass them as groups (from an index, use "
        f"index.get_level_values({quoted(level)}))."
    ), True


@_entry(
    "rows that were averaged as samples are not alike",
    meaning="Rows of a long table were averaged, but vary in number or seem to be training runs.",
)
def unlike_samples(
    case: Case,
    column: str = "",
    counts: Sequence[int] = (1, 1),
    lacking: str = "",
    example: Sequence[Any] = (),
    unit: str = "example",
) -> Sentence | None:
    """A long table's repeated rows, which were averaged.

    `counts` holds the fewest and the most rows of one model and `unit`. `lacking` is the model with
    the fewest, if models differ within a unit. `example` holds columns that would tell all the rows
    apart. `column` is one on which the models' gaps depend.
    """
    clauses, span = [], f"from {counts[0]:,} to {counts[1]:,}"
    if lacking:
        clauses.append(
            f"the models have different numbers of rows for one {unit}, {span}, and "
            f"{quoted(lacking)} has the fewest; unless that was planned, rows were lost. Losing "
            "its failures would flatter a model, so put them back with their scores"
        )
    elif counts[0] < counts[1] and unit == "example":
        remedy = f"pass example={list(example)!r}" if example else "add its column to example"
        clauses.append(
            f"the examples have {span} rows each, which were averaged as samples; if their ids "
            f"start again in each task, {remedy}"
        )
    if column:
        clauses.append(
            f"the rows of one model and example were averaged over {quoted(column)}, on which the "
            f"models' gaps depend; if those are training runs pass run={quoted(column)}, and if "
            "they are different examples add the column to example"
        )
    return (_sentence(clauses), True) if clauses else None


@_entry(
    "there are too few groups to tell a difference from chance",
    is_inherited=False,
    meaning="There are under 20 groups. Groups of unequal sizes count as fewer.",
    unsafe_if="there are under 6",
)
def few_groups(case: Case, n_groups: int, n_effective: float) -> Sentence | None:
    """Too few groups. `n_effective` is the number of equal groups that they are worth."""
    # Rounding must not make groups of equal size count as one fewer.
    n_equal = math.floor(n_effective + 1e-9)
    if n_equal >= MIN_GROUPS:
        return None
    groups = f"With only {n_groups} groups,"
    if n_equal < n_groups:
        groups = f"There are {n_groups:,} groups, but uneven sizes make them worth {n_equal}, so"
    is_unsafe = n_equal < MIN_SAFE_GROUPS
    return (
        f"{groups} the interval {'is' if is_unsafe else 'may be'} too narrow; collect more "
        f"groups{'' if is_unsafe else ', or be stricter with confidence_level=0.99'}."
    ), is_unsafe


@_entry(
    "shuffled folds let the models read the future",
    race_refusal="The rows are dated by {dates} and nearby dates have similar targets, so "
    "shuffled folds would favour candidates that read the future. Pass the dates as times=, or "
    "any splitter as cv if you mean to shuffle.",
    meaning="`cv` is a number, the rows are dated, and nearby dates have similar targets.",
)
def shuffled_time(case: Case, dates: str = "") -> Sentence:
    """Dated rows in folds that were shuffled by default. `dates` says where the dates are."""
    return (
        f"The rows are dated{f' by {dates}' if dates else ''} and neighbouring dates have similar "
        "targets, so shuffled folds let a model read the future; pass the dates as times=, or any "
        "splitter as cv if you mean to shuffle."
    ), True


@_entry(
    "the test does not allow for the order in time",
    is_inherited=False,
    race_refusal="The splits follow the order of the rows, but their dates are out of order, "
    "so they would favour candidates that read the future. Pass the dates as times=.",
    meaning="Every split trains on the past.",
    unsafe_if='the dates are out of order, or `ttest_method="corrected"`',
)
def time_ordered(case: Case, n_blocks: int | None = None, is_sorted: bool = True) -> Sentence:
    """Splits that train on the past only.

    This is only a note if they were tested as `n_blocks` blocks of time, as in "Backtests" in
    docs/methods.md. It is unsafe if they were not, or if the rows are not sorted by their dates.
    """
    if not is_sorted:
        return (
            "The splits follow the order of the rows, but their dates are out of order, so models "
            "train on later dates than they are tested on; pass the dates as times=."
        ), True
    if n_blocks is None:
        return (
            "The splits train on the past only, which the corrected test was not derived for; "
            "leave ttest_method out, so that they are tested as blocks of time."
        ), True
    return (
        f"The splits train on the past only, so they were tested as {n_blocks} blocks of time; "
        "the answer is about periods like these."
    ), False


@_entry(
    "the interval does not allow for the order in time",
    is_inherited=False,
    meaning="Neighbouring held-out rows favour the same model, so the interval was widened.",
    unsafe_if="`time_ordered=True` and the dates are out of order",
)
def serial_dependence(
    case: Case, autocorrelation: float = 0.0, is_widened: bool = True, is_sorted: bool = True
) -> Sentence:
    """Neighbouring held-out rows that favour the same model: "Rows in order" in docs/methods.md.

    This is only a note if the interval allows for it. An `autocorrelation` of 0 means that the
    dependence is between rows of one date.
    """
    if not is_sorted:
        return (
            "The rows' dates are not in order, so the blocks of time_ordered=True mix periods and "
            "the interval is too narrow; sort the rows by date."
        ), True
    likeness = "score alike" if len(case.names) == 1 else "favour the same model"
    sign = f"Neighbouring rows {likeness} (autocorrelation {autocorrelation:.2f})"
    if not autocorrelation:
        sign = f"Rows that share a date {likeness}"
    if not is_widened:  # as in a file of format 2
        return f"{sign}, so the interval is too narrow; pass time_ordered=True.", True
    return (
        f"{sign}, so the interval was widened to allow for that; if the order of the rows means "
        "nothing, pass time_ordered=False."
    ), False


@_entry(
    meaning="There are under 10 blocks of time.",
)
def few_blocks(case: Case, n_blocks: int) -> Sentence:
    return (
        f"The rows give only {n_blocks} nearly independent blocks of time, so the interval, though "
        "wide, may still be too narrow; test on a longer period."
    ), False


@_entry(
    meaning="Two Series share no index value, and were paired by position.",
)
def unpaired_index(case: Case) -> Sentence:
    return (
        "The two Series share no index value, so they were paired by position; if they are slices "
        "of a long table, give it to rank_per_example with model, example and score."
    ), False


@_entry(
    "a segment that could not be scored may hide a worse model",
    meaning="No segment can be scored, or a substitute metric shows a model to be worse in an "
    "unscored one.",
    unsafe_if="a model would pass regardless",
)
def unscored_segments(
    case: Case, segments: Sequence[str] = (), worse: Sequence[int] = (), substitute: str = ""
) -> Sentence:
    """Segments that the gate cannot read. It is unsafe if a gate would open for all that.

    With `segments`, a test on the `substitute` metric shows those in `worse` to be worse there.
    Without, no segment has a test at all.
    """
    if segments:
        return (
            f"{listed([case.names[model] for model in worse])} is worse by {substitute} in "
            f"{listed(segments)}, where {listed(case.read)} cannot be scored and so the gate sees "
            "nothing; look at those rows, and add a metric that is a mean over rows, such as "
            "'accuracy' or 'neg_log_loss'."
        ), any(model in case.passing for model in worse)
    return (
        f"No segment has enough test rows or labels for {listed(case.read)}, so the gate cannot "
        "read them; use larger segments or test sets, or a mean over rows, such as 'accuracy' or "
        "'neg_mean_absolute_error'."
    ), bool(case.passing)


# The splits


@_entry(
    "the metric may have no meaning on single rows",
    meaning="Leave-one-out is scored by a metric that may not be a mean over rows.",
)
def single_row_folds(case: Case, metrics: Sequence[str]) -> Sentence:
    """Leave-one-out with `metrics` whose scorers cannot be checked for being means over rows."""
    return (
        "Each split tests one row, which suits only a metric that is a mean over rows, and that "
        f"cannot be checked for {listed(metrics)}; use a few folds, or a scorer from make_scorer."
    ), True


@_entry(
    meaning="There are under 10 splits.",
)
def few_splits(case: Case, n_splits: int, can_repeat: bool, is_search: bool) -> Sentence | None:
    """Few splits. `can_repeat` is false for a backtest and for leave-one-out."""
    if n_splits >= MIN_SPLITS:
        return None
    more = "more of them, such as 5 repeats of 5 folds," if can_repeat else "more of them"
    race = " and RacingGridSearchCV searches on 25 splits with about a third of the usual fits"
    return (
        f"There are only {n_splits} splits; {more} would narrow the interval"
        f"{f',{race}' if is_search and can_repeat else ''}."
    ), False


@_entry(
    meaning="Repeats that copied an earlier one were dropped.",
)
def repeated_folds(case: Case, n_dropped: int) -> Sentence:
    return (
        f"Dropped {counted(n_dropped, 'repeat')} with the same folds as an earlier one, which "
        "would have counted the same evidence twice; use splits that differ from repeat to repeat."
    ), False


@_entry(
    meaning="`retest` asks a question that `adaptive_repeats` did not settle.",
)
def stopped_early(case: Case) -> Sentence:
    """A run with adaptive repeats that is asked a question which it did not settle."""
    return (
        "The run stopped once its first question was settled, and the repeats that it skipped "
        "could change this answer; run it again with these options, or without adaptive_repeats."
    ), False


@_entry(
    meaning="A repeat tests under half of the rows.",
)
def partial_repeats(case: Case, share: float) -> Sentence:
    return (
        f"Each repeat tests only {percent(share)} of the rows, so the F-score test is weak; "
        "repeated folds test them all."
    ), False


# The models


@_entry(
    "the models came fitted, and cross-validation would judge untrained copies",
    meaning="A model came fitted, and cross-validation discards what it learned.",
    unsafe_if="all the models came fitted",
)
def already_fitted(case: Case, models: Sequence[int]) -> Sentence:
    """Models that came fitted to a cross-validation. It is unsafe only if all of them did."""
    function = "rank_fitted" if len(case.names) > 2 else "compare_fitted"
    return (
        f"{listed([case.names[model] for model in models])} came fitted, but cross-validation "
        "refits copies, so all that was learned is discarded; compare fitted models with "
        f"{function}. If a model was tuned on these rows, pass the search itself, since its "
        "settings have seen the test rows."
    ), len(models) == len(case.names)


@_entry(
    meaning="A cross-validation inside a model splits the groups.",
)
def groups_not_routed(case: Case, models: Sequence[int]) -> Sentence:
    return (
        f"Inside {listed([case.names[model] for model in models])}, a nested cross-validation "
        "splits the groups, which favours settings that memorise them; give it cv=GroupKFold() and "
        "turn on metadata routing."
    ), False


@_entry(
    "a frozen step may have seen the test rows",
    meaning="A `FrozenEstimator` may have seen the test rows.",
)
def frozen_step(case: Case, models: Sequence[int] = ()) -> Sentence:
    where = listed([case.names[model] for model in models]) or "the search"
    return (
        f"A frozen step inside {where} is never refitted, so it may have seen the test rows; "
        "unfreeze it, unless it was fitted on other data."
    ), True


@_entry(
    meaning="Some fits warned.",
)
def fit_warnings(case: Case, counts: Mapping[int, int], n_fits: int, first: str) -> Sentence:
    """Fits that warned. `counts` has their number by model, and `first` the first one's text."""
    each = [
        f"{printable(case.names[m], 60)} warned in {n} of {n_fits} fits" for m, n in counts.items()
    ]
    return (
        f"{listed(each)} ({printable(first.rstrip('.:'), 160)}); fix the cause, or a model may "
        "not be at its best."
    ), False


@_entry(
    "splits on which the metric is undefined were scored as 0",
    meaning="A model never predicts a label in a tenth of the splits or more, so its precision, "
    "PPV or NPV is 0 there.",
    unsafe_if="another model would pass",
)
def undefined_splits(case: Case, metric: str, models: Sequence[int], share: float) -> Sentence:
    """Models that never predict a label in up to `share` of the splits, where `metric` needs it.

    It is unsafe if another model would pass, which it may owe to those zeros.
    """
    return (
        f"In up to {share:.0%} of the splits, {listed([case.names[x] for x in models])} made no "
        f"prediction that {printable(metric)} could judge. Each such split scores 0, which drags "
        "the mean down; use fewer folds, another threshold, or a metric such as 'f1'."
    ), any(model not in models for model in case.passing)


@_entry(
    meaning="The models were picked by their scores on these rows.",
)
def selected_on_same_data(case: Case, by: str, n_models: int = 0) -> Sentence | None:
    """Models that were picked by their scores on these rows, `by` a search or a leaderboard."""
    messages = {
        "halving": "Halving kept these candidates for scoring well on the same data, so the best "
        "one may be gone and the probabilities are too sure; confirm on fresh data.",
        "search": "The search chose its candidates by earlier scores on the same data, so the "
        "probabilities are too sure; confirm on fresh data.",
        "leaderboard": f"This pair comes from a leaderboard of {n_models:,}, and if it was picked "
        "for its scores the difference is flattered; the board's compare allows for that by "
        "default.",
    }
    if by == "leaderboard" and (case.options.n_rivals > 1 or n_models <= 2):
        return None  # the interval allows for it, or there was no choice
    return messages[by], False


# The predictions


@_entry(
    "the predictions seem to belong to other labels",
    meaning="Predictions would be clearly better with the labels swapped.",
    unsafe_if="another model would pass, all are affected, or you picked the column of scores",
)
def worse_than_chance(
    case: Case,
    by_scores: Sequence[bool],
    by_labels: Sequence[bool],
    from_estimators: bool,
    label_metrics: Sequence[str],
) -> Sentence:
    """Outputs that would suit the true labels better in another order.

    `by_scores` and `by_labels` flag each model whose scores, or whose predicted labels, are so.
    `label_metrics` are the metrics that use the labels. `from_estimators` says that the models
    named their own classes, so that no column of scores was picked by hand.

    It is unsafe if all the models are flagged, if a column that was picked by hand is, or if
    another model would pass, which it may owe to the mix-up.
    """
    has_wrong_column = any(by_scores) and not from_estimators

    def decides(flagged: Sequence[bool]) -> bool:
        return all(flagged) or (any(flagged) and not all(flagged[x] for x in case.passing))

    is_unsafe = any(
        decides(by_labels) if metric in label_metrics else decides(by_scores) or has_wrong_column
        for metric in case.read
    )
    flags = zip(case.names, by_scores, by_labels, strict=True)
    columns = "pos_label, the order of any columns, and " if has_wrong_column else ""
    return (
        f"The predictions of {listed([name for name, *signs in flags if any(signs)])} would be "
        "clearly better with the labels swapped, which can reverse a verdict; check "
        f"{columns}that the labels are coded alike."
    ), is_unsafe


@_entry(
    "some predictions seem to be in other units than the target",
    meaning="Predictions follow the target, but on another scale, as its logarithm would.",
    unsafe_if="another model would pass, or all are affected",
)
def unlike_target(case: Case, models: Sequence[int]) -> Sentence:
    """Numbers that are predicted by `models`, and that are far smaller or larger than the truth."""
    return (
        f"The predictions of {listed([case.names[model] for model in models])} follow the target, "
        "but on another scale. If a model learned a logarithm or other units, convert its "
        "predictions back, as TransformedTargetRegressor does."
    ), len(models) == len(case.names) or not set(case.passing) <= set(models)


@_entry(
    "the predictions hold labels that no row has",
    meaning="A model predicts a label that is not in `y`.",
    unsafe_if="it seems to replace a true label, or the metric is bootstrapped",
)
def stray_labels(
    case: Case,
    labels: Sequence[Label],
    n_rows: Sequence[int] = (),
    seem_recoded: bool = False,
    seem_unshuffled: bool = False,
    bootstrapped: Sequence[str] = (),
) -> Sentence:
    """Predicted `labels` that no row truly has.

    The other values are known only on a held-out set. `n_rows` counts each model's rows with such a
    label. `seem_recoded` says that these labels stand in for true ones, and `seem_unshuffled` that
    the likely cause is a split of sorted rows. `bootstrapped` are the metrics of labels that take
    the bootstrap, whose scorers may average each model over different labels.
    """
    strays = listed([quoted(label) for label in labels])
    if not n_rows:
        return strays_lower_the_average(labels, argument="fscore_labels"), False
    counts = zip(case.names, n_rows, strict=True)
    where = listed([f"{counted(n, 'row')} of {printable(name)}" for name, n in counts if n])
    is_averaged_apart = any(metric in case.read for metric in bootstrapped)
    effect = "so they count as misses; check that the labels are coded alike"
    if seem_unshuffled:
        effect = (
            "as when a table sorted by class is cut in two; shuffle or stratify the split, or "
            "else check that the labels are coded alike"
        )
    elif seem_recoded:
        effect = (
            "and lack a label that many rows have; code them as the true labels are, such as with "
            "classes_[positions]"
        )
    elif is_averaged_apart:
        effect = (
            "and the scorer may average each model over labels of its own; fix its labels, or use "
            "a metric such as 'f1_macro'"
        )
    message = f"The predictions hold {strays} ({where}), which no row truly has, {effect}."
    return message, seem_recoded or is_averaged_apart


def strays_lower_the_average(labels: Sequence[Label], *, argument: str) -> str:
    """Word stray labels for the F-score test, whose `argument` chooses the labels."""
    return (
        f"The predictions hold {listed([quoted(label) for label in labels])}, which the true "
        "labels never do, and each such label scores 0 for both models, which lowers a macro "
        f"average; pass the real ones as {argument}= to leave the rest out."
    )


@_entry(
    "one array was given for both models",
    meaning="The models never disagree.",
    unsafe_if="both were given the same array, with 20 or more distinct values",
)
def identical_predictions(case: Case, is_one_array: bool = False) -> Sentence:
    """Outputs that are equal on every row. `is_one_array` says that they are the same memory."""
    if is_one_array:
        return (
            f"{listed(case.names)} were given the very same array or column, so a model is "
            "compared with itself; pass each model's own, and copy any buffer that is reused."
        ), True
    return (
        "The models never disagree on any prediction; check that they differ as you intended."
    ), False


@_entry(
    interim_values=("most_scale",),
    meaning="A label has very few rows.",
)
def rare_label(
    case: Case, labels: Sequence[Label], n_needed: int = 0, metrics: Sequence[str] = ()
) -> Sentence:
    """Labels with very few rows.

    A cross-validation gives `n_needed`, the rows that they fall short of. A held-out set gives
    `metrics`, the averages in which these labels carry most of the noise.
    """
    names = listed([quoted(label) for label in labels])
    subject = f"Label {names} has" if len(labels) == 1 else f"Labels {names} have"
    if metrics:
        return (
            f"{subject} very few rows, yet as much say in {listed(metrics)} as any other, which is "
            "why the interval is so wide; merge rare labels or drop their rows, or use a weighted "
            "average."
        ), False
    return (
        f"{subject} fewer than {n_needed} rows, too few to reach every fold or to test which model "
        "finds more of them; collect more, or merge rare labels."
    ), False


@_entry(
    meaning="One model predicts a label over twice as often as the other.",
)
def different_operating_points(case: Case, label: Label, counts: Sequence[float]) -> Sentence:
    """Two models that predict `label` at very different rates; `counts` has each one's rows."""
    rates = uneven_rates(case.names, label, counts)
    return f"{rates}.", False


def uneven_rates(names: Sequence[str], label: Label, counts: Sequence[float]) -> str:
    """Return the clause on unequal rates of prediction, which the F-score test's report shares."""
    return (
        f"{printable(names[0])} predicts {quoted(label)} for {counts[0]:,.0f} rows and "
        f"{printable(names[1])} for {counts[1]:,.0f}. At such different rates a permutation test "
        "finds differences too often. So for that label and the average, the F-score test gives "
        "the larger of the permutation's and the jackknife's p"
    )


# The scores


@_entry(
    "the difference shows no noise, so the test cannot judge it",
    is_inherited=False,
    meaning="The difference is the same on every split or row, so its noise is unknown.",
    unsafe_if="only a pair is compared; on a leaderboard, that row is left undecided",
)
def constant_difference(
    case: Case, metric: str, contrast: Contrast, costs_one_row: bool = False
) -> Sentence:
    """A difference that is not zero, and shows no noise to judge it by.

    With `costs_one_row`, only B's row of a leaderboard is left undecided, and the rest stands.
    """
    test, names = case.ttests[metric][contrast], [case.names[contrast.a], case.names[contrast.b]]
    where, check = ("split", "splits") if test.n_splits else ("row or group", "rows")
    effect = "cannot judge that row" if costs_one_row else "cannot judge it"
    return (
        f"{listed(names)} differ in {printable(metric)} by {abs(test.mean_difference):.4g} on "
        f"every {where}, so the test sees no noise and {effect}; check that the {check} "
        "differ, and use more rows or a finer metric."
    ), not costs_one_row


@_entry(
    "no model does better than chance",
    interim_values=("scores",),
    meaning="No model beats the best constant answer.",
    unsafe_if="a model would pass, and none beats chance",
)
def no_better_than_constant(
    case: Case, title: str = "", score: float = 0.0, has_signal: bool = True
) -> Sentence:
    """No model beats a constant answer, or chance.

    `score` is that of the best constant answer on the metric `title`, where that is known. This is
    unsafe only if a model would pass although no model's outputs follow the target at all.
    """
    finding = "does better than chance"
    if title:
        finding = f"clearly beats a constant answer, whose {printable(title)} is {number(score)}"
    step = "relying on it" if len(case.names) == 1 else "choosing between them"
    return (
        f"{'Neither' if len(case.names) == 2 else 'No'} model {finding}; check the features and "
        f"the target, and that their rows line up, before {step}."
    ), bool(case.passing) and not has_signal


@_entry(
    "the models differ on too few rows for the bootstrap",
    is_inherited=False,
    meaning="The models differ on under 20 rows or groups, which is too few for the bootstrap.",
)
def few_disagreements(case: Case, count: int, unit: str, place: str) -> Sentence:
    """Too few rows or groups that tell the models apart. `place` names the test concerned."""
    return (
        f"The models differ on {counted(count, unit)} {place}, too few for the bootstrap, whose "
        "interval is then far too narrow; use more rows, or a metric that needs no bootstrap, such "
        "as 'accuracy' or 'f1_macro'."
    ), True


@_entry(
    meaning="A few rows carry most of the noise in a loss.",
)
def few_rows_dominate(
    case: Case,
    metrics: Sequence[str],
    unit: str,
    rows: Sequence[int] = (),
    model: int = 0,
    share: float = 0.0,
    loss: str = "",
    steadier: str = "",
) -> Sentence:
    """A cross-validation also names the `rows`, which hold this `share` of one model's `loss`."""
    if rows:
        places = f"position{'s' if rows[1:] else ''} {listed(list(map(str, rows)), len(rows))}"
        return (
            f"Just {counted(len(rows), unit)} of X, at {places}, {'hold' if rows[1:] else 'holds'} "
            f"{percent(share)} of the {loss} of {printable(case.names[model])} and most of the "
            f"noise in {listed(metrics)}; see a pair's to_frame('rows'), and try a loss that is "
            f"less sensitive to huge errors, with retest(scoring={steadier!r})."
        ), False
    return (
        f"A few {unit}s with huge losses carry most of the noise in {listed(metrics)}, and another "
        "sample could hold more or none of them; look at them, and confirm with a metric that is "
        "less sensitive to them."
    ), False


@_entry(
    meaning="A model trails on every split, but varies too wildly to be ruled out.",
)
def erratic_scores(case: Case, models: Sequence[int]) -> Sentence:
    """Models that always lose, and that only their own wild scores keep in the running."""
    return (
        f"The scores of {listed([case.names[model] for model in models])} trail on every split, "
        "but vary so wildly that the test can hardly rule them out; look for fits that diverge, as "
        "on unscaled features."
    ), False


@_entry(
    meaning="The F-score test favours a model that the verdict does not.",
)
def tests_disagree(case: Case, ahead: int, score: str) -> Sentence:
    """The F-score test, on `score`, favours the model `ahead`, and the verdict does not."""
    return (
        f"{printable(case.names[ahead])} is significantly ahead on {score} although the verdict on "
        f"{printable(case.metric)} says otherwise, because the two measure different things; "
        "decide which metric matters, and make it the main one."
    ), False


# Many data sets


@_entry(
    meaning="Data sets with a missing score were left out.",
)
def dropped_datasets(case: Case, datasets: Sequence[Any]) -> Sentence:
    return (
        f"Leaving out {counted(len(datasets), 'data set')} with a missing score "
        f"({listed(datasets)}) flatters a model that fails where it would do badly; "
        "missing='worst' counts a failure against it."
    ), False


@_entry(
    meaning="The model with the best mean rank loses to one with fewer but larger wins.",
)
def leader_beaten(case: Case, leader: int, winners: Sequence[int]) -> Sentence:
    """The best mean rank belongs to a model that loses its signed-rank tests to `winners`."""
    return (
        f"{printable(case.names[leader])} has the best mean rank, but loses to "
        f"{listed([case.names[model] for model in winners])} in a test that also weighs the size "
        "of each win; look at the scores before you choose."
    ), False


@_entry(
    meaning="There are too few data sets for any difference to be significant.",
)
def too_few_datasets(case: Case, n_datasets: int) -> Sentence | None:
    """So few data sets that even a model that wins on all of them cannot be significant."""
    # The least p-value of N signs is 2**(1 - N), and Holm's method multiplies it by the pairs.
    n_pairs = math.comb(len(case.names), 2)
    n_needed = math.floor(math.log2(n_pairs / (1 - case.options.confidence_level))) + 2
    if n_datasets >= n_needed:
        return None
    among = f" among all {n_pairs:,} pairs" if n_pairs > 1 else ""
    return (
        f"On {n_datasets} data sets no difference{among} can be significant, even for a model that "
        f"wins every time; that takes at least {n_needed}."
    ), False


@_entry(
    "no one margin fits data sets on such different scales",
    meaning="The data sets' scores differ a hundredfold.",
    unsafe_if="a model passes only thanks to the margin, unless higher is better and no score "
    "exceeds 1",
)
def mixed_scales(
    case: Case,
    datasets: Sequence[Any],
    sizes: Sequence[float],
    has_one_sign: bool,
    rope_decides: bool = False,
) -> Sentence:
    """Data sets whose scores differ greatly in size.

    `datasets` and `sizes` are those with the largest scores and with the smallest. Ratios make
    sense only if all the scores have one sign. The finding is unsafe if `rope_decides`, which says
    that some model passes only thanks to the ROPE.
    """
    advice = "relative=True compares ratios" if has_one_sign else "bring them to one scale"
    return (
        f"Scores reach {sizes[0]:.3g} on {printable(datasets[0])} but only {sizes[1]:.3g} on "
        f"{printable(datasets[1])}, so the data sets on a large scale count for more and no one "
        f"margin fits all; {advice}."
    ), rope_decides
