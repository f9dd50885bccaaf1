"""Is one model really better than another, and by enough to matter?"""

from ._comparator import ModelComparator, compare_estimators
from ._datasets import compare_datasets
from ._fscore import fscore_permutation_test
from ._holdout import compare_fitted, compare_per_example, compare_predictions
from ._search import compare_scores, compare_search
from ._ttest import correlated_ttest
from ._version import __version__
from .evaluation.record import CVRecord
from .exceptions import ComparisonWarning
from .report.plots.critical_difference import CriticalDifferenceDisplay
from .report.plots.fold_scores import FoldScoresDisplay
from .report.plots.fscore import FScoreDisplay
from .report.plots.leaderboard import LeaderboardDisplay
from .report.plots.posterior import PosteriorDisplay
from .report.plots.rope import RopeDisplay
from .report.plots.slices import SliceDisplay
from .results.benchmark import Benchmark, BenchmarkRow
from .results.comparison import Comparison
from .results.diagnostics import Diagnostic
from .results.holdout import HoldoutComparison
from .results.holdout_slices import Slice
from .results.leaderboard import Leaderboard, LeaderboardRow
from .stats.decision import TTestResult
from .stats.fscore import FScoreDifference, FScoreTestResult
from .stats.pairs import SignedRankResult
from .storage import load

__all__ = [
    "Benchmark",
    "BenchmarkRow",
    "CVRecord",
    "Comparison",
    "ComparisonWarning",
    "CriticalDifferenceDisplay",
    "Diagnostic",
    "FScoreDifference",
    "FScoreDisplay",
    "FScoreTestResult",
    "FoldScoresDisplay",
    "HoldoutComparison",
    "Leaderboard",
    "LeaderboardDisplay",
    "LeaderboardRow",
    "ModelComparator",
    "PosteriorDisplay",
    "RopeDisplay",
    "SignedRankResult",
    "Slice",
    "SliceDisplay",
    "TTestResult",
    "__version__",
    "compare_datasets",
    "compare_estimators",
    "compare_fitted",
    "compare_per_example",
    "compare_predictions",
    "compare_scores",
    "compare_search",
    "correlated_ttest",
    "fscore_permutation_test",
    "load",
]
