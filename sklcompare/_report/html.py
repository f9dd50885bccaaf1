"""Blocks as self-contained HTML, with no script and no request.

`render` gives the fragment that a notebook shows, and `render_page` the page of ``to_html``.

Styles are inline, since a notebook's sanitiser drops a style sheet's tags but shows its text.
Colours are inherited or translucent, so that any light or dark theme shows through.
"""

import base64
import io
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from html import escape
from xml.etree import ElementTree

from .._warnings import collected_warnings
from .blocks import Block, Folded, Gallery, Headline, Paragraph, Picture, Remarks, Table, Title
from .extras import require

INK = "#010203"  # stands for the page's text colour until the SVG is written
# matplotlib's settings for a report's plots. Their text stays text, and is not drawn as outlines.
STYLE = {
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], INK),
    "svg.fonttype": "none",
}
LINK = "{http://www.w3.org/1999/xlink}href"  # how ElementTree spells xlink:href
PLACING = "display:block;width:100%;max-width:40em;height:auto;margin:.8em 0"
GREY = "#787878"  # legible on white and on black
_DRAWING = threading.Lock()  # matplotlib's style is global

# The rest is CSS.
REPORT = "font:14px/1.5 system-ui,sans-serif;overflow-wrap:anywhere;text-align:left"
PROSE = "max-width:784px;box-sizing:border-box"  # only tables may be wider
REMARK = "margin:.6em 0;padding:.45em .8em;border-left:4px solid"
PARAGRAPHS = {
    "plain": "margin:.6em 0",
    "headline": "margin:.2em 0 .6em;font-size:1.3em;font-weight:600;line-height:1.3",
    "title": "margin:1.3em 0 .2em;font-weight:600",
    "small": "margin:.35em 0 .6em;font-size:.9em;opacity:.8",
    "Warning": f"{REMARK} #d9822b;background:#d9822b26",
    "Accepted": f"{REMARK} #d9822b;background:#8882",
    "Note": f"{REMARK} #8889;background:#8882",
}
TABLE = (
    "margin:0;border:0;border-collapse:collapse;table-layout:auto;color:inherit;font:inherit;"
    "font-size:clamp(11px,2.8vw,14px);font-variant-numeric:tabular-nums;overflow-wrap:normal"
)
CELL = "padding:.22em min(.6em,.8vw);border-bottom:1px solid"  # a colour follows

# The lengths of a cell's text, in characters, that decide how it wraps.
MAX_UNBROKEN_NAME = 14  # a longer name may break inside, between the words of a class name
MAX_SHORT_NAME = 60  # a longer one does not, and gets a wide column instead
MAX_ONE_LINE = 20  # a value up to this long, such as an interval, never wraps


def inline_svg(picture: Picture) -> str:
    """Return a picture as an SVG element, whose text takes the page's colour."""
    root = _as_svg(picture)
    style = f"{PLACING};stroke-linejoin:round"
    root.attrib |= {"role": "img", "aria-label": picture.description, "style": style}
    return ElementTree.tostring(root, "unicode")


def as_image(picture: Picture) -> str:
    """Return an image, whose labels a notebook's sanitiser cannot spill into the report."""
    root = _as_svg(picture)
    style = f"color:{GREY};stroke-linejoin:round"
    root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "style": style}
    source = f"data:image/svg+xml;base64,{base64.b64encode(ElementTree.tostring(root)).decode()}"
    return f'<img src="{source}" alt="{escape(picture.description)}" style="{PLACING}">'


def _as_svg(picture: Picture) -> ElementTree.Element:
    """Draw a picture in matplotlib's default style, and return it as an SVG that scales freely."""
    buffer, style = io.StringIO(), require("matplotlib.style")
    # The browser draws the text with its own fonts, so warnings of missing glyphs are moot.
    with _DRAWING, style.context(["default", STYLE]), collected_warnings(filters=[]):
        figure = require("matplotlib.figure").Figure(picture.size, layout="constrained")
        picture.draw(figure.add_subplot())
        figure.savefig(buffer, format="svg", transparent=True)
    root = ElementTree.fromstring(buffer.getvalue())
    _make_self_contained(root)
    # Without its width and height, the picture takes its size from the page.
    root.attrib = {"viewBox": root.attrib["viewBox"]}
    return root


def _make_self_contained(root: ElementTree.Element) -> None:
    """Remove the ids and the global style sheet, which two reports on a page would share."""
    shapes = {f"#{node.attrib.pop('id')}": node for node in root.iter() if "id" in node.attrib}
    for node in root.iter():
        # ElementTree would write the namespace as a prefix, which HTML does not read as SVG.
        node.tag = node.tag.rpartition("}")[2]
        node[:] = [child for child in node if not child.tag.endswith(("}defs", "}metadata"))]
        node.attrib.pop("clip-path", None)
        if node.tag == "use":
            # A reference to a shared shape, such as a marker, becomes a copy of that shape.
            shape = shapes[node.attrib.pop(LINK)].attrib
            move = f"translate({node.attrib.pop('x')} {node.attrib.pop('y')})"
            node.tag, node.attrib = "path", {**shape, **node.attrib, "transform": move}
        if "style" in node.attrib:
            node.attrib["style"] = node.attrib["style"].replace(INK, "currentColor")
        if node.tag == "text":
            node.attrib["style"] += "; font-family: system-ui, sans-serif"
        else:
            node.text = None
        node.tail = None


def render(blocks: Sequence[Block], draw: Callable[[Picture], str] = as_image) -> str:
    """Return the blocks as one ``div``. `draw` turns a picture into an element."""
    body = "\n".join(filter(None, (_render(block, draw) for block in blocks)))
    # The other two classes keep a notebook from reading a name's dollar signs as maths.
    return (
        f'<div class="sklcompare tex2jax_ignore mathjax_ignore" style="{REPORT}">\n{body}\n</div>'
    )


def render_page(blocks: Sequence[Block]) -> str:
    """Return a whole page, whose title is the report's own or else its headline."""
    title = next(block.text for block in blocks if isinstance(block, Title | Headline))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n'
        f"<title>{escape(title)}</title>\n</head>\n"
        f'<body style="margin:1em">\n{render(blocks, inline_svg)}\n</body>\n</html>\n'
    )


def _paragraph(text: str, kind: str = "plain") -> str:
    """Return an escaped paragraph in one of the styles of `PARAGRAPHS`, or nothing if empty."""
    return f'<p style="{PROSE};{PARAGRAPHS[kind]}">{escape(text)}</p>' if text else ""


def _render(block: Block, draw: Callable[[Picture], str]) -> str:
    match block:
        case Title(text):
            return f'<h1 style="{PROSE};margin:0 0 .5em;font-size:1.6em">{escape(text)}</h1>'
        case Headline(text, detail):
            return _paragraph(text, "headline") + _paragraph(detail)
        case Paragraph(text):
            return _paragraph(text)
        case Remarks(label, texts):
            start = f'<p style="{PROSE};{PARAGRAPHS[label]}"><b>{label}:</b> '
            return "\n".join(f"{start}{escape(text)}</p>" for text in texts)
        case Picture():
            # Without matplotlib, the report goes without its figures.
            with suppress(ImportError):
                return draw(block)
            return ""
        case Gallery(title, pictures):
            body = "".join(_render(picture, draw) for picture in pictures())
            return body and _folded(title, body)
        case Table(is_folded=True):
            return _folded(block.title, _table(block.abridged()))
        case Table():
            return f"{_paragraph(block.title, 'title')}\n{_table(block.abridged())}"
        case Folded(title, text, extras):
            return _folded(
                title, _paragraph(text) + "".join(_paragraph(x, "small") for x in extras)
            )


def _folded(title: str, body: str) -> str:
    """Return a section that opens on a click. `body` is already HTML."""
    style = "display:list-item;margin-top:.8em;cursor:pointer;font-weight:600"
    return f'<details><summary style="{style}">{escape(title)}</summary>{body}</details>'


def _wrappable(text: str) -> str:
    """Escape a name, and let it wrap between its words, to keep a table within a narrow page."""
    may_break = MAX_UNBROKEN_NAME < len(text) <= MAX_SHORT_NAME
    words = re.split(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=_)", text) if may_break else [text]
    return "<wbr>".join(map(escape, words))


def _heading(column: int, text: str) -> str:
    style = f"{CELL} #888;vertical-align:bottom;text-align:{'right' if column else 'left'}"
    return f'<th scope="col" style="{style}">{_wrappable(text)}</th>'


def _cell(column: int, text: str, *, bold: bool) -> str:
    """Return one cell of a table's body. That of the first column is the heading of its row."""
    content = f"<b>{_wrappable(text)}</b>" if bold else _wrappable(text)
    if column == 0:
        style = f"{CELL} #8884;text-align:left;font-weight:400"
        if len(text) > MAX_SHORT_NAME:
            style += ";min-width:min(23em,45vw);max-width:34em"
        return f'<th scope="row" style="{style}">{content}</th>'
    whole = ";white-space:nowrap" if len(text) <= MAX_ONE_LINE else ""
    return f'<td style="{CELL} #8884;text-align:right{whole}">{content}</td>'


def _table(table: Table) -> str:
    """Return a table and its note, without the title. A table that is too wide scrolls."""
    header = "".join(_heading(column, text) for column, text in enumerate(table.header))
    rows = (
        "".join(
            _cell(column, text, bold=(row, column) in table.bold)
            for column, text in enumerate(cells)
        )
        for row, cells in enumerate(table.rows)
    )
    body = "\n".join(f"<tr>{cells}</tr>" for cells in rows)
    return (
        f'<div style="overflow-x:auto"><table style="{TABLE}">\n'
        f"<thead><tr>{header}</tr></thead>\n<tbody>\n{body}\n</tbody></table></div>\n"
        f"{_paragraph(table.note, 'small')}"
    )
