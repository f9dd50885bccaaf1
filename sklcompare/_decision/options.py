"""The question that is asked of a set of scores."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from .._utils.metrics import is_at_most_one
from .._utils.text import listed
from .._utils.validation import (
    Alternative,
    Array,
    check_alternative,
    check_flag,
    check_level,
    check_rope,
    warn_of_low_level,
    warn_of_percentage,
)
from .ttest import Question

Rope: TypeAlias = float | Mapping[str, float]


class _Unchanged:
    def __repr__(self) -> str:
        return "<unchanged>"


UNCHANGED: Any = _Unchanged()


def either(new: Any, old: Any) -> Any:
    return old if new is UNCHANGED else new


@dataclass(frozen=True, kw_only=True)
class Options:
    rope: float | dict[str, float]  # a float belongs to the main metric
    also_guarded: tuple[str, ...]  # the keys of a rope dict that the user gave
    relative_rope: bool
    confidence_level: float
    alternative: Alternative
    losses: tuple[str, ...]  # the metrics on which lower is better

    def ropes(self, main: str) -> dict[str, float]:
        return self.rope if isinstance(self.rope, dict) else {main: self.rope}

    def guarded(self, main: str) -> set[str]:
        return {main, *self.also_guarded}

    def absolute_rope(self, metric: str, *, main: str, baseline: Any) -> Any:
        """Return a metric's ROPE in its own units, given one or many mean scores of B."""
        rope = self.ropes(main).get(metric, 0.0)
        return rope * abs(baseline) if self.relative_rope else rope

    def question(self, metric: str, rope: float | Array) -> Question:
        return Question(
            rope=rope,
            confidence_level=self.confidence_level,
            alternative=self.alternative,
            greater_is_better=metric not in self.losses,
        )

    def changed(
        self,
        *,
        main: str,
        rope: Any,
        relative_rope: Any,
        confidence_level: Any,
        alternative: Any = UNCHANGED,
    ) -> "Options":
        """Return the options of a retest. `main` is the main metric before it."""
        options = check_options(
            rope=either(rope, self.ropes(main)),
            relative_rope=either(relative_rope, self.relative_rope),
            confidence_level=either(confidence_level, self.confidence_level),
            alternative=either(alternative, self.alternative),
            losses=self.losses,
        )
        return replace(options, also_guarded=self.also_guarded) if rope is UNCHANGED else options


def check_options(
    *,
    rope: Any,
    relative_rope: Any,
    confidence_level: Any,
    alternative: Any = "two-sided",
    losses: Collection[str] = (),
) -> Options:
    is_dict = isinstance(rope, Mapping)
    return Options(
        rope={key: check_rope(x) for key, x in rope.items()} if is_dict else check_rope(rope),
        also_guarded=tuple(rope) if is_dict else (),
        relative_rope=check_flag("relative_rope", relative_rope),
        confidence_level=check_level("confidence_level", confidence_level),
        alternative=check_alternative(alternative),
        losses=tuple(losses),
    )


def check_rope_metrics(options: Options, metrics: Collection[str]) -> None:
    for metric in options.rope if isinstance(options.rope, dict) else ():
        if metric not in metrics:
            raise ValueError(
                f"rope has an entry for {metric!r}, which is not scored. "
                f"The metrics are {listed(list(map(repr, metrics)), 20)}."
            )


def warn_of_slips(options: Options, scorer_names: Mapping[str, str | None]) -> None:
    """Doubt a first question that any model would pass. `scorer_names` starts with the main one."""
    warn_of_low_level(options.confidence_level)
    for metric, rope in options.ropes(next(iter(scorer_names))).items():
        if options.relative_rope or is_at_most_one(scorer_names.get(metric)):
            warn_of_percentage(rope)
