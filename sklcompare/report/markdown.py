"""Blocks as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Sequence

from .._text import Table
from .blocks import Block, Folded, Headline, Paragraph, Remarks

# Underscores are markup except inside a word, and list markers only at the start.
MARKUP = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= )")
NUMBERED = re.compile(r"^(\d+)([.)] )")
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_render, blocks))) + "\n"


def _escape(text: str) -> str:
    escaped = MARKUP.sub(r"\\\g<0>", text.strip())
    return NUMBERED.sub(r"\1\\\2", escaped).translate(ENTITIES)


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_escape, cells))} |"


def _render(block: Block) -> str:
    match block:
        case Headline(text, detail):
            return f"**{_escape(text)}**\n\n{_escape(detail)}".rstrip()
        case Paragraph(text):
            return _escape(text)
        case Remarks(label, texts):
            return "\n>\n".join(f"> **{label}:** {_escape(text)}" for text in texts)
        case Table(title, header, rows, note):
            lines = [_line(header), "|:--|" + "--:|" * len(header[1:]), *map(_line, rows)]
            return "\n\n".join([f"**{_escape(title)}**", "\n".join(lines), _escape(note)]).rstrip()
        case Folded(title, text):
            return f"<details><summary>{title}</summary>\n\n{_escape(text)}\n\n</details>"
    return ""
