"""Numbers, names and tables as plain text."""

import math
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

LINE_WIDTH = 88
MAX_NAME = 32  # in figures and column headings


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(display_width, column)) for column in zip(*lines, strict=True)]

        def pad(column: int, cell: str) -> str:
            space = " " * (widths[column] - display_width(cell))
            return space + cell if column else cell + space

        body = ["  " + "  ".join(pad(*cell) for cell in enumerate(line)) for line in lines]
        return "\n".join([self.title, *body, wrap(self.note, "  ", "  ")]).rstrip()


def display_width(text: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
        if unicodedata.category(char) not in ("Mn", "Me", "Cf")
    )


def wrap(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        text,
        LINE_WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def one_line(value: object) -> str:
    """Return an object's text without the line breaks that estimators put in theirs."""
    return " ".join(str(value).split())


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2 - 1]}...{text[2 - limit // 2 :]}"


def shown(value: object, limit: int = 120) -> str:
    """Put a user's text on one line: control characters escaped, a long middle cut out."""
    text = shortened(str(value), limit)
    return "".join(ascii(char)[1:-1] if _is_unprintable(char) else char for char in text)


def _is_unprintable(char: str) -> bool:
    return unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in "\ufffe\uffff"


def make_distinct(names: Sequence[str], suffixes: Iterable[object]) -> list[str]:
    """Add its suffix, which no other name may share, to each name that repeats."""
    names, suffixes = list(names), list(suffixes)
    while len(counts := Counter(names)) < len(names):
        names = [
            f"{name} {suffix}" if counts[name] > 1 else name
            for name, suffix in zip(names, suffixes, strict=True)
        ]
    return names


def short_names(names: Sequence[object]) -> list[str]:
    suffixes = [f"({place + 1})" for place in range(len(names))]
    return make_distinct([shown(name, MAX_NAME) for name in names], suffixes)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[object], limit: int = 5) -> str:
    """Join items as a sentence would, cutting a long list short."""
    texts = [shown(item) for item in items[:limit]]
    if len(items) > limit:
        texts.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def number(value: float, resolution: float = 0.0, *, signed: bool = False) -> str:
    """Format a score to about two digits of `resolution`, and never a non-zero one as 0."""
    if value == 0:
        return "0"
    finest = math.floor(math.log10(resolution or abs(value) / 100)) - 1
    magnitude = math.floor(math.log10(abs(value)))
    digits = min(max(magnitude - finest + 1, 1), 10)
    sign = "+" * signed
    if -6 <= magnitude < 12:
        return f"{value:{sign}.{max(digits - 1 - magnitude, 0)}f}"
    return f"{value:{sign}.{digits - 1}e}"


def percent(probability: float, *, certain: bool = False) -> str:
    """Format a probability, as 0% or 100% only if it is `certain` to be just that."""
    if not certain and not 0.001 <= probability <= 0.999:
        return "<0.1%" if probability < 0.5 else ">99.9%"
    return f"{probability:.{0 if certain or 0.03 <= probability <= 0.97 else 1}%}"


def level(fraction: float) -> str:
    return f"{100 * fraction:.10g}%"


def pvalue(value: float) -> str:
    if value < 1e-300:
        return "<1e-300"
    return f"{value:.3f}" if value >= 0.001 else f"{value:.1e}"
