"""Blocks as LaTeX, with booktabs tables.

This serves ``to_latex``. The output is a fragment that needs no package but booktabs. Since LaTeX
measures nothing for us, the widths of tables are estimated by counting characters.
"""

import math
import re
from collections.abc import Iterable, Sequence

from .._text import printable
from .blocks import Block, Folded, Headline, Paragraph, Remarks, Table

# How to write each character that LaTeX would take for markup, or would set as another.
SPECIALS = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    # A row that starts with one of these would be read as an option of the \\ before it.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        # The reports' own, which stay ASCII.
        "±": r"$\pm$",
        "ü": r"\"{u}",
        "š": r"\v{s}",
    }
)
# Whatever is not ASCII or an accented Latin letter that the default fonts hold.
BEYOND_PDFTEX = re.compile(r"[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]+")
# The macro that wraps such text. Only XeLaTeX and LuaLaTeX define \Umathcode.
UNICODE_TEXT = (
    "% Text that pdfLaTeX cannot set appears as code points; other engines print it as it is.\n"
    r"\providecommand{\unicodetext}[2]{\ifdefined\Umathcode#1\else#2\fi}"
)
# The digits that fit across a page of the article class at each size, with a little to spare.
SIZES = {r"\small": 66, r"\footnotesize": 74, r"\scriptsize": 84}
HEADING_WIDTH, MIN_NAME_WIDTH = 12, 20  # in characters; longer ones wrap
MAX_WORD = 24  # characters; a longer word, such as a recipe, may break inside
MAX_CAPTION = 2000  # characters; a longer one loses its middle
# The rough widths of characters in digits, after Computer Modern. Other capitals take 1.5.
WIDTHS = {
    **dict.fromkeys(" .,()[]'ifjlI", 0.6),
    **dict.fromkeys("<>+-=±%&#mw", 1.5),
    **dict.fromkeys("MW", 2.0),
}
CODE_POINT_WIDTH = 9  # of a character that pdfLaTeX prints as "U+6A21"
MAX_GAP = 5  # points on each side of a column
NOTE_WIDTH = 80  # the characters in a line of the note under a table
LINES_PER_FLOAT = 44  # a float cannot break across pages, so a longer table takes several
MAX_WAITING_FLOATS = 10  # LaTeX fails when too many wait for a page


def render(blocks: Iterable[Block], *, label: str | None = None, caption: str | None = None) -> str:
    """Return the blocks as LaTeX, without pictures. The first table gets `label` and `caption`."""
    if label is not None and not (isinstance(label, str) and re.fullmatch(r"[\w:./+ -]+", label)):
        raise ValueError(f"label must be a key for \\ref, such as 'tab:scores'; got {label!r}.")
    parts = []
    for block in blocks:
        if isinstance(block, Table):
            parts.append(_table(block, label, caption))
            label = caption = None
        elif text := _render(block):
            # Wide gaps between words are better than a name that runs into the page's margin.
            parts.append(f"\\begin{{sloppypar}}\n{text}\n\\end{{sloppypar}}")
    body = "\n\n".join(filter(None, parts)) + "\n"
    # The macro is defined only in a report that uses it.
    return f"{UNICODE_TEXT}\n\n{body}" if r"\unicodetext" in body else body


def _escape(text: str) -> str:
    """Return LaTeX that prints this text as it is."""

    def with_code_points(match: re.Match[str]) -> str:
        points = " ".join(f"U+{ord(char):04X}" for char in match[0])
        return rf"\unicodetext{{{match[0]}}}{{({points})}}"

    # Two hyphens in a row would be joined into a dash.
    text = re.sub(r"-(?=-)", "-{}", text.translate(SPECIALS))
    return BEYOND_PDFTEX.sub(with_code_points, text)


def _prose(text: str) -> str:
    """Escape a sentence, and let its longest words break across lines."""
    words = (_wrapped(word, MAX_WORD) for word in text.split(" "))
    return " ".join(r"\hspace{0pt}".join(map(_escape, pieces)) for pieces in words)


def _render(block: Block) -> str:
    """Return any block but a table. A title or a picture gives nothing."""
    match block:
        case Headline(text, detail):
            return f"\\noindent\\textbf{{{_prose(text)}}}\n{_prose(detail)}".rstrip()
        case Paragraph(text):
            return _prose(text)
        case Remarks(label, texts):
            return "\n\n".join(rf"\emph{{{label}:}} {_prose(text)}" for text in texts)
        case Folded(title, text, extras):
            recipes = (rf"{{\raggedright {_prose(extra)}\par}}" for extra in extras)
            return rf"\paragraph{{{title}.}} " + "\n\n".join([_prose(text), *recipes])
    return ""


def _line(cells: Iterable[str]) -> str:
    """Join escaped cells into a row of a table."""
    # A leading hyphen before a digit is a minus sign.
    return (
        " & ".join(re.sub(r"(?:^|(?<=to )|(?<=[({\\]))-(?=\d)", "$-$", cell) for cell in cells)
        + r" \\"
    )


def _wrapped(text: str, width: int) -> list[str]:
    """Break a text between its words, those of a class name too, or else anywhere."""
    ends = r"$|(?<= )", r"(?<=[_,/-])|(?<=[a-z])(?=[A-Z])|(?=\()", ""  # the best first
    return re.findall("|".join(rf".{{1,{width}}}(?:{end})" for end in ends), text) or [""]


def _width(line: str) -> float:
    """Estimate the width of a line of text, in digits."""
    n_beyond = sum(len(run.replace("±", "")) for run in BEYOND_PDFTEX.findall(line))
    plain = sum(WIDTHS.get(char, 1.5 if char.isupper() else 1) for char in line.strip())
    return plain + (CODE_POINT_WIDTH - 1) * n_beyond


def _fitted(text: str, room: float) -> list[str]:
    """Wrap a text into the longest lines that are no wider than `room`."""
    tries = (_wrapped(text, length) for length in range(int(1.5 * room), 0, -1))
    return next((lines for lines in tries if max(map(_width, lines)) <= room), list(text))


def _stacked(lines: Sequence[str], *, side: str, level_with: str) -> str:
    """Set lines in one cell. Unlike a paragraph column, this can never run over its neighbour.

    `side` aligns them, as "l" or "r". `level_with` is the line that is level with the rest of the
    row: "t" for the top one, or "b" for the bottom one.
    """
    if len(lines) == 1:
        return _escape(lines[0])
    body = r"\\".join(_escape(line.strip()) for line in lines)
    return rf"\begin{{tabular}}[{level_with}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _cell_lines(cell: str, *, is_tight: bool) -> list[str]:
    """Break a cell of a table that is too wide: a score before its interval, and words anywhere.

    Only if room `is_tight` do an interval and a score with its deviation take two lines.
    """
    score, bracket, interval = cell.partition(" (")
    if bracket and re.fullmatch(r"\S+ to \S+\)", interval):
        return [score, f"({interval}"]
    if re.fullmatch(r"\S+ (?:to|±) \S+", cell):
        return re.split(r" (?=±)|(?<=to) ", cell) if is_tight else [cell]
    return _fitted(cell, HEADING_WIDTH if " " in cell else MAX_WORD)


def _heading_lines(heading: str, width: float) -> list[str]:
    """Wrap a heading to a column of this width, or as far as its longest word lets it."""
    longest = max(map(_width, heading.split(" ")))
    if " vs " in heading:  # "adjusted p" and "vs margin" are each read as one word
        longest = max(map(_width, re.split(r" (?=vs )", heading)))
    room = max(min(longest, HEADING_WIDTH), width - 1, 1)
    # What qualifies a heading, such as "(95% interval)" or "vs 0", starts a line if any must.
    phrases = [heading] if _width(heading) <= room else re.split(r" (?=\(|vs )", heading)
    return [line for phrase in phrases for line in _fitted(phrase, room)]


def _widths(rows: Sequence[Sequence[Sequence[str]]]) -> list[float]:
    """Return each column's width in characters, with the gap beside it. A cell is its lines."""
    return [
        max(_width(line) for cell in column for line in cell) + 2
        for column in zip(*rows, strict=True)
    ]


def _bands(widths: Sequence[float], room: float) -> list[list[int]]:
    """Deal the columns, in order, into the fewest bands of about equal length that fit the room."""
    for n_bands in range(1, len(widths)):
        length = math.ceil(len(widths) / n_bands)
        bands = [list(range(len(widths)))[x : x + length] for x in range(0, len(widths), length)]
        if all(sum(widths[column] for column in band) <= room for band in bands):
            return bands
    return [[column] for column in range(len(widths))]


def _tabulars(table: Table) -> list[str]:
    """Return the pieces of a table, each of which fits on a page.

    It takes the largest type that fits. If none does, the cells and the names wrap. If that is not
    enough either, the columns are dealt into bands, each of which repeats the rows' names.
    """
    header = [_heading_lines(cell, HEADING_WIDTH + 1) for cell in table.header]
    name_width = _widths([[[row[0]]] for row in [table.header, *table.rows]])[0]
    cells = [[[cell] for cell in row[1:]] for row in table.rows]
    widths = _widths([header[1:], *cells])
    fitting = (size for size, room in SIZES.items() if name_width + sum(widths) <= room)
    size = next(fitting, r"\scriptsize")
    room = SIZES[size] - min(name_width, MIN_NAME_WIDTH + 2)
    gap = 4
    if name_width + sum(widths) > SIZES[size]:
        gap = 2  # which saves a character in each column
        narrowest = [_heading_lines(cell, 0) for cell in table.header[1:]]
        # Whole cells are tried first, then broken ones, and then tightly broken ones.
        for is_tight in None, False, True:
            if is_tight is not None:
                cells = [[_cell_lines(x, is_tight=is_tight) for x in row[1:]] for row in table.rows]
            widths = [width - 1 for width in _widths([narrowest, *cells])]
            if sum(widths) <= room:
                break
        header[1:] = map(_heading_lines, table.header[1:], widths)

    pieces = []
    for band in _bands(widths, room):
        left = SIZES[size] - sum(widths[column] for column in band)
        name_room = max(left - 2, MIN_NAME_WIDTH)
        columns = [0, *(column + 1 for column in band)]
        # The rows of each piece, by its number. A row counts for all of its lines.
        bodies: dict[int, list[str]] = {}
        n_lines = len(table.note) // NOTE_WIDTH
        for place, (row, own_cells) in enumerate(zip(table.rows, cells, strict=True)):
            lines = [_fitted(row[0], name_room), *own_cells]
            texts = {x: _stacked(lines[x], side="r" if x else "l", level_with="t") for x in columns}
            bodies.setdefault(n_lines // LINES_PER_FLOAT, []).append(
                _line(
                    rf"\textbf{{{text}}}" if (place, column) in table.bold else text
                    for column, text in texts.items()
                )
            )
            n_lines += max(len(lines[column]) for column in columns)
        # Room that is left over goes to the gaps. A digit is about as wide as 2pt on each side.
        spare = int(2 * max(left - name_width, 0) / len(columns))
        start = [
            rf"\smallskip\centering{size}\setlength{{\tabcolsep}}{{{min(gap + spare, MAX_GAP)}pt}}",
            rf"\begin{{tabular}}{{l{'r' * len(band)}}}",
            r"\toprule",
            _line(_stacked(header[x], side="r" if x else "l", level_with="b") for x in columns),
            r"\midrule",
        ]
        end = [r"\bottomrule", r"\end{tabular}"]
        pieces += ["\n".join([*start, *body, *end]) for body in bodies.values()]
    return pieces


def _table(table: Table, label: str | None, caption: str | None) -> str:
    """Return a table as one float or, if it is long or wide, as several that share its number."""
    first, note = f"{table.title}.", table.note
    if caption is not None:
        first, note = printable(caption, MAX_CAPTION), f"{first} {note}".strip()
    lines = []
    for place, tabular in enumerate(_tabulars(table)):
        lines.append(r"\begin{table}[htbp]\sloppy")
        if place:
            # It takes the first one's number again, and [] keeps it out of the list of tables.
            continued = _prose(f"{first.removesuffix('.')}, continued.")
            lines += [rf"\addtocounter{{table}}{{-1}}\caption[]{{{continued}}}", tabular]
        else:
            key = rf"\label{{{label}}}" if label else ""
            lines += [rf"\caption{{{_prose(first)}}}{key}", tabular]
            lines += [rf"\par\smallskip\raggedright\footnotesize {_prose(note)}"] if note else []
        lines.append(r"\end{table}")
        if (place + 1) % MAX_WAITING_FLOATS == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines)
