"""The leaderboard of a held-out set, which builds its pairs from the rows that it keeps.

The `rank_` functions end in `rank_all`. Users know the result only as a `Leaderboard`, whose
docstrings it inherits; the subclass supplies this setting's checks, pairs and wording.
"""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from .._decision.diagnostics import warn_of_unsafe
from .._decision.options import Options
from .._metrics.confusion import Confusion
from .._report.blocks import Block
from .._results import leaderboard_report
from .._results.leaderboard import Leaderboard
from .._results.plots.leaderboard import LeaderboardDisplay
from .._results.rows import RowKey
from . import checks, wording
from .comparison import HoldoutComparison
from .scored import ScoredRows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, kw_only=True)
class HoldoutLeaderboard(Leaderboard):
    __doc__ = Leaderboard.__doc__

    evidence: ScoredRows = field(compare=False, repr=False)
    _kind: ClassVar[str] = "holdout leaderboard"
    _find = staticmethod(checks.of_ranking)
    _pair_of = staticmethod(ScoredRows.pair)

    def _compare(self, a: int, b: int, options: Options) -> HoldoutComparison:
        pair = self.evidence.pair(a, b)
        pair.findings["selected_on_same_data"] = {"by": "leaderboard", "n_models": len(self.rows)}
        return HoldoutComparison.from_evidence(pair, self.metric, options)

    def methods(self) -> str:
        return leaderboard_report.methods(self, wording.ranking_text(self, self.evidence))

    def plot(self) -> Figure:
        return LeaderboardDisplay.from_result(self).figure_

    def _confusion(self) -> Confusion:
        return self.evidence.confusion()

    def _blocks(self) -> list[Block]:
        return leaderboard_report.blocks(self, wording.ranking_text(self, self.evidence))


def rank_all(scored: ScoredRows, options: Options, baseline: RowKey | None) -> HoldoutLeaderboard:
    """Rank the systems on the first metric, and warn if the answer is withheld."""
    board = HoldoutLeaderboard.from_evidence(
        # The board outlives this call, and the user may overwrite the arrays that it would share.
        deepcopy(scored),
        next(iter(scored.metrics)),
        options,
        # Ties go to the first name, so that the order of the models changes no contender.
        favoured=(-np.argsort(np.argsort(scored.names))).tolist(),
        baseline=baseline,
    )
    warn_of_unsafe(board.diagnostics, known=options.accept)
    return board
