"""A stand-in for baycomp 1.0.3: ``from sklcompare import baycomp``.

It keeps baycomp's signatures and conventions: the difference is ``y - x``, a run has
``len(x) / runs`` folds, and the probability that `x` is better comes first. It needs no Stan.
The manual lists the few places where it differs on purpose.
"""

from . import multiple, single
from .multiple import HierarchicalTest, SignedRankTest, SignTest, two_on_multiple
from .single import CorrelatedTTest, Posterior, two_on_single

__all__ = [
    "CorrelatedTTest",
    "HierarchicalTest",
    "Posterior",
    "SignTest",
    "SignedRankTest",
    "multiple",
    "single",
    "two_on_multiple",
    "two_on_single",
]
