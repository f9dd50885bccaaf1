"""Blocks as LaTeX, with booktabs tables."""

import re
from collections.abc import Iterable, Sequence

from .._utils.text import Table
from .blocks import Block, Folded, Headline, Paragraph, Remarks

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
UNICODE_TEXT = (
    "% Text that pdfLaTeX cannot set appears as code points; other engines print it as it is.\n"
    r"\providecommand{\unicodetext}[2]{\ifdefined\Umathcode#1\else#2\fi}"
)
# Long headings break between their words, those of a class name too.
HEADING_LINE = re.compile(r".{1,12}(?:$|(?<=[ _])|(?<=[a-z])(?=[A-Z])|(?=\())|.{12}")
# The characters that fit across a page at each size.
SIZES = {r"\small": 66, r"\footnotesize": 74, r"\scriptsize": 86}
ROWS_PER_FLOAT = 40


def render(blocks: Iterable[Block], *, label: str | None = None) -> str:
    """`label` goes to the first table."""
    body = "\n\n".join(filter(None, map(_render, blocks))) + "\n"
    if label is not None:
        if not re.fullmatch(r"[\w:./+-]+", label, re.ASCII):
            raise ValueError(f"label may hold letters, digits and _:./+- only; got {label!r}.")
        body = body.replace("\n\\smallskip", f"\n\\label{{{label}}}\n\\smallskip", 1)
    return f"{UNICODE_TEXT}\n\n{body}" if r"\unicodetext" in body else body


def _escape(text: str) -> str:
    def with_code_points(match: re.Match[str]) -> str:
        points = " ".join(f"U+{ord(char):04X}" for char in match[0])
        return rf"\unicodetext{{{match[0]}}}{{({points})}}"

    text = re.sub(r"-(?=-)", "-{}", text.translate(SPECIALS))
    return BEYOND_PDFTEX.sub(with_code_points, text)


def _render(block: Block) -> str:
    match block:
        case Headline(text, detail):
            return f"\\noindent\\textbf{{{_escape(text)}}}\n{_escape(detail)}".rstrip()
        case Paragraph(text):
            return _escape(text)
        case Remarks(label, texts):
            return "\n\n".join(rf"\emph{{{label}:}} {_escape(text)}" for text in texts)
        case Table():
            return _table(block)
        case Folded(title, text, extras):
            return rf"\paragraph{{{title}.}} " + "\n\n".join(map(_escape, [text, *extras]))
    return ""


def _line(cells: Iterable[str]) -> str:
    # A leading hyphen before a digit is a minus sign.
    return (
        " & ".join(re.sub(r"(?:^|(?<=to )|(?<=textbf{))-(?=\d)", "$-$", cell) for cell in cells)
        + r" \\"
    )


def _stacked(lines: Sequence[str]) -> str:
    body = r"\\".join(_escape(line.strip()) for line in lines)
    return rf"\shortstack[r]{{{body}}}" if len(lines) > 1 else body


def _table(table: Table) -> str:
    header = [HEADING_LINE.findall(cell) for cell in table.header]
    first, *rest = (
        max(map(len, [*lines, *cells])) + 2
        for lines, *cells in zip(header, *table.rows, strict=True)
    )
    size = next((size for size, room in SIZES.items() if first + sum(rest) <= room), r"\scriptsize")
    spare = max(SIZES[size] - sum(rest), 20) / SIZES[size]
    names = "l" if first <= spare * SIZES[size] else rf"p{{{spare:.2f}\linewidth}}"
    rows = [
        _line(
            rf"\textbf{{{_escape(cell)}}}" if (row, column) in table.bold else _escape(cell)
            for column, cell in enumerate(cells)
        )
        for row, cells in enumerate(table.rows)
    ]
    gap = 4 if first + sum(rest) <= SIZES[size] else 2
    lines = []
    for start in range(0, len(rows), ROWS_PER_FLOAT):
        caption = f"{table.title}, continued." if start else f"{table.title}. {table.note}"
        lines += [
            r"\begin{table}[htbp]",
            rf"\caption{{{_escape(caption.strip())}}}",
            rf"\smallskip\centering{size}\setlength{{\tabcolsep}}{{{gap}pt}}",
            rf"\begin{{tabular}}{{{names}{'r' * len(rest)}}}",
            *(r"\toprule", _line(map(_stacked, header)), r"\midrule"),
            *rows[start : start + ROWS_PER_FLOAT],
            *(r"\bottomrule", r"\end{tabular}", r"\end{table}"),
        ]
    return "\n".join(lines)
