"""What baycomp's tests on many data sets share: a sampled posterior, and shortcuts to it.

Each test in `multiple` subclasses `Test` and supplies only `sample`. Its draws go into a
`Posterior`, which counts the winning regions and draws the two plots at the end of this module.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._docstrings import fill_docstring
from .._report.display import COLOUR_A, COLOUR_B, GUIDE, Display
from .._text import short_names
from .._typing import Array, Seed
from ._arguments import name_pair
from ._dirichlet import shares_of_wins
from ._docstrings import TEXTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


Names = Sequence[str] | None

# The triangle's corners, where all the mass is with x, in the ROPE, and with y.
CORNERS = np.array([[0, 0], [0.5, math.sqrt(3) / 2], [1, 0]])
# Unless some draw gives the ROPE this mass, all would lie along the triangle's base. A judgement.
MIN_ROPE_MASS = 0.1


@fill_docstring(**TEXTS)
class Posterior:
    """Draws of three masses: where `x` is better, inside the ROPE, and where `y` is better.

    Calling :class:`SignTest`, :class:`SignedRankTest` or :class:`HierarchicalTest` returns one.

    Parameters
    ----------
    sample : array-like of shape (n_draws, 3)
        The masses, with a row for each draw.
    %(names)s

    Attributes
    ----------
    sample : ndarray of shape (n_draws, 3)
        The masses, with a row for each draw.
    names : pair of str or None
        What plots call the two models.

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

        Parameters
        ----------
        with_rope : bool, default=True
            If False, leave out the ROPE's share, and scale the other two to add up to 1.

        Returns
        -------
        tuple of float
            The shares of `x`, of the ROPE if it is asked for, and of `y`. They are not the
            probabilities that the difference lies in each region.
        """
        left, rope, right = shares_of_wins(np.asarray(self.sample)).tolist()
        if with_rope:
            return left, rope, right
        return (left / (left + right), right / (left + right)) if left + right else (0.5, 0.5)

    @fill_docstring(**TEXTS)
    def plot(self, names: Names = None) -> Figure:
        """Draw the simplex if any draw gives the ROPE a tenth, and else the histogram.

        Parameters
        ----------
        %(other_names)s

        Returns
        -------
        %(figure)s
        """
        has_rope = np.max(self.sample, axis=0)[1] >= MIN_ROPE_MASS
        return self.plot_simplex(names) if has_rope else self.plot_histogram(names)

    @fill_docstring(**TEXTS)
    def plot_simplex(self, names: Names = None) -> Figure:
        """Draw the density of the draws on a triangle, with a corner for each region.

        Parameters
        ----------
        %(other_names)s

        Returns
        -------
        %(figure)s
        """
        pair = name_pair(names, self.names)
        return SimplexDisplay(np.asarray(self.sample), self.probs(), pair).plot().figure_

    @fill_docstring(**TEXTS)
    def plot_histogram(self, names: Names = None) -> Figure:
        """Draw a histogram of the share that `y` has of each draw's mass outside the ROPE.

        Parameters
        ----------
        %(other_names)s

        Returns
        -------
        %(figure)s
        """
        pair, probs = name_pair(names, self.names), self.probs(with_rope=False)
        return HistogramDisplay(np.asarray(self.sample), probs, pair).plot().figure_


class Test:
    """The base of the tests on many data sets.

    Calling a subclass returns a ``multiple.Posterior``, and never an instance. A subclass defines
    the class method `sample`, to which every method here passes its further keywords.

    Attributes
    ----------
    LEFT, ROPE, RIGHT : int
        The columns of a sample: 0 where `x` is better, 1 for the ROPE, and 2 where `y` is better.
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
    @fill_docstring(**TEXTS)
    def probs(
        cls, x: ArrayLike, y: ArrayLike, rope: float = 0, *, nsamples: int = 50000, **kwargs: Any
    ) -> tuple[float, ...]:
        """Run the test, and return the share of draws in which each region is the largest.

        Parameters
        ----------
        %(dataset_scores)s
        %(optional_rope)s
        %(nsamples_per_chain)s
        %(sample_keywords)s

        Returns
        -------
        tuple of float
            The shares of `x` being better, of the ROPE, and of `y` being better. With a ROPE of 0
            the middle one is left out, and the others add up to 1.
        """
        return Posterior(cls.sample(x, y, rope, nsamples=nsamples, **kwargs)).probs(rope > 0)

    @classmethod
    @fill_docstring(**TEXTS)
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
        """Run the test, and draw its posterior in the way that suits it.

        That is on a triangle if any draw gives the ROPE a tenth of the mass, and otherwise as a
        histogram.

        Parameters
        ----------
        %(dataset_scores)s
        %(required_rope)s
        %(nsamples_per_chain)s
        %(names)s
        %(sample_keywords)s

        Returns
        -------
        %(figure)s
        """
        return Posterior(cls.sample(x, y, rope, nsamples=nsamples, **kwargs)).plot(names)

    @classmethod
    @fill_docstring(**TEXTS)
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
        """Run the test, and draw its posterior on a triangle with a corner for each region.

        Parameters
        ----------
        %(dataset_scores)s
        %(required_rope)s
        %(nsamples_per_chain)s
        %(names)s
        %(sample_keywords)s

        Returns
        -------
        %(figure)s
        """
        return Posterior(cls.sample(x, y, rope, nsamples=nsamples, **kwargs)).plot_simplex(names)

    @classmethod
    @fill_docstring(**TEXTS)
    def plot_histogram(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        *,
        nsamples: int = 50000,
        names: Names = None,
        **kwargs: Any,
    ) -> Figure:
        """Run the test without a ROPE, and draw a histogram of the mass that favours `y`.

        Parameters
        ----------
        %(dataset_scores)s
        %(nsamples_per_chain)s
        %(names)s
        %(sample_keywords)s

        Returns
        -------
        %(figure)s
        """
        return Posterior(cls.sample(x, y, 0, nsamples=nsamples, **kwargs)).plot_histogram(names)


@dataclass(eq=False, repr=False)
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
        # The borders between the three parts run from the centre to the middle of each side.
        for middle in (CORNERS.sum(axis=0) - CORNERS) / 2:
            ax.plot(*np.transpose([CORNERS.mean(axis=0), middle]), **GUIDE | {"zorder": 2})
        name_x, name_y = short_names(self.names, 24)
        left, rope, right = self.probs
        ax.text(0, -0.03, f"p({name_x})\n{left:.3f}", ha="left", va="top")
        ax.text(0.5, CORNERS[1, 1] + 0.03, f"p(rope)\n{rope:.3f}", ha="center", va="bottom")
        ax.text(1, -0.03, f"p({name_y})\n{right:.3f}", ha="right", va="top")
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.14, 1.02), aspect="equal")
        ax.set_axis_off()


@dataclass(eq=False, repr=False)
class HistogramDisplay(Display):
    """A histogram of the share that `y` has of each draw's mass outside the ROPE."""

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
