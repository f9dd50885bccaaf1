"""What the report on a search adds to that of any leaderboard.

It says what a race leaves unknown and, where contenders are undecided, why they are and how to go
on. The call that it shows is meant to be copied, and so must run as it is printed.
"""

from .._input.scorers import UNNAMED
from .._results.leaderboard import Leaderboard
from .._text import counted
from .record import CVRecord, count_splits
from .search_notes import Rerun, SearchNotes
from .splits import DEFAULT_N_FOLDS, DEFAULT_N_REPEATS

CONTENDERS = "{row.name: row.estimator for row in board.contenders}"
FLATTERED = (
    "The contenders were picked on these rows, which flatters them against a model that was not "
    "tuned. To compare with such a model, give compare_estimators the search itself, so that it is "
    "run again within each split."
)


def remarks(board: Leaderboard, record: CVRecord) -> list[str]:
    """Return the paragraphs under the headline. A board that is no search's has none."""
    notes = record.search
    if notes is None or board.withheld:
        return []
    paragraphs = []
    if notes.n_dropped:
        paragraphs.append(
            f"Racing dropped {counted(notes.n_dropped, 'candidate')} as unlikely to lead on these "
            "splits. Dropping a candidate does not show that it is worse."
        )
    if board.decision.verdict == "inconclusive":
        paragraphs += [_why_undecided(board, record), *_way_on(board, notes), FLATTERED]
    return paragraphs


def _why_undecided(board: Leaderboard, record: CVRecord) -> str:
    """Say what keeps the contenders undecided: the question, the splits, or the data."""
    n_splits = count_splits(record)
    cause = f"{n_splits:,} splits measure the gaps too roughly."
    if n_splits >= DEFAULT_N_FOLDS * DEFAULT_N_REPEATS:
        cause = (
            f"Even {n_splits:,} splits measure the gaps too roughly, so it may take more rows, and "
            "not only more fits."
        )
    if not board.leader.ttest.rope:
        cause += (
            " And with no margin, a model that is as good as the leader stays undecided however "
            "long it is tested: give rope the largest gap that does not matter."
        )
    return f"Why undecided? {cause}"


def _way_on(board: Leaderboard, notes: SearchNotes) -> list[str]:
    """Return the paragraph that leads to the call, and then the call."""
    rerun = notes.rerun
    # compare_estimators takes a scorer's higher scores for the better ones.
    if rerun is None or board.metric in board.options.losses:
        return ["To go on, give compare_estimators a model with each contender's params."]
    call = _call(board, rerun)
    names = "board is what compare_search returned"
    if "search." in call and notes.n_searches > 1:
        names += ", and search is the first of the searches"
    how = f"on {DEFAULT_N_REPEATS} repeats of {DEFAULT_N_FOLDS} new folds"
    if rerun.keeps_cv or rerun.has_times:
        how = "split as in the search; only a cv with more splits adds evidence"
    return [
        f"To go on, run the contenders alone, {how}. Here {names}, and any parameters of fit go in "
        "params=.",
        call,
    ]


def _call(board: Leaderboard, rerun: Rerun) -> str:
    """Return the call of `compare_estimators` that asks the board's question of its contenders."""
    options, metric = board.options, board.metric
    arguments = [CONTENDERS, "X", "y"]
    arguments += ["groups=groups"] * rerun.has_groups + ["times=times"] * rerun.has_times
    arguments += ["cv=search.cv"] * rerun.keeps_cv
    arguments.append(f"scoring={_scoring(rerun, metric)}")
    if options.accept:
        arguments.append(f"accept={list(options.accept)}")

    ropes = {x: repr(options.ropes(metric).get(x, 0.0)) for x in (metric, *(options.chosen or ()))}
    ropes |= dict.fromkeys(options.reported, "None")
    # One function that returns several metrics names them only when it is called.
    is_named_late = rerun.is_one_scorer and metric != UNNAMED and not rerun.scorers[metric]
    ropes = {key: rope for key, rope in ropes.items() if key in rerun.scorers}
    question = []
    if len(ropes) > 1:
        question.append(f"rope={_dict_of(ropes)}")
    elif options.ropes(metric).get(metric):
        question.append(f"rope={ropes[metric]}")
    question += ["relative_rope=True"] * options.relative_rope
    if options.confidence_level != 0.95:
        question.append(f"confidence_level={options.confidence_level}")
    if is_named_late:
        question.insert(0, f"metric={_literal(metric)}")
        return f"compare_estimators({', '.join(arguments)}).retest({', '.join(question)})"
    return f"compare_estimators({', '.join(arguments + question)})"


def _scoring(rerun: Rerun, main: str) -> str:
    """Return the text of the search's scoring, with the `main` metric first."""
    scorers = {main: rerun.scorers[main]} | rerun.scorers
    if rerun.is_one_scorer:
        return _literal(scorers[main]) if scorers[main] else "search.scorer_"
    if all(metric == name for metric, name in scorers.items()):
        return f"[{', '.join(map(_literal, scorers))}]"
    return _dict_of(
        {
            metric: _literal(name) if name else f"search.scorer_[{_literal(metric)}]"
            for metric, name in scorers.items()
        }
    )


def _dict_of(entries: dict[str, str]) -> str:
    return f"{{{', '.join(f'{_literal(key)}: {text}' for key, text in entries.items())}}}"


def _literal(text: str) -> str:
    """Return a string as Python, with no space at which a report could break its line."""
    return ascii(text).replace(" ", r"\x20")
