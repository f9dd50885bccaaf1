"""Blocks as LaTeX, with booktabs tables.

This serves ``to_latex``. The output is a fragment that needs no package but booktabs. Since LaTeX
measures nothing for us, the widths of tables are estimated by counting characters.
"""

import re
from collections.abc import Iterable, Sequence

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
# The characters that fit across a page at each size.
SIZES = {r"\small": 66, r"\footnotesize": 74, r"\scriptsize": 86}
HEADING_WIDTH, MIN_NAME_WIDTH = 12, 20  # in characters; longer ones wrap
LETTER_WIDTH = 1.2  # in digits, for names with many capitals
LINES_PER_FLOAT = 44  # a float cannot break across pages, so a longer table takes several
MAX_WAITING_FLOATS = 10  # LaTeX fails when too many wait for a page


def render(blocks: Iterable[Block], *, label: str | None = None) -> str:
    """Return the blocks as LaTeX, without pictures. `label` goes to the first table."""
    if label is not None and not (isinstance(label, str) and re.fullmatch(r"[\w:./+ -]+", label)):
        raise ValueError(f"label must be a key for \\ref, such as 'tab:scores'; got {label!r}.")
    parts = []
    for block in blocks:
        if isinstance(block, Table):
            parts.append(_table(block, label))
            label = None
        else:
            parts.append(_render(block))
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


def _render(block: Block) -> str:
    """Return any block but a table. A title or a picture gives nothing."""
    match block:
        case Headline(text, detail):
            return f"\\noindent\\textbf{{{_escape(text)}}}\n{_escape(detail)}".rstrip()
        case Paragraph(text):
            return _escape(text)
        case Remarks(label, texts):
            return "\n\n".join(rf"\emph{{{label}:}} {_escape(text)}" for text in texts)
        case Folded(title, text, extras):
            return rf"\paragraph{{{title}.}} " + "\n\n".join(map(_escape, [text, *extras]))
    return ""


def _line(cells: Iterable[str]) -> str:
    """Join escaped cells into a row of a table."""
    # A leading hyphen before a digit is a minus sign.
    return (
        " & ".join(re.sub(r"(?:^|(?<=to )|(?<=textbf{))-(?=\d)", "$-$", cell) for cell in cells)
        + r" \\"
    )


def _wrapped(text: str, width: int) -> list[str]:
    """Break a text between its words, those of a class name too, or else anywhere."""
    ends = r"$|(?<= )", r"(?<=[_,/-])|(?<=[a-z])(?=[A-Z])|(?=\()", ""  # the best first
    return re.findall("|".join(rf".{{1,{width}}}(?:{end})" for end in ends), text) or [""]


def _stacked(lines: Sequence[str], *, side: str, level_with: str) -> str:
    """Set lines in one cell. Unlike a paragraph column, this can never run over its neighbour.

    `side` aligns them, as "l" or "r". `level_with` is the line that is level with the rest of the
    row: "t" for the top one, or "b" for the bottom one.
    """
    if len(lines) == 1:
        return _escape(lines[0])
    body = r"\\".join(_escape(line.strip()) for line in lines)
    return rf"\begin{{tabular}}[{level_with}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _table(table: Table, label: str | None) -> str:
    """Return a table as one float or, if it is long, as several that share its number."""
    header = [_wrapped(cell, HEADING_WIDTH) for cell in table.header]
    # Each column's width in characters, with two more for the gap beside it.
    name_width, *widths = (
        max(map(len, [*lines, *cells])) + 2
        for lines, *cells in zip(header, *table.rows, strict=True)
    )
    # Take the largest type that fits. If none does, narrow the gaps and wrap the names.
    full_width = LETTER_WIDTH * name_width + sum(widths)
    size = next((size for size, room in SIZES.items() if full_width <= room), r"\scriptsize")
    gap = 4 if full_width <= SIZES[size] else 2
    name_room = max(int((SIZES[size] - sum(widths)) / LETTER_WIDTH), MIN_NAME_WIDTH)

    # The rows of each float, by its number. A wrapped name counts for all of its lines.
    floats: dict[int, list[str]] = {}
    n_lines = 0
    for row, (name, *cells) in enumerate(table.rows):
        name_lines = _wrapped(name, name_room)
        texts = [_stacked(name_lines, side="l", level_with="t"), *map(_escape, cells)]
        floats.setdefault(n_lines // LINES_PER_FLOAT, []).append(
            _line(
                rf"\textbf{{{text}}}" if (row, column) in table.bold else text
                for column, text in enumerate(texts)
            )
        )
        n_lines += len(name_lines)

    caption = rf"\caption{{{_escape(f'{table.title}. {table.note}'.strip())}}}"
    caption += rf"\label{{{label}}}" if label else ""
    # A later float takes the first one's number again, and the empty [] keeps it out of the list of
    # tables.
    continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{_escape(table.title)}, continued.}}"
    lines = []
    for place, rows in floats.items():
        lines += [
            r"\begin{table}[htbp]",
            continued if place else caption,
            rf"\smallskip\centering{size}\setlength{{\tabcolsep}}{{{gap}pt}}",
            rf"\begin{{tabular}}{{l{'r' * len(widths)}}}",
            r"\toprule",
            _line(_stacked(cell, side="r", level_with="b") for cell in header),
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        if (place + 1) % MAX_WAITING_FLOATS == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines)
