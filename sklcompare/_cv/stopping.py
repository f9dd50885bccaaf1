"""The rule of ``adaptive_repeats``: when further repeats would not change a pair's answer.

`Experiment.run` asks it between repeats, and `checks` asks it again about the question of a
`retest`. It is the one place where the ROPE and the confidence level decide which fits are run. The
formulas are those of "Stopping early" in docs/methods.md.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from .._decision.options import Options
from .._decision.ttest import one_sided_tests
from .._metrics.corrected import CAUTIOUS_VARIANCE, root_mean_square, summarise
from .._metrics.estimate import t_quantile
from .._metrics.half_samples import is_overwhelming
from .._typing import Array

# The two-sided level of the range within which the interval's ends may still move. It is the
# t(0.995, ...) of "Stopping early" in docs/methods.md.
MARGIN_LEVEL = 0.99


@dataclass(frozen=True, kw_only=True)
class EarlyStop:
    """A rule that tells from a pair's scores so far whether the other repeats can be skipped.

    It is called with each metric's scores, shaped (2, n_splits), the main metric first. They must
    be those of whole repeats.
    """

    options: Options
    n_folds: int
    n_planned: int  # repeats
    is_widened: bool  # whether to foresee the widened interval, and not the corrected test's
    may_fit_halves: bool = False  # whether halves follow, unless the difference is overwhelming

    def __call__(self, scores: Mapping[str, Array]) -> bool:
        """Tell whether to stop, which takes every metric that the gate reads to be settled."""
        if self.may_fit_halves and self._could_spare_halves(scores):
            return False
        main = next(iter(scores))
        for metric in self.options.read(main, scores):
            a, b = scores[metric]
            criterion = self.options.criterion(metric, main=main, baseline=float(b.mean()))
            if not self._is_settled(a, b, float(criterion.rope)):
                return False
        return True

    def _scale(self, deviation: float, n_repeats: int) -> float:
        """Return the corrected test's scale after `n_repeats`, given the differences' deviation."""
        return deviation * math.sqrt(1 / (n_repeats * self.n_folds) + 1 / (self.n_folds - 1))

    def _could_spare_halves(self, scores: Mapping[str, Array]) -> bool:
        """Tell whether the other repeats would make the difference overwhelming, as it is not now.

        Then they are worth running, since they cost less than the halves that they make needless.
        """
        summaries = [summarise(a, b) for a, b in scores.values()]
        n_done = next(iter(scores.values())).shape[1] // self.n_folds

        def needs_halves(n_repeats: int) -> bool:
            return not all(
                is_overwhelming(x.mean, self._scale(float(x.deviation), n_repeats), self.n_folds)
                for x in summaries
            )

        return needs_halves(n_done) and not needs_halves(self.n_planned)

    def _is_settled(self, a: Array, b: Array, rope: float) -> bool:
        """Tell whether one metric's answer is unlikely to change in the remaining repeats.

        Both ends of the foreseen interval must be clear of the ROPE's edges by more than they may
        still move, and must give the present answer. In the manual's symbols, `final_half_width` is
        w and `drift` is s.
        """
        n_folds, n_planned, n_done = self.n_folds, self.n_planned, len(a) // self.n_folds
        df, final_df = n_done * n_folds - 1, n_planned * n_folds - 1
        summary = summarise(a, b)
        mean, deviation = float(summary.mean), float(summary.deviation)
        if self.is_widened:
            deviation *= math.sqrt(CAUTIOUS_VARIANCE)
        level = self.options.confidence_level
        half_width = t_quantile(df, level) * self._scale(deviation, n_done)
        final_half_width = t_quantile(final_df, level) * self._scale(deviation, n_planned)

        # The noise of one repeat's mean, from within the repeats and from between them.
        a, b = a.reshape(n_done, n_folds), b.reshape(n_done, n_folds)
        within = root_mean_square(summarise(a, b).deviation) / math.sqrt(n_folds)
        between = summarise(a.mean(axis=1), b.mean(axis=1)).deviation if n_done > 1 else 0.0
        per_repeat = math.hypot(within, math.sqrt(n_done - 1) * between) / math.sqrt(n_done)
        # How far the ends may still move: with the mean, and with the width.
        drift = math.hypot(
            per_repeat * math.sqrt(1 / n_done - 1 / n_planned),
            final_half_width * math.sqrt((1 / df - 1 / final_df) / 2),
        )
        ends = mean - final_half_width, mean + final_half_width
        # The distance from the nearer end to the nearer edge, at -rope or at rope.
        clearance = min(abs(abs(end) - rope) for end in ends)
        return (
            drift > 0
            and clearance > t_quantile(df, MARGIN_LEVEL) * drift
            and one_sided_tests(mean, half_width, rope)
            == one_sided_tests(mean, final_half_width, rope)
        )
