"""Blocks as LaTeX, with booktabs tables."""

import re
from collections.abc import Iterable, Sequence

from .._text import Table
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
    }
)
# Whatever is not ASCII or an accented Latin letter that the default fonts hold.
BEYOND_PDFTEX = re.compile(r"[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]+")
UNICODE_TEXT = (
    "% Text that pdfLaTeX cannot set appears as code points; other engines print it as it is.\n"
    r"\providecommand{\unicodetext}[2]{\ifdefined\Umathcode#1\else#2\fi}"
)
# The characters that fit across a page at each size.
SIZES = {r"\small": 66, r"\footnotesize": 74, r"\scriptsize": 86}


def render(blocks: Iterable[Block]) -> str:
    body = "\n\n".join(filter(None, map(_render, blocks))) + "\n"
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
        case Folded(title, text):
            return rf"\paragraph{{{title}.}} {_escape(text)}"
    return ""


def _line(cells: Sequence[str]) -> str:
    # A leading hyphen before a digit is a minus sign.
    escaped = (re.sub(r"(?:^|(?<=to ))-(?=\d)", "$-$", _escape(cell)) for cell in cells)
    return " & ".join(escaped) + r" \\"


def _table(table: Table) -> str:
    first, *rest = (
        max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True)
    )
    size = next((size for size, room in SIZES.items() if first + sum(rest) <= room), r"\scriptsize")
    spare = max(SIZES[size] - sum(rest), 20) / SIZES[size]
    names = "l" if first <= spare * SIZES[size] else rf"p{{{spare:.2f}\linewidth}}"
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            rf"\caption{{{_escape(f'{table.title}. {table.note}'.strip())}}}",
            rf"\centering{size}\setlength{{\tabcolsep}}{{4pt}}",
            rf"\begin{{tabular}}{{{names}{'r' * len(rest)}}}",
            *(r"\toprule", _line(table.header), r"\midrule", *map(_line, table.rows)),
            *(r"\bottomrule", r"\end{tabular}", r"\end{table}"),
        ]
    )
