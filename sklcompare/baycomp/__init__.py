"""A stand-in for baycomp 1.0.3: ``from sklcompare import baycomp``.

It keeps baycomp's signatures and conventions: the difference is ``y - x``, a run has
``len(x) / runs`` folds, and the probability that `x` is better comes first. It needs no Stan. The
manual's "Coming from other tools" lists the few places where it differs on purpose.

``single`` holds the correlated t-test, for one data set. ``multiple`` holds the sign, signed-rank
and hierarchical tests, for many.
"""

# The private modules:
#   _arguments      checks the arguments
#   _dirichlet      draws from the posteriors of the sign and signed-rank tests
#   _hierarchical   draws from the posterior of the hierarchical test
#   _sampled        holds such draws, sums them up and plots them
#   _docstrings     the text that the docstrings share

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
