"""What baycomp's tests on many data sets share: a sampled posterior, and shortcuts to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._validation import Array, Seed
from ..report.plots.simplex import HistogramDisplay, SimplexDisplay
from ..stats.dirichlet import shares_of_wins
from ._arguments import name_pair

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = Sequence[str] | None


class Posterior:
    """Draws of three masses: where `x` is better, inside the ROPE, and where `y` is better.

    Attributes
    ----------
    sample : ndarray of shape (n_draws, 3)
    names : pair of str or None

    Examples
    --------
    >>> from sklcompare.baycomp.multiple import Posterior
    >>> Posterior([[0.5, 0.3, 0.2], [0.1, 0.6, 0.3]]).probs()
    (0.5, 0.5, 0.0)
    """

    def __init__(self, sample: ArrayLike, *, names: Names = None) -> None:
        self.sample, self.names = np.asarray(sample), names

    def probs(self, with_rope: bool = True) -> tuple[float, ...]:
        """Return the share of draws in which each region is the largest.

        Without `with_rope`, return those of `x` and `y`, scaled to add up to 1.
        """
        left, rope, right = shares_of_wins(np.asarray(self.sample)).tolist()
        if with_rope:
            return left, rope, right
        return (left / (left + right), right / (left + right)) if left + right else (0.5, 0.5)

    def plot(self, names: Names = None) -> Figure:
        """Draw the simplex if any draw gives the ROPE a tenth, and else the histogram."""
        has_rope = np.max(self.sample, axis=0)[1] >= 0.1
        return self.plot_simplex(names) if has_rope else self.plot_histogram(names)

    def plot_simplex(self, names: Names = None) -> Figure:
        """Draw the density of the draws on a triangle, and return the figure."""
        pair = name_pair(names, self.names)
        return SimplexDisplay(np.asarray(self.sample), self.probs(), pair).plot().figure_

    def plot_histogram(self, names: Names = None) -> Figure:
        """Draw how the draws divide between `x` and `y`, and return the figure."""
        pair, probs = name_pair(names, self.names), self.probs(with_rope=False)
        return HistogramDisplay(np.asarray(self.sample), probs, pair).plot().figure_


class Test:
    """A test on many data sets. Calling the class returns a :class:`Posterior`.

    Every method passes its further keywords on to the subclass's `sample`.
    """

    LEFT, ROPE, RIGHT = range(3)
    sample: ClassVar[Callable[..., Array]]

    def __new__(  # type: ignore[misc]
        cls,
        x: ArrayLike,
        y: ArrayLike,
        rope: float = 0,
        *,
        nsamples: int = 50000,
        random_state: Seed = None,
        **kwargs: Any,
    ) -> Posterior:
        names = kwargs.pop("names", None)
        sample = cls.sample(x, y, rope, nsamples=nsamples, random_state=random_state, **kwargs)
        return Posterior(sample, names=names)

    @classmethod
    def probs(
        cls, x: ArrayLike, y: ArrayLike, rope: float = 0, *, nsamples: int = 50000, **kwargs: Any
    ) -> tuple[float, ...]:
        """Return P(x is better), then with a ROPE P(equivalent), then P(y is better)."""
        return Posterior(cls.sample(x, y, rope, nsamples=nsamples, **kwargs)).probs(rope > 0)

    @classmethod
    def plot(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        rope: float,
        *,
        nsamples: int = 50000,
        names: Names = None,
        **kwargs: Any,
    ) -> Figure:
        """Draw the posterior, as :meth:`Posterior.plot` does."""
        return Posterior(cls.sample(x, y, rope, nsamples=nsamples, **kwargs)).plot(names)

    @classmethod
    def plot_simplex(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        rope: float,
        *,
        nsamples: int = 50000,
        names: Names = None,
        **kwargs: Any,
    ) -> Figure:
        """Draw the posterior on a triangle."""
        return Posterior(cls.sample(x, y, rope, nsamples=nsamples, **kwargs)).plot_simplex(names)

    @classmethod
    def plot_histogram(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        *,
        nsamples: int = 50000,
        names: Names = None,
        **kwargs: Any,
    ) -> Figure:
        """Draw the posterior without a ROPE."""
        return Posterior(cls.sample(x, y, 0, nsamples=nsamples, **kwargs)).plot_histogram(names)
