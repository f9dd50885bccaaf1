"""What every comparison of two models shares: the gate, and planning for more data.

`Comparison` and `HoldoutComparison` subclass `Pair`, and fill it from `judge_pair` in
`_decision/pair.py`. `pair_report.py` words it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from .._decision import planning
from .._decision.decision import Decision
from .._decision.diagnostics import Diagnostic
from .._decision.options import Options
from .._decision.slices import Slice
from .._decision.ttest import TTestResult, Verdict
from .._decision.ttest_wording import ShownTest
from .._input.segments import Segment
from .._input.validation import check_choice, check_level, check_real
from .._metrics.evidence import Evidence
from .._report import data
from .._typing import Label
from .columns import slice_columns, ttest_columns, ttest_metrics
from .gate_wording import gate_message
from .result import Answer

if TYPE_CHECKING:
    import pandas as pd

Which: TypeAlias = Literal["metrics", "segments", "labels", "scores", "folds", "rows", "confusion"]

MAX_DEFAULT_NAME = 40  # characters; with a longer one the models are A and B. A judgement.


@dataclass(frozen=True, repr=False, kw_only=True)
class Pair(Answer):
    """The base of the comparisons of two models, whose own docstrings describe these fields.

    The fields with ``init=False`` are derived from the others.
    """

    names: tuple[str, str] = field(init=False)
    metric: str
    verdict: Verdict = field(init=False)
    a_not_worse: bool = field(init=False)
    b_not_worse: bool = field(init=False)
    withheld: tuple[str, ...] = field(init=False)
    ttest: TTestResult = field(init=False)
    ttests: dict[str, TTestResult]
    segments: dict[Segment, Slice] = field(init=False)
    diagnostics: tuple[Diagnostic, ...]
    segments_by_metric: dict[str, dict[Segment, Slice]] = field(repr=False)
    decision: Decision = field(repr=False)
    options: Options = field(repr=False)
    evidence: Evidence = field(compare=False, repr=False)

    def __post_init__(self) -> None:
        # The class is frozen, so the derived fields are written straight into its dict.
        vars(self).update(
            names=self.evidence.names,
            verdict=self.decision.verdict,
            a_not_worse=self.decision.passes(0),
            b_not_worse=self.decision.passes(1),
            withheld=self.decision.withheld,
            ttest=self.ttests[self.metric],
            segments=self.segments_by_metric.get(self.metric, {}),
        )

    def _is_consistent(self) -> bool:
        evidence, gates = self.evidence, self.decision.gates
        slices = [part for parts in self.segments_by_metric.values() for part in parts.values()]
        tests = [*self.ttests.values(), *(part.ttest for part in slices if part.ttest is not None)]
        closing = [metric for gate in gates for metric in gate.worse + gate.unproven]
        closing += [metric for gate in gates for metric, _ in gate.segments]
        return (
            super()._is_consistent()
            and self._fits_evidence(tests)
            and len(gates) == 2
            and {*closing, *self.segments_by_metric} <= set(self.ttests) == set(evidence.metrics)
            and all(list(x) == list(evidence.segments) for x in self.segments_by_metric.values())
            and self.ttests[self.metric].names == evidence.names
        )

    def assert_not_worse(self) -> None:
        """Raise an error unless A passes the gate, as a test before a release.

        A passes if `a_not_worse` is true. It must be shown not to trail by more than the ROPE on
        the main metric and on each key of a ``rope`` dict. No metric that the gate reads may show
        it worse, on all the rows or in a segment, and nothing may be withheld.

        Raises
        ------
        AssertionError
            If A does not pass. The message gives the metric, any segment, both scores, the interval
            and the margin of whatever closed the gate, and the rows needed if they were too few.
        """
        __tracebackhide__ = True  # so that pytest shows the user's line
        if not self.a_not_worse:
            raise AssertionError(gate_message(self))

    def rows_needed(
        self,
        difference: float,
        *,
        outcome: Literal["verdict", "a_not_worse"] = "verdict",
        power: float = 0.8,
    ) -> int:
        """Return how many rows in all it takes to settle the main metric.

        The plan assumes that the interval narrows with the square root of the number of rows.

        Parameters
        ----------
        difference : float
            The true A minus B to plan for, with the sign of ``ttest.mean_difference``: on a
            ``neg_`` metric it is positive where A is better, though reports show the loss. State
            one that matters: plans for the observed difference fail half the time.
        outcome : {"verdict", "a_not_worse"}, default="verdict"
            What to plan for. "verdict" is the right verdict, which inside the ROPE is "equivalent".
            "a_not_worse" is showing that A does not trail by more than the ROPE.
        power : float, default=0.8
            The chance of that outcome.

        Returns
        -------
        int
            The number of rows, the present ones included, and never fewer than now. Groups are
            taken to keep their mean size.

        Raises
        ------
        ValueError
            If the number of rows behind the scores is unknown, or if no number of rows gives the
            outcome, as when `difference` lies on the edge of the ROPE.
        """
        difference, power = check_real("difference", difference), check_level("power", power)
        check_choice("outcome", outcome, ("verdict", "a_not_worse"))
        test, n_rows = self.ttest, self.evidence.n_rows
        if not math.isfinite(difference):
            raise ValueError(f"difference must be finite; got {difference}.")
        if n_rows is None:
            raise ValueError(
                "The number of rows behind these scores is unknown. Compare with "
                "ModelComparator, or give compare_search its X and y."
            )
        # "Rows needed" in docs/methods.md. The distance is from the true difference to the edge of
        # the ROPE that the interval must clear.
        if outcome == "verdict":
            distance = abs(abs(difference) - test.rope)
        else:
            distance = (difference if test.greater_is_better else -difference) + test.rope
        if distance <= 1e-12 * test.rope:  # on the edge up to rounding, or on its wrong side
            growth = math.inf
        elif outcome == "verdict" and abs(difference) < test.rope:
            growth = planning.growth_to_equivalence(test, difference, power)
        else:
            growth = planning.growth_to_clear(test, distance, power)
        if math.isinf(n_rows * growth):
            raise ValueError(
                f"No number of rows gives outcome={outcome!r} at a true difference of "
                f"{difference:.4g}, with a margin of {test.rope:.4g}. Plan for a difference "
                "further from the margin, on the side that you want to show, or widen the margin. "
                f"On {self.metric}, a {'positive' if test.greater_is_better else 'negative'} "
                "difference favours A."
            )
        least = self.evidence.least_half_width(self.metric, test.confidence_level)
        growth = planning.growth_with_floor(test, growth, least)
        if math.isinf(growth):
            raise ValueError(
                f"No number of rows gives outcome={outcome!r} at a true difference of "
                f"{difference:.4g}, since the runs alone leave an interval of ±{least:.3g}. "
                "Train more runs."
            )
        return math.ceil(int(n_rows) * max(growth, 1))

    def to_frame(self, which: Which = "metrics") -> pd.DataFrame:
        """Return the tests, or what lies behind them, as a pandas data frame.

        Differences of scores are A minus B, and a ``neg_`` metric keeps scikit-learn's sign.

        Parameters
        ----------
        which : str, default="metrics"
            The table to return.

            - "metrics" and "segments" have the test of each metric, on all the rows or in each
              segment.
            - "labels" has the permutation test of each label's F-score after a cross-validation,
              and the test of its F1 on a held-out set.
            - "scores" has `model_scores`, in the columns ``model``, ``metric``, ``score``, ``low``
              and ``high``.
            - "confusion" has the columns ``model``, ``true``, ``predicted`` and ``count``, for up
              to 200 labels. Counts follow the weights and any threshold, and are means over the
              repeats or runs.
            - "folds", of a cross-validation, has the columns ``model``, ``repeat``, ``fold``,
              ``metric`` and ``score``.
            - "rows", of a cross-validation, has a line for each row of ``X``: ``true``,
              ``predicted_a``, ``predicted_b``, ``loss_a``, ``loss_b`` and ``difference``, which is
              positive where A does worse. A prediction is the commonest or the mean over the
              repeats, and a loss the mean. It is the main metric's loss where that is a mean over
              rows whose outputs were kept, and else the error rate or the squared error, with no
              weights. A row that was never tested has NaN, and a target of several outputs has only
              the losses.

        Returns
        -------
        pandas.DataFrame
            Tests are indexed by metric, by metric and segment, or by label, and the frame is empty
            if there are none. "rows" has pandas' index of ``X``, unless the result was loaded from
            a file. The others have a default index.

        Raises
        ------
        ValueError
            If the result does not hold the folds or the predictions that the table needs.
        ImportError
            If pandas is not installed.
        """
        match check_choice("which", which, get_args(Which)):
            case "scores":
                return self._scores_frame()
            case "labels":
                return self._labels_frame()
            case "confusion":
                return self._confusion_frame()
            case "folds":
                return self._folds_frame()
            case "rows":
                return self._rows_frame()
            case "metrics":
                tests = self.ttests
                return data.frame(map(ttest_columns, tests.values()), metric=list(tests))
        slices = {
            (metric, name): part
            for metric, parts in self.segments_by_metric.items()
            for name, part in parts.items()
        }
        metrics, names = ([key[level] for key in slices] for level in (0, 1))
        return data.frame(map(slice_columns, slices.values()), metric=metrics, segment=names)

    def shown(self, metric: str | None = None, test: TTestResult | None = None) -> ShownTest:
        """Return a metric's test, or another test in its units, as reports show it.

        :meta private:
        """
        metric = metric or self.metric
        return self._show(self.ttests[metric] if test is None else test, metric, self.called)

    @property
    def called(self) -> Sequence[str]:
        """The models' shown names, or "A" and "B" if those were made up for them and are long.

        :meta private:
        """
        shown = self.evidence.shown_names
        is_long = shown != self.names and max(map(len, shown)) > MAX_DEFAULT_NAME
        return ("A", "B") if is_long else shown

    @property
    def label_slices(self) -> Mapping[Label, Slice]:
        """The test of each label's F1, in a setting that has one as a `Slice`.

        :meta private:
        """
        return {}

    def _labels_frame(self) -> pd.DataFrame:
        slices = self.label_slices
        return data.frame(map(slice_columns, slices.values()), label=list(slices))

    def _rows_frame(self) -> pd.DataFrame:
        raise ValueError(
            "to_frame('rows') needs a cross-validation. A pair on a held-out set keeps no rows, "
            "so look at the predictions that you compared."
        )

    def _metrics(self) -> dict[str, Any]:
        verdicts = [part.verdict for part in self.segments.values()]
        return {
            "a_not_worse": self.a_not_worse,
            "b_not_worse": self.b_not_worse,
            "n_rows": self.evidence.n_rows,
            "n_groups": self.evidence.n_groups,
            "n_segments_a_better": verdicts.count("a_better"),
            "n_segments_b_better": verdicts.count("b_better"),
            **{key: ttest_metrics(test) | self._own_ends(key) for key, test in self.ttests.items()},
        }

    def _own_ends(self, metric: str) -> dict[str, float]:
        a, b = (self.model_scores[name][metric] for name in self.names)
        return {"low_a": a.low, "high_a": a.high, "low_b": b.low, "high_b": b.high}

    def __repr__(self) -> str:
        withheld = f", withheld={self.withheld}" if self.withheld else ""
        return (
            f"{type(self).__name__}(names={self.names}, metric={self.metric!r}, "
            f"verdict={self.verdict!r}{withheld})"
        )
