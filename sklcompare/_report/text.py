"""Blocks as plain text, for a terminal.

This is what ``print(result)`` shows. Pictures and whatever is folded are left out.
"""

from collections.abc import Iterable

from .._text import display_width, wrap
from .blocks import Block, Headline, Paragraph, Remarks, Table

MAX_CAPTION = 64  # characters in the name of a table's row; a longer one gets a line of its own


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_render, blocks)))


def _render(block: Block) -> str:
    match block:
        case Headline(text, detail):
            return f"{text}\n{wrap(detail)}".rstrip()
        case Paragraph(text):
            return wrap(text)
        case Remarks(label, texts):
            return "\n".join(wrap(f"{label}: {text}", rest="  ") for text in texts)
        case Table(is_folded=False):
            return _table(block)
    return ""


def _table(table: Table) -> str:
    """Align a table with spaces: the rows' names to the left, and the other cells to the right."""
    table = table.abridged()
    lines = [
        [_plain_cell(cell, bold=(row, column) in table.bold) for column, cell in enumerate(cells)]
        for row, cells in enumerate([table.header, *table.rows], start=-1)
    ]
    captions, *columns = zip(*lines, strict=True)
    # The width of the rows' names, which the overlong ones do not set.
    room = max((n for n in map(display_width, captions) if n <= MAX_CAPTION), default=0)
    widths = [max(map(display_width, column)) for column in columns]
    body = []
    for caption, *cells in lines:
        if display_width(caption) > room:
            body.append(f"  {caption}")
            caption = ""
        padded = (_padding(x, width) + x for x, width in zip(cells, widths, strict=True))
        body.append("  ".join(["", caption + _padding(caption, room), *padded]))
    title = _plain_cell(table.title, bold=False)
    return "\n".join([title, *body, wrap(table.note, "  ", "  ")]).rstrip()


def _plain_cell(text: str, *, bold: bool) -> str:
    """Return a cell for a terminal, with "+/-" for the plus-minus sign and a star for bold."""
    text = text.replace(" ± ", " +/- ")
    return f"*{text}" if bold else text


def _padding(text: str, width: int) -> str:
    return " " * (width - display_width(text))
