"""Is one model really better than another, and by enough to matter?"""

from ._comparator import ModelComparator, compare_estimators
from ._fscore import fscore_permutation_test
from ._search import compare_scores, compare_search
from ._ttest import correlated_ttest
from ._version import __version__
from .evaluation.record import CVRecord
from .exceptions import ComparisonWarning
from .report.plots.fold_scores import FoldScoresDisplay
from .report.plots.fscore import FScoreDisplay
from .report.plots.leaderboard import LeaderboardDisplay
from .report.plots.posterior import PosteriorDisplay
from .report.plots.rope import RopeDisplay
from .results.comparison import Comparison
from .results.diagnostics import Diagnostic
from .results.leaderboard import Leaderboard, LeaderboardRow
from .stats.decision import TTestResult
from .stats.fscore import FScoreDifference, FScoreTestResult
from .storage import load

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
