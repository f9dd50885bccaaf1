"""Blocks as plain text, for a terminal."""

from collections.abc import Iterable

from .._text import display_width, wrap
from .blocks import Block, Headline, Paragraph, Remarks, Table

MAX_CAPTION = 64  # a longer one gets a line of its own in a table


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
    table = table.abridged()
    lines = [
        [_plain_cell(cell, bold=(row, column) in table.bold) for column, cell in enumerate(cells)]
        for row, cells in enumerate([table.header, *table.rows], start=-1)
    ]
    captions, *columns = zip(*lines, strict=True)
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
    text = text.replace(" ± ", " +/- ")
    return f"*{text}" if bold else text


def _padding(text: str, width: int) -> str:
    return " " * (width - display_width(text))
