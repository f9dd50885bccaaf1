"""Timing, and the rows of the table."""

import time
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    ours: str
    baseline: str
    ratio: float
    bound: str  # ">=" or "<="
    target: float
    unit: str = "x"

    @property
    def met(self):
        return self.ratio >= self.target if self.bound == ">=" else self.ratio <= self.target

    def __str__(self):
        ratio = f"{self.ratio:,.0f}" if self.ratio >= 100 else f"{self.ratio:.3g}"
        target = f"{self.bound} {self.target:,}{self.unit}"
        if not self.met:
            target += ", **missed**"
        return f"| {self.work} | {self.ours} | {self.baseline} | {ratio}{self.unit} | {target} |"


def best_times(*functions, rounds=3, seconds=1.0):
    """Call the functions in turn, so that noise hits all alike; return each one's best time."""
    times, start = [], time.perf_counter()
    while len(times) < rounds or time.perf_counter() - start < seconds:
        times.append([_time(function) for function in functions])
    return [min(column) for column in zip(*times, strict=True)]


def median_times(ours, baseline, rounds=9):
    """Return the round with the median ratio. A bound near 1 is within one lucky run's noise."""
    times = [(_time(ours), _time(baseline)) for _ in range(rounds)]
    return sorted(times, key=lambda pair: pair[0] / pair[1])[rounds // 2]


def _time(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def speedup(work, ours, baseline, name, target):
    return Row(work, duration(ours), f"{name}: {duration(baseline)}", baseline / ours, ">=", target)


def cost(work, ours, baseline, name, target):
    return Row(work, duration(ours), f"{name}: {duration(baseline)}", ours / baseline, "<=", target)
