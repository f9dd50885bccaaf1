"""The ROC, precision-recall and calibration curves of a pair, or of a leaderboard's best rows."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any, Self, get_args

from ..._docstrings import fill_docstring
from ..._input.validation import check_choice
from ..._metrics.curves import Curve, CurveKind, Curves
from ..._metrics.units import Undefined
from ..._report import data
from ..._report.blocks import Gallery, Picture
from ..._report.display import (
    COLOUR_A,
    COLOUR_B,
    GUIDE,
    Display,
    add_legend,
    line_style,
    require_result,
)
from ..._text import MAX_NAME, level, printable, short_names
from ..leaderboard import Leaderboard
from ..pair import Pair

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# The look of each model's curve, so that no two differ by their colour alone.
LOOKS = [
    (COLOUR_A, "-", "o"),
    (COLOUR_B, (0, (5, 1.5)), "D"),
    ("#1a9e77", (0, (1, 1)), "s"),
    ("#cc6fa7", (0, (5, 1.5, 1, 1.5)), "^"),
    ("#8f7ae5", (0, (2.5, 1.5)), "v"),
    ("#d1503c", (0, (5, 1.5, 1, 1.5, 1, 1.5)), "P"),
]
MAX_MODELS = len(LOOKS)
MAX_LEGEND_NAME = 40  # characters
MARGIN = 0.02  # around the curves, as a share of an axis

# For each kind: the two axes, the name of its area or else nothing, and its alternative text.
WORDS = {
    "roc": ("False Positive Rate", "True Positive Rate", "AUC", "ROC curves"),
    "precision_recall": ("Recall", "Precision", "AP", "Precision-recall curves"),
    "calibration": (
        "Mean predicted probability",
        "Fraction of positives",
        "",
        "Calibration curves",
    ),
}
NO_MIXED_FOLD = "This curve is a mean over test folds that hold both labels. None does: use fewer."
NO_PROBABILITIES = (
    "A calibration curve needs probabilities, and this result holds only decision scores. Give the "
    "models predict_proba, as CalibratedClassifierCV does, or pass their probabilities."
)


@fill_docstring()
@dataclass(eq=False, repr=False)
class CurvesDisplay(Display):
    """The ROC, precision-recall or calibration curves of several models, for two labels.

    Curves follow the rows' weights. ROC and precision-recall curves are means over any splits or
    runs, so the areas in the legend are the scores "roc_auc" and "average_precision". A split whose
    test rows hold one label is left out. A held-out result keeps at most 200 points of each curve.

    Calibration pools the rows in up to 10 bins of equal counts. Each bar is Wilson's interval of a
    bin's share of positive rows, and allows for weights, groups and repeats.

    Attributes
    ----------
    kind : {"roc", "precision_recall", "calibration"}
        Which curves are drawn.
    curves : dict of {name: object}
        What is kept of each model's curves. :meth:`to_frame` gives the points.
    labels : dict of {name: str}
        What the legend calls each model, including any that has no such curve.
    confidence_level : float
        The level of the calibration curves' intervals.
    lines_ : list of matplotlib Line2D
        The curve of each model in `curves`.
    bars_ : list of matplotlib LineCollection
        The intervals of each calibration curve. It is empty for the other kinds.
    chance_level_ : matplotlib Line2D
        The line of chance or, for calibration, of perfect calibration.
    %(axes_and_figure)s

    See Also
    --------
    MetricsDisplay : Tells whether the areas really differ.

    Examples
    --------
    >>> from sklcompare import CurvesDisplay, compare_predictions
    >>> truth = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> new, old = [1, 2, 3, 5, 4, 6, 7, 8], [1, 4, 5, 7, 2, 3, 6, 8]
    >>> result = compare_predictions(truth, new, old, scoring="roc_auc")
    >>> CurvesDisplay.from_result(result, kind="roc").to_frame().iloc[2:5]
      model     x     y  threshold
    2     A  0.00  0.50        7.0
    3     A  0.00  0.75        6.0
    4     A  0.25  0.75        5.0
    """

    kind: CurveKind
    curves: Mapping[str, Curves]
    labels: Mapping[str, str]
    confidence_level: float

    @classmethod
    @fill_docstring()
    def from_result(
        cls,
        result: Pair | Leaderboard,
        *,
        kind: CurveKind = "roc",
        ax: Axes | None = None,
        **style: Any,
    ) -> Self:
        """Draw the curves of a pair, or of a leaderboard's first six models. Nothing is fitted.

        Parameters
        ----------
        result : Comparison, HoldoutComparison or Leaderboard
            A result on two labels, from cross-validating models or from a held-out set. The latter
            must have been given scores or probabilities, or have asked fitted models for them by a
            metric such as "roc_auc" or by a ``threshold``. A baseline is always among the six.
        kind : {"roc", "precision_recall", "calibration"}, default="roc"
            The curves to draw. They are those of ``pos_label``, or else of the greater label.
        %(ax)s
        %(style)s

        Returns
        -------
        CurvesDisplay
            The display, with its artists.

        Raises
        ------
        TypeError
            If `result` is no comparison or leaderboard.
        ValueError
            If no model has what the curves need. The message says what is lacking.
        ImportError
            If matplotlib is not installed.
        """
        require_result(isinstance(result, Pair | Leaderboard), "a pair or a leaderboard", result)
        check_choice("kind", kind, get_args(CurveKind))
        try:
            curves, labels = _curves_and_labels(result)
        except Undefined as error:
            raise ValueError(f"There are no curves to draw. {error}") from None
        if not (curves := _with_kind(curves, kind)):
            raise ValueError(NO_PROBABILITIES if kind == "calibration" else NO_MIXED_FOLD)
        return cls(kind, curves, labels, result.options.confidence_level).plot(ax, **style)

    def to_frame(self) -> pd.DataFrame:
        """Return the points of the curves as a pandas data frame.

        Returns
        -------
        pandas.DataFrame
            The columns ``model``, ``x`` and ``y``. Calibration adds each interval's ``low`` and
            ``high``. The other kinds add ``threshold``, unless they are means over splits or runs:
            a point is that of predicting positive from this probability up or, where the result
            holds none that ranks the rows as the curve does, from this decision score.

        Raises
        ------
        ImportError
            If pandas is not installed.
        """
        lines = []
        for name, curve in self._shown.items():
            columns = {"x": curve.x, "y": curve.y}
            if curve.thresholds is not None:
                columns["threshold"] = curve.thresholds
            if curve.n_effective is not None:
                columns["low"], columns["high"] = curve.interval(self.confidence_level)
            points = zip(*(values.tolist() for values in columns.values()), strict=True)
            lines += [{"model": name, **dict(zip(columns, x, strict=True))} for x in points]
        return data.frame(lines)

    @property
    def _shown(self) -> dict[str, Curve]:
        return {name: getattr(curves, self.kind) for name, curves in self.curves.items()}

    def _size(self) -> tuple[float, float]:
        return 5.8, 4.3 + 0.2 * len(self.labels)

    def _draw(self, ax: Any, style: dict[str, Any]) -> None:
        x_name, y_name, area, _ = WORDS[self.kind]
        shown, first = self._shown, next(iter(self.curves.values()))
        entries: list[tuple[str, dict[str, Any]]] = []
        self.lines_, self.bars_, reach = [], [], 0.0
        for (name, label), (colour, dashes, marker) in zip(self.labels.items(), cycle(LOOKS)):
            if (curve := shown.get(name)) is None:
                entries.append((f"{label}: no probabilities", {"linestyle": ""}))
                continue
            look: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1.6}
            if self.kind == "calibration":
                look |= {"marker": marker, "markersize": 4.5, "linewidth": 1.2}
            look = line_style(look, style)
            # A precision holds back to the recall before it, which makes the area the score.
            steps = {"drawstyle": "steps-pre"} if self.kind == "precision_recall" else {}
            self.lines_ += ax.plot(curve.x, curve.y, **steps | look)
            if self.kind == "calibration":
                low, high = curve.interval(self.confidence_level)
                self.bars_.append(ax.vlines(curve.x, low, high, look["color"], alpha=0.5, lw=1))
                reach = max(reach, curve.x.max(), high.max())
            entries.append((f"{label} ({area} = {curve.area:.3f})" if area else label, look))

        # The probabilities of a rare label would huddle in a corner of the whole square.
        reach, heights = min(reach or 1, 1), [0, min(reach or 1, 1)]
        guide = f"Perfectly calibrated; bars are {level(self.confidence_level)} intervals"
        if self.kind == "roc":
            guide = "Chance level (AUC = 0.5)"
        elif self.kind == "precision_recall":
            guide, heights = f"Chance level (AP = {first.prevalence:.3f})", [first.prevalence] * 2
        (self.chance_level_,) = ax.plot([0, reach], heights, **GUIDE)
        add_legend(ax, [*entries, (guide, GUIDE)])
        positive = f" (Positive label: {printable(first.positive, MAX_NAME // 2)})"
        limits = -MARGIN * reach, (1 + MARGIN) * reach
        ax.set(xlabel=x_name + positive, ylabel=y_name + positive, xlim=limits, ylim=limits)


def _curves_and_labels(result: Pair | Leaderboard) -> tuple[dict[str, Curves], dict[str, str]]:
    """Return the curves of the models to draw that have any, and all those models' labels."""
    evidence, names = result.evidence, list(result.evidence.names)
    if isinstance(result, Leaderboard):
        names = [row.name for row in result.rows[:MAX_MODELS]]
        if result.baseline is not None and result.baseline not in names:
            names[-1] = result.baseline
    curves, models = {}, list(map(evidence.names.index, names))
    for name, model in zip(names, models, strict=True):
        with suppress(Undefined):
            curves[name] = evidence.curves(model)
    labels = short_names([result.called[model] for model in models], MAX_LEGEND_NAME)
    # Where no model has any, the first one raises with the reason.
    return curves or {names[0]: evidence.curves(models[0])}, dict(zip(names, labels, strict=True))


def _with_kind(curves: Mapping[str, Curves], kind: CurveKind) -> dict[str, Curves]:
    return {name: found for name, found in curves.items() if getattr(found, kind)}


def gallery(result: Pair | Leaderboard) -> Gallery:
    """Return a report's block of all the curves, which are worked out only if it is drawn."""

    def pictures() -> list[Picture]:
        try:
            curves, labels = _curves_and_labels(result)
        except Undefined:
            return []
        return [
            CurvesDisplay(kind, found, labels, result.options.confidence_level).picture(
                f"{WORDS[kind][-1]} of the models"
            )
            for kind in get_args(CurveKind)
            if (found := _with_kind(curves, kind))
        ]

    return Gallery("Curves", pictures)
