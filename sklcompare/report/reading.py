"""A test as people read it: under names that differ, and a negated loss as the loss itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._metrics import METRICS, UNNAMED
from .._text import MAX_TEXT, level, number, percent, short_names, shown
from .._validation import Alternative
from ..stats.decision import TTestResult, gain

MIRRORED: dict[Alternative, Alternative] = {
    "two-sided": "two-sided",
    "greater": "less",
    "less": "greater",
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    test: TTestResult
    metric: str
    sign: int  # what the data's scores are multiplied by
    rope_share: float | None  # a relative ROPE

    @property
    def names(self) -> list[str]:
        return short_names(self.test.names, MAX_TEXT)

    @property
    def ahead_first(self) -> list[str]:
        return self.names if gain(self.test) >= 0 else self.names[::-1]

    @property
    def on(self) -> str:
        return "" if self.metric == UNNAMED else f" on {self.metric}"

    @property
    def rope(self) -> str:
        if self.rope_share:
            return f"{level(self.rope_share)} ({number(self.test.rope, self.test.rope)})"
        return f"{self.test.rope:.4g}"

    @property
    def by(self) -> str:
        return f" by more than {self.rope}" if self.test.rope else ""

    def number(self, value: float, *, signed: bool = False) -> str:
        return number(value, self.test.scale, signed=signed)

    def percent(self, probability: float) -> str:
        return percent(probability, certain=self.test.scale == 0)


def read(
    test: TTestResult,
    *,
    metric: str = UNNAMED,
    scorer: str | None = None,
    names: Sequence[str] | None = None,
    rope_share: float | None = None,
) -> Reading:
    """`scorer` is scikit-learn's name for the metric, where the user keyed it otherwise."""
    if names is not None:
        test = replace(test, names=(names[0], names[1]))
    loss = loss_name(metric, scorer)
    if not (loss and test.greater_is_better and max(test.mean_a, test.mean_b) <= 0):
        return Reading(test=test, metric=shown(metric), sign=1, rope_share=rope_share)
    as_loss = replace(
        test,
        mean_a=-test.mean_a,
        mean_b=-test.mean_b,
        mean_difference=-test.mean_difference,
        statistic=-test.statistic,
        alternative=MIRRORED[test.alternative],
        greater_is_better=False,
    )
    return Reading(test=as_loss, metric=shown(loss), sign=-1, rope_share=rope_share)


def loss_name(metric: str, scorer: str | None = None) -> str:
    """Return what to call a metric that is a known loss with its sign flipped, or nothing."""
    known = METRICS.get(scorer or metric)
    if not (known and known.loss):
        return ""
    return known.loss if scorer in (None, metric) else metric.removeprefix("neg_")
