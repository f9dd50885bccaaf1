"""How much data an answer takes, given that an interval narrows with the root of the rows.

The formulas are those of "Rows needed" in docs/methods.md.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from scipy import stats
from scipy.optimize import brentq
from scipy.special import ndtri

from .._metrics.half_samples import N_HALVINGS

if TYPE_CHECKING:
    from .ttest import TTestResult

USUAL_POWER = 0.8


def detectable(test: TTestResult) -> float:
    """Return the smallest true difference that gets a winner with the usual power."""
    return test.rope + _distance_needed(test, USUAL_POWER)


def growth_to_clear(test: TTestResult, distance: float, power: float) -> float:
    """Return by what factor the rows must grow to clear an edge that lies `distance` away."""
    ratio = _distance_needed(test, power) / distance
    return ratio * ratio


def growth_to_equivalence(test: TTestResult, difference: float, power: float) -> float:
    """Return the factor on the rows for an interval to lie within both edges of the ROPE."""
    z_level, edges = _z_level(test), (test.rope - difference, test.rope + difference)
    # Missing neither edge is no harder than missing the nearer one half as often.
    enough = 2 * growth_to_clear(test, min(edges), (1 + power) / 2)
    if enough <= 1 or math.isinf(enough):
        return enough

    needed = _errors_needed(test)

    def surplus(growth: float) -> float:
        error = test.half_width / z_level / math.sqrt(growth)
        return float(sum(needed.cdf(edge / error) for edge in edges)) - 1 - power

    return 1.0 if surplus(1) >= 0 else float(brentq(surplus, 1, enough))


def growth_with_floor(test: TTestResult, growth: float, least_half_width: float) -> float:
    """Correct a growth for a part of the interval, such as the runs', that rows do not shrink."""
    if growth <= 1 or not least_half_width:
        return growth
    fixed_share = (least_half_width / test.half_width) ** 2
    return (1 - fixed_share) / (1 / growth - fixed_share) if fixed_share * growth < 1 else math.inf


def _distance_needed(test: TTestResult, power: float) -> float:
    return max(float(_errors_needed(test).ppf(power)), 0) / _z_level(test) * test.half_width


def _errors_needed(test: TTestResult) -> Any:
    """Return the law of how many standard errors from an edge the truth must lie to clear it.

    A scale that was measured on a few halvings is itself noisy, and a plan made from a lucky one
    falls short. Averaged over that noise, the normal law becomes a noncentral t.
    """
    if test.method in N_HALVINGS:
        return stats.nct(N_HALVINGS[test.method], _z_level(test))
    return stats.norm(_z_level(test))


def _z_level(test: TTestResult) -> float:
    return float(ndtri((1 + test.confidence_level) / 2))
