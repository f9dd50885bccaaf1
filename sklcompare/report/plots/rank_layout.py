"""Where the parts of a critical difference diagram go.

Lengths are in points: `x` from the left edge, and `y` down from the axis of ranks.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from ..._text import display_width, short_names
from ..._validation import Array

PADDING, LANE, GAP = 4, 5.5, 6  # around texts, between bars, and between the models' lines
LABEL_SHARE = 0.29  # of the width, on each side
MAX_LABEL = 48  # characters
# A line may end after a space or a mark, or between the words of a class name.
BREAK = re.compile(r"(?<=[ _,+/-])(?! )|(?<=[a-z])(?=[A-Z(])")


class Label(NamedTuple):
    x: float
    y: float
    text: str
    alignment: str


@dataclass(frozen=True, kw_only=True)
class Layout:
    font_size: float
    start: float  # the x of rank 1
    step: float  # from one rank to the next
    places: Array  # the x at which the bars cross each model's line
    depths: list[float]  # the y of each bar, and then of each link
    paths: list[list[tuple[float, float]]]  # from each model's rank to its label
    labels: list[Label]  # the models', and then any numbers that stand for them
    bottom: float


def lay_out(
    names: Sequence[str],
    ranks: Array,
    *,
    joins: Sequence[Sequence[Sequence[int]]],
    last_rank: float,
    width: float,
) -> Layout:
    """Put names at the ends of the models' lines or, if those would crowd, in a numbered list.

    `joins` holds the bars and then the links, each as the positions of its models.
    """
    n_models, size = len(names), 7.0 if width < 300 else 9.0
    n_left, is_list = (n_models + 1) // 2, n_models * size > (1 - 2 * LABEL_SHARE) * width
    texts = [
        f"{x} ({rank:.2f})" for x, rank in zip(short_names(names, MAX_LABEL), ranks, strict=True)
    ]
    room = width / 2 - 2.5 * size if is_list else LABEL_SHARE * width
    texts = [_wrapped(text, room / size) for text in texts]
    left, right = (
        size if is_list else 2 * PADDING + size * max(map(_ems, "\n".join(side).split("\n")))
        for side in (texts[:n_left], texts[n_left:])
    )
    step = max(width - left - right, width / 5) / (last_rank - 1)
    exact, span = left + step * (ranks - 1), step * (n_models - 1)
    places = _spread(
        exact, gap=min(2 * GAP if is_list else GAP, step), start=left, stop=left + span
    )

    fan = depth = max(12.0, abs(places - exact).max() / 2)
    depths = []
    for lanes in map(_lanes, joins):
        depths += [depth + LANE * (lane + 1) for lane in lanes]
        depth += LANE * (max(lanes, default=-1) + 1)
    depth += PADDING

    paths = [[(x, 0.0), (x, 3.0), (place, fan)] for x, place in zip(exact, places, strict=True)]
    heights = np.array(
        [size * (1.2 * text.count("\n") + (1.4 if is_list else 1.8)) for text in texts]
    )
    if is_list:
        labels = _listed(texts, heights, top=depth + 2 * size, width=width, size=size)
        for model, path in enumerate(paths):
            path.append((places[model], depth))
            labels.append(Label(places[model], depth + 0.7 * size, str(model + 1), "center"))
    else:
        # On each side the outermost model comes first, so that no lines cross.
        ends = np.concatenate(
            [heights[:n_left].cumsum(), heights[: n_left - 1 : -1].cumsum()[::-1]]
        )
        labels = []
        for model, (path, y) in enumerate(zip(paths, depth + ends - heights / 2, strict=True)):
            side, edge = (-1, left) if model < n_left else (1, left + step * (last_rank - 1))
            path += [(places[model], y), (edge + side * PADDING, y)]
            alignment = "right" if side < 0 else "left"
            labels.append(Label(edge + side * 1.5 * PADDING, y, texts[model], alignment))
    return Layout(
        font_size=size,
        start=left,
        step=step,
        places=places,
        depths=depths,
        paths=paths,
        labels=labels,
        bottom=max(label.y + height / 2 for label, height in zip(labels, heights, strict=False)),
    )


def _listed(
    texts: Sequence[str], heights: Array, *, top: float, width: float, size: float
) -> list[Label]:
    """Set the texts in two columns, each with its number beside its first line."""
    names, numbers = [], []
    for x, models in zip((0, width / 2), np.array_split(np.arange(len(texts)), 2), strict=True):
        for model, end in zip(models, top + heights[models].cumsum(), strict=True):
            names.append(Label(x + 2 * size, end - heights[model] / 2, texts[model], "left"))
            numbers.append(
                Label(x + 1.6 * size, end - heights[model] + 0.7 * size, str(model + 1), "right")
            )
    return names + numbers


def _ems(text: str) -> float:
    """Estimate a text's width, since a browser may draw it in another font."""
    narrow = sum(char in " .,:;()[]'fijlrtI" for char in text)
    wide = sum(char.isupper() or char in "mw+=#%&@" for char in text)
    widest = sum(char in "MWm@%" for char in text)
    return 0.62 * display_width(text) - 0.26 * narrow + 0.14 * wide + 0.24 * widest


def _wrapped(text: str, ems: float) -> str:
    lines = [""]
    for word in BREAK.split(text):
        if _ems((lines[-1] + word).rstrip()) > ems and lines[-1]:
            lines.append("")
        for char in word:
            if char != " " and _ems(lines[-1] + char) > ems and lines[-1]:
                lines.append("")
            lines[-1] += char
    return "\n".join(line.strip() for line in lines)


def _lanes(joins: Sequence[Sequence[int]]) -> list[int]:
    """Give each join the first lane in which a model lies between it and the one before."""
    ends: dict[int, int] = {}
    lanes = []
    for models in joins:
        lane = next(lane for lane in itertools.count() if ends.get(lane, -2) < models[0] - 1)
        ends[lane] = models[-1]
        lanes.append(lane)
    return lanes


def _spread(exact: Array, *, gap: float, start: float, stop: float) -> Array:
    """Move crowded models apart, by as little as will do, so that a bar's ends are plain."""
    offsets = gap * np.arange(len(exact))
    places: Array = isotonic_regression(exact - offsets).x.clip(start, stop - offsets[-1]) + offsets
    return places
