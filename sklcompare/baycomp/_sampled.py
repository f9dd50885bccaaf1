"""What baycomp's tests on many data sets share: a sampled posterior, and shortcuts to it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._report.display import COLOUR_A, COLOUR_B, GUIDE, Display
from .._text import short_names
from .._typing import Array, Seed
from ._arguments import name_pair
from ._dirichlet import shares_of_wins

if TYPE_CHECKING:
    from matplotlib.figure import Figure


Names = Sequence[str] | None

CORNERS = np.array([[0, 0], [0.5, math.sqrt(3) / 2], [1, 0]])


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


@dataclass(eq=False)
class SimplexDisplay(Display):
    """The draws' density on a triangle, cut into the parts where each mass is the largest."""

    sample: Array
    probs: Sequence[float]
    names: tuple[str, str]

    def _size(self) -> tuple[float, float]:
        return 4.4, 4.2

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        cells = {"gridsize": 50, "extent": (0, 1, 0, CORNERS[1, 1]), "mincnt": 1, "linewidths": 0}
        look = {"cmap": "Blues", "bins": "log", "vmin": 0.3}
        self.density_ = ax.hexbin(*(self.sample @ CORNERS).T, **cells | look | style)
        ax.plot(*CORNERS[[0, 1, 2, 0]].T, color=ax.xaxis.label.get_color(), linewidth=1)
        for middle in (CORNERS.sum(axis=0) - CORNERS) / 2:
            ax.plot(*np.transpose([CORNERS.mean(axis=0), middle]), **GUIDE | {"zorder": 2})
        name_x, name_y = short_names(self.names, 24)
        left, rope, right = self.probs
        ax.text(0, -0.03, f"p({name_x})\n{left:.3f}", ha="left", va="top")
        ax.text(0.5, CORNERS[1, 1] + 0.03, f"p(rope)\n{rope:.3f}", ha="center", va="bottom")
        ax.text(1, -0.03, f"p({name_y})\n{right:.3f}", ha="right", va="top")
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.14, 1.02), aspect="equal")
        ax.set_axis_off()


@dataclass(eq=False)
class HistogramDisplay(Display):
    """The share that y has of the mass outside the ROPE."""

    sample: Array
    probs: Sequence[float]
    names: tuple[str, str]

    def _size(self) -> tuple[float, float]:
        return 5.4, 2.9

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        left, _, right = self.sample.T
        shares = np.divide(right, left + right, out=np.full(len(left), 0.5), where=left + right > 0)
        counts, edges = np.histogram(shares, bins=50, range=(0, 1))
        look = {"color": np.where(edges[:-1] < 0.499, COLOUR_B, COLOUR_A), "align": "edge"}
        self.bars_ = ax.bar(edges[:-1], counts, np.diff(edges), **look | style)
        ax.axvline(0.5, **GUIDE)
        names = short_names(self.names, 24)
        for x, side, name, prob in zip((0, 1), ("left", "right"), names, self.probs, strict=True):
            ax.text(x, 1.02, f"p({name}) = {prob:.3f}", ha=side, transform=ax.transAxes)
        ax.set(xlim=(0, 1), yticks=[], xlabel=f"Share of the mass that favours {names[1]}")
        ax.spines["left"].set_visible(False)
