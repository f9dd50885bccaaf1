"""Is one model really better than another, and by enough to matter?

sklcompare tests the difference between models' scores, and answers with an interval, a verdict and
a report. Start from what you have:

- Estimators to cross-validate: `ModelComparator` for two, and `compare_estimators` for more.
- A search: `compare_search` for a fitted one, or `RacingGridSearchCV` and `RacingRandomSearchCV` to
run one with fewer fits.
- Scores on folds: `correlated_ttest` for two models, and `compare_scores` for more.
- A held-out set: `compare_fitted`, `compare_predictions` and `compare_per_example` for two models,
and their ``rank_`` counterparts for more.
- Scores on many data sets: `compare_datasets`.

Print a result for its report. `load` reads one that was saved. Everything public is imported from
here or from `sklcompare.baycomp`.
"""

from ._cv.comparator import ModelComparator, compare_estimators
from ._cv.comparison import Comparison
from ._cv.plots import FoldScoresDisplay
from ._cv.record import CVRecord
from ._cv.scores import compare_scores, correlated_ttest
from ._datasets.benchmark import Benchmark, BenchmarkRow
from ._datasets.compare import compare_datasets
from ._datasets.diagram import CriticalDifferenceDisplay
from ._datasets.pairs import SignedRankResult
from ._decision.diagnostics import Diagnostic
from ._decision.slices import Slice
from ._decision.ttest import TTestResult
from ._fscore.compare import fscore_permutation_test
from ._fscore.display import FScoreDisplay
from ._fscore.result import FScoreDifference, FScoreTestResult
from ._holdout.compare import (
    compare_fitted,
    compare_predictions,
    rank_fitted,
    rank_predictions,
)
from ._holdout.comparison import HoldoutComparison
from ._holdout.per_example import compare_per_example, rank_per_example
from ._holdout.runs import Runs
from ._load import load
from ._metrics.own_score import Score
from ._results.leaderboard import Leaderboard
from ._results.plots.curves import CurvesDisplay
from ._results.plots.leaderboard import LeaderboardDisplay
from ._results.plots.posterior import PosteriorDisplay, RopeDisplay
from ._results.plots.slices import MetricsDisplay, SliceDisplay
from ._results.rows import LeaderboardRow
from ._search.compare import compare_search, refit_simplest
from ._search.race import Race, RaceDisplay
from ._search.racing import RacingGridSearchCV, RacingRandomSearchCV
from ._version import __version__
from .exceptions import ComparisonWarning

__all__ = [
    "Benchmark",
    "BenchmarkRow",
    "CVRecord",
    "Comparison",
    "ComparisonWarning",
    "CriticalDifferenceDisplay",
    "CurvesDisplay",
    "Diagnostic",
    "FScoreDifference",
    "FScoreDisplay",
    "FScoreTestResult",
    "FoldScoresDisplay",
    "HoldoutComparison",
    "Leaderboard",
    "LeaderboardDisplay",
    "LeaderboardRow",
    "MetricsDisplay",
    "ModelComparator",
    "PosteriorDisplay",
    "Race",
    "RaceDisplay",
    "RacingGridSearchCV",
    "RacingRandomSearchCV",
    "RopeDisplay",
    "Runs",
    "Score",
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
    "rank_fitted",
    "rank_per_example",
    "rank_predictions",
    "refit_simplest",
]
