"""The question that is asked of the evidence.

The public functions turn their arguments into `Options` with `check_options`. A result keeps and
saves them, and its ``retest`` changes them through `Options.updated`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from .._input.scorers import UNNAMED
from .._input.validation import check_alternative, check_flag, check_level, check_rope
from .._storage.layout import Count, Level, NotNegative
from .._text import listed
from .._typing import Alternative, Array
from .adjustments import level_among
from .diagnostics import check_accept
from .ttest import Criterion

Rope: TypeAlias = float | Mapping[str, float | None]


class _Unchanged:
    """The type of `UNCHANGED`, which makes it readable in a signature."""

    def __repr__(self) -> str:
        return "<unchanged>"


# The default of each argument of ``retest``. None would not do, since some options take it.
UNCHANGED: Any = _Unchanged()


@dataclass(frozen=True, kw_only=True)
class Options:
    """The user's options that bear on the decision, and never on an estimate.

    `chosen` is kept apart from `rope` because a change of the main metric turns a float into a
    dict, which must not make the gate stricter on the old main metric.
    """

    rope: NotNegative | dict[str, NotNegative]  # a float belongs to the main metric
    chosen: tuple[str, ...] | None  # the metrics to which the user's rope dict gave a margin
    relative_rope: bool
    confidence_level: Level
    alternative: Alternative
    losses: tuple[str, ...]  # the metrics on which lower is better
    accept: tuple[str, ...]  # the codes that do not withhold the answer
    reported: tuple[str, ...] = ()  # those to which it gave None, and which no gate reads
    # Of a pair from a leaderboard: the other rows, any of which might have been picked instead.
    n_rivals: Count = 1

    def ropes(self, main: str) -> dict[str, float]:
        """Return the ROPEs that were given, by metric. `main` is the main metric."""
        return self.rope if isinstance(self.rope, dict) else {main: self.rope}

    def guarded(self, main: str, metrics: Collection[str]) -> list[str]:
        """Return the metrics on which a model must be shown not to trail, the main one first."""
        return [main, *(x for x in metrics if x != main and x in (self.chosen or ()))]

    def read(self, main: str, metrics: Collection[str]) -> list[str]:
        """Return the metrics on which a model must not be shown worse, the main one first.

        They are all the scored ones, but for those that are only `reported`.
        """
        return [main, *(x for x in metrics if x != main and x not in self.reported)]

    @property
    def adjusted_level(self) -> float:
        """The level of a pair's intervals, which allows for its having been picked from a board."""
        return level_among(self.n_rivals, self.confidence_level)

    def criterion(self, metric: str, *, main: str, baseline: float | Array) -> Criterion:
        """Return what one metric's tests are judged by. A metric with no ROPE gets 0.

        `baseline` is the score, or each segment's, that a relative ROPE is a share of.
        """
        rope = self.ropes(main).get(metric, 0.0)
        return Criterion(
            rope=rope * np.abs(baseline) if self.relative_rope else rope,
            confidence_level=self.confidence_level,
            alternative=self.alternative,
            greater_is_better=metric not in self.losses,
        )

    def updated(self, **changes: Any) -> "Options":
        """Check and apply the arguments of a ``retest``. Those that are `UNCHANGED` stay."""
        given = {name: value for name, value in changes.items() if value is not UNCHANGED}
        names = "rope", "relative_rope", "confidence_level", "accept", "alternative", "losses"
        options = check_options(**{name: getattr(self, name) for name in names} | given)
        if "rope" not in given:  # a kept one may be a dict that the user never gave
            options = replace(options, chosen=self.chosen, reported=self.reported)
        return replace(options, n_rivals=self.n_rivals)

    def with_main(self, old: str, new: str) -> "Options":
        """Return the options once another metric is the main one. Each keeps its own ROPE."""
        reported = tuple(metric for metric in self.reported if metric != new)
        return self if new == old else replace(self, rope=self.ropes(old), reported=reported)


def check_options(
    *,
    rope: Any,
    relative_rope: Any,
    confidence_level: Any,
    accept: Any,
    alternative: Any = "two-sided",
    losses: Collection[str] = (),
) -> Options:
    """Validate the user's arguments, and return them as `Options`."""
    is_dict = isinstance(rope, Mapping)
    reported = tuple(key for key, margin in rope.items() if margin is None) if is_dict else ()
    if is_dict:
        rope = {key: margin for key, margin in rope.items() if margin is not None}
    return Options(
        rope={key: check_rope(x) for key, x in rope.items()} if is_dict else check_rope(rope),
        chosen=tuple(rope) if is_dict else None,
        reported=reported,
        relative_rope=check_flag("relative_rope", relative_rope),
        confidence_level=check_level("confidence_level", confidence_level),
        alternative=check_alternative(alternative),
        losses=tuple(losses),
        accept=check_accept(accept),
    )


def check_rope_metrics(options: Options, metrics: Collection[str], main: str | None = None) -> None:
    """Refuse a ``rope`` dict that does not fit the metrics. `main` is by default the first."""
    main = main or next(iter(metrics))
    for metric in [*(options.rope if isinstance(options.rope, dict) else ()), *options.reported]:
        if metric not in metrics:
            raise ValueError(
                f"rope has an entry for {metric!r}, which is not scored. "
                f"The metrics are {listed(list(map(repr, metrics)), 20)}."
            )
    if main in options.reported:
        raise ValueError(
            f"rope gives None to {main!r}, which says that it is only reported, but it is the main "
            "metric. Give it a margin, such as 0, or make another metric the main one."
        )


def bare_losses(greater_is_better: bool | None) -> tuple[str, ...]:
    """Return the `losses` of scores that come with no metric's name."""
    if greater_is_better is None or check_flag("greater_is_better", greater_is_better):
        return ()
    return (UNNAMED,)
