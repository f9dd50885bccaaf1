"""A picture as SVG that shares nothing with the page around it."""

import base64
import io
import threading
from html import escape
from xml.etree import ElementTree

from .._optional import require
from .._warnings import collected_warnings
from .blocks import Picture

INK = "#010203"  # stands for the page's text colour until the SVG is written
STYLE = {
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], INK),
    "svg.fonttype": "none",
}
LINK = "{http://www.w3.org/1999/xlink}href"
PLACING = "display:block;width:100%;max-width:40em;height:auto;margin:.8em 0"
GREY = "#787878"  # legible on white and on black
_DRAWING = threading.Lock()  # matplotlib's style is global


def inline(picture: Picture) -> str:
    """Return an element whose text takes the page's colour."""
    root = _draw(picture)
    style = f"{PLACING};stroke-linejoin:round"
    root.attrib |= {"role": "img", "aria-label": picture.description, "style": style}
    return ElementTree.tostring(root, "unicode")


def as_image(picture: Picture) -> str:
    """Return an image, whose labels a notebook's sanitiser cannot spill into the report."""
    root = _draw(picture)
    style = f"color:{GREY};stroke-linejoin:round"
    root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "style": style}
    source = f"data:image/svg+xml;base64,{base64.b64encode(ElementTree.tostring(root)).decode()}"
    return f'<img src="{source}" alt="{escape(picture.description)}" style="{PLACING}">'


def _draw(picture: Picture) -> ElementTree.Element:
    buffer, style = io.StringIO(), require("matplotlib.style")
    # The browser draws the text with its own fonts, so warnings of missing glyphs are moot.
    with _DRAWING, style.context(["default", STYLE]), collected_warnings(filters=[]):
        figure = require("matplotlib.figure").Figure(picture.size, layout="constrained")
        picture.draw(figure.add_subplot())
        figure.savefig(buffer, format="svg", transparent=True)
    root = ElementTree.fromstring(buffer.getvalue())
    _make_self_contained(root)
    root.attrib = {"viewBox": root.attrib["viewBox"]}
    return root


def _make_self_contained(root: ElementTree.Element) -> None:
    """Remove the ids and the global style sheet, which two reports on a page would share."""
    shapes = {f"#{node.attrib.pop('id')}": node for node in root.iter() if "id" in node.attrib}
    for node in root.iter():
        node.tag = node.tag.rpartition("}")[2]
        node[:] = [child for child in node if not child.tag.endswith(("}defs", "}metadata"))]
        node.attrib.pop("clip-path", None)
        if node.tag == "use":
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
