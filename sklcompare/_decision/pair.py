"""What every comparison of two models shares: the gate, and planning for more data."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from .._report import data
from .._report.ttest import ShownTest, show_test
from .._utils.validation import check_choice, check_level, check_real
from . import planning
from .diagnostics import Diagnostic
from .gate import Gate, gates
from .options import Options
from .result import Result
from .ttest import TTestResult

if TYPE_CHECKING:
    import pandas as pd


class Pair(Result):
    names: tuple[str, str]
    metric: str
    ttest: TTestResult
    ttests: dict[str, TTestResult]
    diagnostics: tuple[Diagnostic, ...]
    options: Options
    # Subclasses declare these two as fields with init=False.
    a_not_worse: bool
    b_not_worse: bool

    def __post_init__(self) -> None:
        gate_a, gate_b = self.gates()
        vars(self).update(a_not_worse=gate_a.is_open, b_not_worse=gate_b.is_open)

    def _segment_verdicts(self) -> Mapping[Any, str]:
        return {}

    def _shown_names(self) -> tuple[str, ...]:
        return self.names

    def _scorer_names(self) -> Mapping[str, str]:
        """Return scikit-learn's name for each metric that the user keyed otherwise."""
        return {}

    def gates(self) -> tuple[Gate, Gate]:
        """Return what closes each model's gate.

        :meta private:
        """
        return gates(self.ttests, self.options.guarded(self.metric), self._segment_verdicts())

    def reading(self, metric: str | None = None, test: TTestResult | None = None) -> ShownTest:
        """Return a metric's test, or another test in its units, as reports show it.

        :meta private:
        """
        metric, options = metric or self.metric, self.options
        return show_test(
            test or self.ttests[metric],
            metric=metric,
            scorer=self._scorer_names().get(metric),
            names=self._shown_names(),
            rope_share=options.ropes(self.metric).get(metric) if options.relative_rope else None,
        )

    def rows_needed(
        self,
        difference: float,
        *,
        outcome: Literal["verdict", "a_not_worse"] = "verdict",
        power: float = 0.8,
    ) -> int:
        """Return how many rows in all it takes to settle the main metric.

        Parameters
        ----------
        difference : float
            The true A minus B to plan for, with the sign of ``ttest.mean_difference``: on a
            ``neg_`` metric it is positive where A is better, though reports show the loss.
            State one that matters: plans for the observed difference fail half the time.
        outcome : {"verdict", "a_not_worse"}, default="verdict"
            The right verdict, which inside the ROPE is "equivalent"; or that flag.
        power : float, default=0.8
            The chance of that outcome.

        Returns
        -------
        int
            Never fewer rows than now. Groups are taken to keep their mean size.
        """
        difference, power = check_real("difference", difference), check_level("power", power)
        check_choice("outcome", outcome, ("verdict", "a_not_worse"))
        test, n_rows = self.ttest, self._provenance()["n_rows"]
        if not math.isfinite(difference):
            raise ValueError(f"difference must be finite; got {difference}.")
        if n_rows is None:
            raise ValueError(
                "The number of rows behind these scores is unknown. Compare with "
                "ModelComparator, or give compare_search its X and y."
            )
        if outcome == "verdict":
            distance = abs(abs(difference) - test.rope)
        else:
            distance = (difference if test.greater_is_better else -difference) + test.rope
        if distance <= 1e-12 * test.rope:
            growth = math.inf
        elif outcome == "verdict" and abs(difference) < test.rope:
            growth = planning.growth_to_equivalence(test, difference, power)
        else:
            growth = planning.growth_to_clear(test, distance, power)
        if math.isinf(n_rows * growth):
            raise ValueError(
                f"No number of rows gives outcome={outcome!r} at a true difference of "
                f"{difference:.4g}, with a ROPE of {test.rope:.4g}. Plan for a difference "
                "clear of the ROPE's edge, on the side that you want to show, or widen the ROPE. "
                f"On {self.metric}, a {'positive' if test.greater_is_better else 'negative'} "
                "difference favours A."
            )
        return math.ceil(int(n_rows) * max(growth, 1))

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas data frame with the test of each metric as a row."""
        return data.frame(map(data.public_fields, self.ttests.values()), metric=list(self.ttests))

    def _metrics(self) -> dict[str, Any]:
        provenance = self._provenance()
        return {
            "a_not_worse": self.a_not_worse,
            "b_not_worse": self.b_not_worse,
            "n_unsafe": sum(found.unsafe for found in self.diagnostics),
            "n_rows": provenance["n_rows"],
            "n_groups": provenance["n_groups"],
            **{metric: data.ttest_metrics(test) for metric, test in self.ttests.items()},
        }
