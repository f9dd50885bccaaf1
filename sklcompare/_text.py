"""Numbers, names and tables as plain text.

Reports, plots and error messages all format their values here. A user's text, such as a model's
name, passes through `printable` on its way, which keeps it short and on one line. Escaping for a
format is left to the renderers in `_report`.
"""

import math
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import takewhile

# Lengths in characters. All are judgements of what is easy to read.
LINE_WIDTH = 88  # of a paragraph in a terminal
MAX_NAME = 32  # of a name in figures and column headings
MAX_TEXT = 120  # of a user's text in a sentence

MAX_EXACT_LEVEL = 7  # characters; a longer level was worked out, and not typed
MAX_QUOTED = 60  # of a value that a message quotes
# Two non-characters, and the controls of direction, which would reverse the numbers beside them.
UNPRINTABLE = "\ufffe\uffff\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
# The value of a setting in a name, such as "0.01" or "(1, 2)", with brackets up to two deep.
_IN_BRACKETS = r"[(\[{](?:[^()\[\]{}]|[(\[{][^()\[\]{}]*[)\]}])*[)\]}]"
VALUE = re.compile(rf"(?<==)(?:[^\s,=()\[\]{{}}]|{_IN_BRACKETS})+")
# The decimals that the user asked for. They bear on every score that any wording formats, so they
# are set around the building of a report, and not handed down through each function.
_DECIMALS: ContextVar[int | None] = ContextVar("decimals", default=None)


def display_width(text: str) -> int:
    """Count the columns that a text takes in a terminal: 2 for a wide character, 0 for a mark."""
    return sum(
        1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
        if unicodedata.category(char) not in ("Mn", "Me", "Cf")
    )


def wrap(text: str, first: str = "", rest: str = "") -> str:
    """Wrap a paragraph at spaces. `first` and `rest` indent its first line and the others."""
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
    """Cut the middle out of a text that is longer than `limit`, but never part of a value."""
    if len(text) <= limit:
        return text
    head = _value_around(text, limit // 2 - 1, limit)[0]
    tail = _value_around(text, len(text) - (2 * (limit // 2) - 3 - head), limit)[1]
    return f"{text[:head]}...{text[tail:]}"


def _value_around(text: str, place: int, limit: int) -> tuple[int, int]:
    """Return the ends of the value that a cut at `place` would split, or else `place` twice.

    Half of "0.001" or of "(1, 2)" reads as another value. One that is longer than `limit` could
    never be shown whole, and does not count.
    """
    for value in VALUE.finditer(text, max(place - limit, 0), place + limit):
        if value.start() < place < value.end() and len(value[0]) <= limit:
            return value.span()
    return place, place


def printable(value: object, limit: int = MAX_TEXT) -> str:
    """Put a user's text on one line: control characters escaped, a long middle cut out."""
    text = shortened(str(value), limit)
    return "".join(ascii(char)[1:-1] if _is_unprintable(char) else char for char in text)


def quoted(value: object) -> str:
    """Return a value's ``repr``, short and on one line, for a message."""
    return printable(repr(value), MAX_QUOTED)


def _is_unprintable(char: str) -> bool:
    # Controls, surrogates, and the separators of lines and paragraphs.
    return unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in UNPRINTABLE


def make_distinct(names: Sequence[str], suffixes: Iterable[object]) -> list[str]:
    """Add its suffix, which no other name may share, to each name that repeats."""
    names, suffixes = list(names), list(suffixes)
    # A name with its suffix may equal another name, which takes a further round.
    while len(counts := Counter(names)) < len(names):
        names = [
            f"{name} {suffix}" if counts[name] > 1 else name
            for name, suffix in zip(names, suffixes, strict=True)
        ]
    return names


def without_addresses(value: object) -> str:
    """Return an object's text on one line, without memory addresses, which vary from run to run."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", one_line(value))


def _settings_in(name: str) -> list[str]:
    """Split a name such as "a=(1, 2), b=3" at the commas that lie outside all brackets."""
    parts: list[str] = []
    depth = 0
    for piece in name.split(", "):
        parts.append(f"{parts.pop()}, {piece}" if depth > 0 else piece)
        depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
    return parts


def without_shared_parts(names: Sequence[str]) -> list[str]:
    """Of names such as "a=1, b=2", keep the parts that vary, if each name has some."""
    parts = list(map(_settings_in, names))
    shared = {part for part in parts[0] if "=" in part and all(part in other for other in parts)}
    kept = [", ".join(part for part in own if part not in shared) for own in parts]
    return kept if all(kept) and len(set(kept)) == len(kept) else list(names)


def short_names(names: Sequence[object], limit: int = MAX_NAME) -> list[str]:
    """Cut names to a length, keeping what tells them apart."""
    texts = list(map(str, names))
    if max(map(len, texts), default=0) > limit:
        texts = without_shared_parts(texts)
    cut = [printable(text, limit) for text in texts]
    # Names that differed only in the middle are now alike. Cut them again, starting a little before
    # their first difference. Any that are still alike get numbers.
    for alike in [text for text, count in Counter(cut).items() if count > 1]:
        places = [place for place, text in enumerate(cut) if text == alike]
        columns = zip(*(texts[place] for place in places), strict=False)
        start = len(list(takewhile(lambda chars: len(set(chars)) == 1, columns))) - limit // 4
        for place in places if start > 0 else ():
            # A value keeps its equals sign, by which the next cut knows it.
            rest = texts[place][_value_around(texts[place], start + 1, limit)[0] - 1 :]
            cut[place] = printable(f"...{rest}", limit)
    return make_distinct(cut, [f"({place + 1})" for place in range(len(cut))])


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, in the plural where needed, such as "1,200 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[object], limit: int = 5) -> str:
    """Join items as a sentence would, cutting a long list short."""
    texts = [printable(item) for item in items[:limit]]
    if len(items) > limit:
        texts.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


@contextmanager
def with_decimals(decimals: int) -> Iterator[None]:
    """Make `number` and `fixed` write this many decimals, in this thread only."""
    token = _DECIMALS.set(decimals)
    try:
        yield
    finally:
        _DECIMALS.reset(token)


def fixed(value: float, decimals: int, *, signed: bool = False) -> str:
    """Format a score to so many decimals, unless the user has asked for others."""
    asked = _DECIMALS.get()
    return f"{value:{'+' * signed}.{decimals if asked is None else asked}f}"


def number(value: float, resolution: float = 0.0, *, signed: bool = False) -> str:
    """Format a score to about two digits of `resolution`, and never a non-zero one as 0.

    `resolution` is the size of its noise, such as a standard error. Without one, the score gets
    four significant digits.
    """
    if (decimals := _DECIMALS.get()) is not None:
        return fixed(value, decimals, signed=signed and value != 0)
    if value == 0:
        return "0"
    # The powers of ten of the last digit to show, and of the first.
    finest = math.floor(math.log10(resolution or abs(value) / 100)) - 1
    magnitude = math.floor(math.log10(abs(value)))
    digits = min(max(magnitude - finest + 1, 1), 10)
    sign = "+" if signed else ""
    if -6 <= magnitude < 12:
        return f"{value:{sign}.{max(digits - 1 - magnitude, 0)}f}"
    return f"{value:{sign}.{digits - 1}e}"


def percent(probability: float, *, certain: bool = False) -> str:
    """Format a probability, as 0% or 100% only if it is `certain` to be just that."""
    if not certain and not 0.001 <= probability <= 0.999:
        return "<0.1%" if probability < 0.5 else ">99.9%"
    # Near either end a decimal matters: 97.4% is no verdict at the default level, and 97.6% is.
    return f"{probability:.{0 if certain or 0.03 <= probability <= 0.97 else 1}%}"


def level(fraction: float) -> str:
    """Format a level or a share in per cent: 0.975 is "97.5%", and 1 - 0.05/30 is "99.83%"."""
    text = f"{100 * fraction:.10g}"
    if len(text) > MAX_EXACT_LEVEL and 0.5 < fraction < 1:  # keep two digits of what it leaves
        text = f"{100 - float(f'{100 - 100 * fraction:.2g}'):.10g}"
    return f"{text}%"


def pvalue(value: float) -> str:
    """Format a p-value to three decimals, as journals ask."""
    return f"{value:.3f}" if value >= 0.001 else "<0.001"


def p_title(*, adjusted: bool, margin: float = 0.0) -> str:
    """Return the heading of some p-values, which says what they test the difference against."""
    return f"{'adjusted ' * adjusted}p vs {'margin' if margin else 0}"


def duration(seconds: float) -> str:
    """Format a time in milliseconds, seconds or minutes, whichever suits its size."""
    # The bounds lie just under round numbers, where rounding up would bring in an exponent.
    if seconds < 0.9995:
        return f"{1000 * seconds:.{2 if seconds < 0.0995 else 3}g} ms"
    return f"{seconds:.3g} s" if seconds < 600 else f"{seconds / 60:,.0f} min"
