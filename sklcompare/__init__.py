"""Is one model really better than another, and by enough to matter?"""

from ._comparator import ModelComparator, compare_estimators
from ._search import compare_scores, compare_search
from ._version import __version__
from .evaluation.record import CVRecord
from .exceptions import ComparisonWarning
from .report.displays import (
    FoldScoresDisplay,
    FScoreDisplay,
    LeaderboardDisplay,
    PosteriorDisplay,
    RopeDisplay,
)
from .results.comparison import Comparison
from .results.diagnostics import Diagnostic
from .results.leaderboard import Leaderboard, LeaderboardRow
from .results.storage import load
from .stats.fscore import FScoreDifference, FScoreTestResult, fscore_permutation_test
from .stats.ttest import TTestResult, correlated_ttest

__all__ = [
    "CVRecord",
    "Comparison",
    "ComparisonWarning",
    "Diagnostic",
    "FScoreDifference",
    "FScoreDisplay",
    "FScoreTestResult",
    "FoldScoresDisplay",
    "Leaderboard",
    "LeaderboardDisplay",
    "LeaderboardRow",
    "ModelComparator",
    "PosteriorDisplay",
    "RopeDisplay",
    "TTestResult",
    "__version__",
    "compare_estimators",
    "compare_scores",
    "compare_search",
    "correlated_ttest",
    "fscore_permutation_test",
    "load",
]
