"""How much data an answer takes, given that an interval narrows with the root of the rows."""

import math

from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from .ttest import TTestResult, half_width

USUAL_POWER = 0.8


def detectable(test: TTestResult) -> float:
    """Return the smallest true difference that gets a winner with the usual power."""
    return test.rope + _distance_needed(test, USUAL_POWER)


def growth_to_clear(test: TTestResult, distance: float, power: float) -> float:
    """Return by what factor the rows must grow to clear an edge that lies `distance` away."""
    ratio = _distance_needed(test, power) / distance
    return ratio * ratio


def growth_to_equivalence(test: TTestResult, difference: float, power: float) -> float:
    """Do the same for clearing both edges of the ROPE from the inside."""
    z_level, edges = _z_level(test), (test.rope - difference, test.rope + difference)
    # Missing neither edge is no harder than missing the nearer one half as often.
    enough = 2 * growth_to_clear(test, min(edges), (1 + power) / 2)
    if enough <= 1 or math.isinf(enough):
        return enough

    def surplus(growth: float) -> float:
        error = half_width(test) / z_level / math.sqrt(growth)
        return float(sum(ndtr(edge / error - z_level) for edge in edges)) - 1 - power

    return 1.0 if surplus(1) >= 0 else float(brentq(surplus, 1, enough))


def growth_with_floor(test: TTestResult, growth: float, least_half_width: float) -> float:
    """Correct a growth for a part of the interval, such as the runs', that rows do not shrink."""
    if growth <= 1 or not least_half_width:
        return growth
    fixed_share = (least_half_width / half_width(test)) ** 2
    return (1 - fixed_share) / (1 / growth - fixed_share) if fixed_share * growth < 1 else math.inf


def _distance_needed(test: TTestResult, power: float) -> float:
    return max(1 + float(ndtri(power)) / _z_level(test), 0) * half_width(test)


def _z_level(test: TTestResult) -> float:
    return float(ndtri((1 + test.confidence_level) / 2))
