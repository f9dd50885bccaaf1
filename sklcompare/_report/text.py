"""Blocks as plain text, for a terminal."""

from collections.abc import Iterable

from .._utils.text import Table, wrap
from .blocks import Block, Headline, Paragraph, Remarks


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
            return str(block)
    return ""
