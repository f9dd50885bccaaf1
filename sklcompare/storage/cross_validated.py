"""Format version 2: comparisons and leaderboards."""

from collections.abc import Iterable

from ..evaluation.record import CVRecord, count_splits
from ..results.comparison import Comparison
from ..results.cross_validated import Tests
from ..results.leaderboard import Leaderboard, LeaderboardRow
from ..stats.decision import TTestResult
from ..stats.fscore import FScoreDifference, FScoreTestResult
from ..stats.permutation import FScoreOptions
from .codecs import (
    FLAG,
    INTEGER,
    LABEL,
    NUMBER,
    TEXT,
    USERS_VALUE,
    Choice,
    Fields,
    Items,
    Maybe,
    Pairs,
)
from .record import RECORD
from .shared import ALTERNATIVE, DIAGNOSTICS, NAMES, OPTIONS, TTEST, VERDICT


def _comparison_fits(result: Comparison) -> bool:
    record = result.record
    return (
        result.names == record.names
        and result.ttests.keys() == record.scores.keys()
        and _tests_fit(record, result.metric, result.ttests.values())
    )


def _leaderboard_fits(board: Leaderboard) -> bool:
    names, tests = {row.name for row in board.rows}, (row.ttest for row in board.rows)
    return names == set(board.record.names) and _tests_fit(board.record, board.metric, tests)


def _tests_fit(record: CVRecord, metric: str, tests: Iterable[TTestResult]) -> bool:
    return metric in record.scores and {test.n_splits for test in tests} == {count_splits(record)}


AVERAGE = Choice("macro", "micro", "weighted", None)
FSCORE_DIFFERENCE = Fields(
    FScoreDifference,
    {
        "score_a": NUMBER,
        "score_b": NUMBER,
        "difference": NUMBER,
        "pvalue": NUMBER,
        "adjusted_pvalue": NUMBER,
        "method": Choice("exact", "sample"),
    },
)
FSCORE_TEST = Fields(
    FScoreTestResult,
    {
        "per_label": Pairs(LABEL, FSCORE_DIFFERENCE),
        "overall": Maybe(FSCORE_DIFFERENCE),
        "pvalues": Pairs(LABEL, NUMBER),
        "adjusted_pvalues": Pairs(LABEL, NUMBER),
        "names": NAMES,
        "beta": NUMBER,
        "average": AVERAGE,
        "alternative": ALTERNATIVE,
        "n_repeats": INTEGER,
        "n_resamples": INTEGER,
        "support": Pairs(LABEL, NUMBER),
        "stray_labels": Items(LABEL),
        "uneven_labels": Pairs(LABEL, Items(NUMBER, 2)),
    },
)
FSCORE_OPTIONS = Fields(
    FScoreOptions,
    {
        "beta": NUMBER,
        "labels": Maybe(Items(LABEL)),
        "average": AVERAGE,
        "alternative": ALTERNATIVE,
        "n_resamples": INTEGER,
    },
)
TESTS = Fields(
    Tests,
    {
        "ttest_method": Choice("corrected", "half_sample"),
        "fscore": FSCORE_OPTIONS,
        "n_jobs": Maybe(INTEGER),
    },
)
COMPARISON = Fields(
    Comparison,
    {
        "names": NAMES,
        "metric": TEXT,
        "verdict": VERDICT,
        "ttest": TTEST,
        "ttests": Pairs(TEXT, TTEST),
        "fscore_test": Maybe(FSCORE_TEST),
        "diagnostics": DIAGNOSTICS,
        "record": RECORD,
        "options": OPTIONS,
        "tests": TESTS,
        "picked_from": INTEGER,
    },
    check=_comparison_fits,
)
ROW = Fields(
    LeaderboardRow,
    {
        "index": INTEGER,
        "name": TEXT,
        "params": Pairs(USERS_VALUE, USERS_VALUE),
        "mean_score": NUMBER,
        "ttest": TTEST,
        "adjusted_pvalue": NUMBER,
        "contender": FLAG,
    },
)
LEADERBOARD = Fields(
    Leaderboard,
    {
        "rows": Items(ROW, "models"),
        "excluded": Pairs(INTEGER, TEXT),
        "metric": TEXT,
        "diagnostics": DIAGNOSTICS,
        "record": RECORD,
        "options": OPTIONS,
        "tests": TESTS,
    },
    check=_leaderboard_fits,
)
