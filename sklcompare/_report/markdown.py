"""Blocks as GitHub-flavoured Markdown.

This serves ``to_markdown``. Most of it keeps users' names from being read as markup, or as links
and mentions once the report is posted. Pictures are left out.
"""

import re
from collections.abc import Iterable, Sequence

from .blocks import Block, Folded, Headline, Paragraph, Remarks, Table, Title

# Underscores are markup except inside a word, and list markers only at the start.
MARKUP = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= )")
# A text that starts with "1. " or "1) " would become a numbered list.
NUMBERED = re.compile(r"^(\d+)([.)] )")
# The last three are the reports' own, which stay ASCII for any terminal or pipe.
ENTITIES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "±": "&plusmn;", "ü": "&uuml;", "š": "&scaron;"}
)
# GitHub links these even after a backslash, but not across a zero-width space.
LINKS = re.compile(r"#(?=\d)|@(?=\w)|\bGH-(?=\d)", re.IGNORECASE)
# GitHub keeps the backslashes inside what it takes for a URL, but takes no entity for these.
URL_MARKS = re.compile(r":(?=//)|(?<=www)\.", re.IGNORECASE)


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_render, blocks))) + "\n"


def _escape(text: str) -> str:
    """Return Markdown that GitHub shows as this very text."""
    escaped = MARKUP.sub(r"\\\g<0>", text.strip())
    escaped = NUMBERED.sub(r"\1\\\2", escaped).translate(ENTITIES)
    escaped = LINKS.sub(r"\g<0>&#8203;", escaped)
    return URL_MARKS.sub(lambda mark: f"&#{ord(mark[0])};", escaped)


def _table(table: Table) -> str:
    def line(row: int, cells: Sequence[str]) -> str:
        texts = (
            f"**{_escape(cell)}**" if (row, column) in table.bold else _escape(cell)
            for column, cell in enumerate(cells)
        )
        return f"| {' | '.join(texts)} |"

    # The header is row -1, so that the others have the numbers that `table.bold` uses.
    header, *rows = (line(*item) for item in enumerate([table.header, *table.rows], start=-1))
    lines = [header, "|:--|" + "--:|" * len(table.header[1:]), *rows]
    body = "\n\n".join(["\n".join(lines), _escape(table.note)]).rstrip()
    if table.is_folded:
        return _folded(table.title, body)
    return f"**{_escape(table.title)}**\n\n{body}"


def _folded(title: str, body: str) -> str:
    """Return a section that opens on a click. `body` is already Markdown."""
    return f"<details><summary>{title.translate(ENTITIES)}</summary>\n\n{body}\n\n</details>"


def _render(block: Block) -> str:
    match block:
        case Title(text):
            return f"## {_escape(text)}"
        case Headline(text, detail):
            return f"**{_escape(text)}**\n\n{_escape(detail)}".rstrip()
        case Paragraph(text):
            return _escape(text)
        case Remarks(label, texts):
            return "\n>\n".join(f"> **{label}:** {_escape(text)}" for text in texts)
        case Table():
            return _table(block.abridged())
        case Folded(title, text, extras):
            recipes = [_folded("Models", "\n\n".join(map(_escape, extras)))] if extras else []
            return "\n\n".join([_folded(title, _escape(text)), *recipes])
    return ""
