"""Blocks as self-contained HTML, with no script and no request."""

import re
from collections.abc import Sequence
from contextlib import suppress
from html import escape
from importlib.resources import files

from .._text import Table
from . import svg
from .blocks import Block, Folded, Headline, Paragraph, Picture, Remarks


def render(blocks: Sequence[Block]) -> str:
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    body = "\n".join(map(_render, blocks))
    # The other two classes keep a notebook from reading a name's dollar signs as maths.
    return (
        f'<div class="sklcompare tex2jax_ignore mathjax_ignore">\n'
        f"<style>\n{style}</style>\n{body}\n</div>"
    )


def render_page(blocks: Sequence[Block]) -> str:
    title = next(block.text for block in blocks if isinstance(block, Headline))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n'
        f"<title>{escape(title)}</title>\n</head>\n"
        f'<body style="margin: 1em">\n{render(blocks)}\n</body>\n</html>\n'
    )


def _paragraph(text: str, kind: str = "") -> str:
    attribute = f' class="skc-{kind}"' if kind else ""
    return f"<p{attribute}>{escape(text)}</p>" if text else ""


def _render(block: Block) -> str:
    match block:
        case Headline(text, detail):
            return _paragraph(text, "headline") + _paragraph(detail)
        case Paragraph(text):
            return _paragraph(text)
        case Remarks(label, texts):
            start = f'<p class="skc-{label.lower()}"><b>{label}:</b> '
            return "\n".join(f"{start}{escape(text)}</p>" for text in texts)
        case Picture():
            with suppress(ImportError):
                return svg.render(block)
            return ""
        case Table():
            return _table(block)
        case Folded(title, text):
            return f"<details><summary>{title}</summary>{_paragraph(text)}</details>"


def _heading(text: str, scope: str) -> str:
    # Long names may wrap between their words, which keeps a table within a narrow page.
    words = re.split(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=_)", text) if len(text) > 14 else [text]
    return f'<th scope="{scope}">{"<wbr>".join(map(escape, words))}</th>'


def _table(table: Table) -> str:
    header = "".join(_heading(cell, "col") for cell in table.header)
    rows = "\n".join(
        f"<tr>{_heading(first, 'row')}{''.join(f'<td>{escape(cell)}</td>' for cell in rest)}</tr>"
        for first, *rest in table.rows
    )
    return (
        f'{_paragraph(table.title, "title")}\n<div class="skc-scroll"><table>\n'
        f"<thead><tr>{header}</tr></thead>\n<tbody>\n{rows}\n</tbody></table></div>\n"
        f"{_paragraph(table.note, 'small')}"
    )
