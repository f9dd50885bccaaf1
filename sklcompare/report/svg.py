"""A picture as inline SVG that takes the page's text colour and shares nothing with it."""

import io
import warnings
from xml.etree import ElementTree

from .._optional import require
from .blocks import Picture

INK = "#010203"  # stands for the page's text colour until the SVG is written
STYLE = {
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], INK),
    "svg.fonttype": "none",
}
LINK = "{http://www.w3.org/1999/xlink}href"


def render(picture: Picture) -> str:
    buffer = io.StringIO()
    with require("matplotlib.style").context(["default", STYLE]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = require("matplotlib.figure").Figure(picture.size, layout="constrained")
        picture.draw(figure.add_subplot())
        figure.savefig(buffer, format="svg", transparent=True)
    root = ElementTree.fromstring(buffer.getvalue())
    _make_self_contained(root)
    root.attrib = {
        "viewBox": root.attrib["viewBox"],
        "role": "img",
        "aria-label": picture.description,
    }
    return ElementTree.tostring(root, "unicode")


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
        if node.tag != "text":
            node.text = None
        node.tail = None
