"""How much data an answer takes, given that an interval narrows with the root of the rows.

The formulas are those of "Rows needed" in docs/methods.md. A growth is a factor on the present
number of rows. ``rows_needed`` in `_results/pair.py` turns one into rows, and the report of an
undecided test quotes `detectable`.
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

# The conventional power, which reports word as "four times in five".
USUAL_POWER = 0.8


def detectable(test: TTestResult) -> float:
    """Return the smallest true difference that gets a winner with the usual power."""
    return test.rope + _distance_needed(test, USUAL_POWER)


def growth_to_clear(test: TTestResult, distance: float, power: float) -> float:
    """Return by what factor the rows must grow to clear an edge that lies `distance` away."""
    ratio = _distance_needed(test, power) / distance
    return ratio * ratio


def growth_to_equivalence(test: TTestResult, difference: float, power: float) -> float:
    """Return the factor on the rows for an interval to lie within both edges of the ROPE.

    This is the sample size of an equivalence test by two one-sided tests (TOST), at a true
    `difference` inside the ROPE. It has no closed form, so it is found as a root.
    """
    z_level, edges = _z_level(test), (test.rope - difference, test.rope + difference)
    # An upper bound for the search. If even the nearer edge is missed only half as often as the
    # power allows, both are cleared often enough. Doubling keeps the root well inside the bracket.
    enough = 2 * growth_to_clear(test, min(edges), (1 + power) / 2)
    if enough <= 1 or math.isinf(enough):
        return enough

    needed = _errors_needed(test)

    def surplus(growth: float) -> float:
        """Return by how much the power at this growth exceeds the one that is wanted."""
        error = test.half_width / z_level / math.sqrt(growth)
        return float(sum(needed.cdf(edge / error) for edge in edges)) - 1 - power

    return 1.0 if surplus(1) >= 0 else float(brentq(surplus, 1, enough))


def growth_with_floor(test: TTestResult, growth: float, least_half_width: float) -> float:
    """Correct a growth for a part of the interval, such as the runs', that rows do not shrink.

    `least_half_width` is what endless rows would leave. The result is infinite if that is too wide.
    """
    if growth <= 1 or not least_half_width:
        return growth
    # Solve fixed_share + (1 - fixed_share) / corrected = 1 / growth, in shares of the variance.
    fixed_share = (least_half_width / test.half_width) ** 2
    return (1 - fixed_share) / (1 / growth - fixed_share) if fixed_share * growth < 1 else math.inf


def _distance_needed(test: TTestResult, power: float) -> float:
    """Return how far beyond an edge the truth must lie for the present data to clear it."""
    return max(float(_errors_needed(test).ppf(power)), 0) / _z_level(test) * test.half_width


def _errors_needed(test: TTestResult) -> Any:
    """Return the distribution of the standard errors by which the truth must clear an edge.

    Its distribution function at x is the power when the truth lies x standard errors beyond it.
    A scale that was measured on a few halvings is itself noisy, and a plan made from a lucky one
    falls short. Averaged over that noise, the normal law becomes a noncentral t.
    """
    if test.method in N_HALVINGS:
        return stats.nct(N_HALVINGS[test.method], _z_level(test))
    return stats.norm(_z_level(test))


def _z_level(test: TTestResult) -> float:
    """Return the normal quantile of the test's central interval: 1.96 at 95%."""
    return float(ndtri((1 + test.confidence_level) / 2))
