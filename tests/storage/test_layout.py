"""The layout follows from annotations, so a snapshot keeps it from changing unnoticed."""

import inspect
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pytest

from sklcompare._decision.catalogue import CATALOGUE
from sklcompare._load import KINDS
from sklcompare._storage import codecs
from sklcompare._storage.archive import VERSION, LayoutError, Reader, Writer
from sklcompare._storage.codecs import Numbers
from sklcompare._storage.layout import Fields, Length, Level, codec_for
from sklcompare._typing import Array

SNAPSHOT = Path(__file__).parent / "layout.json"


def describe(codec, objects):
    """Return a codec in a word or two, and add the objects that it holds to `objects`."""

    def inner(*parts):
        return ", ".join(describe(part, objects) for part in parts)

    if isinstance(codec, Fields):
        objects[codec.kind.__name__] = {
            name if name in codec.required else f"{name}?": inner(part)
            for name, part in codec.codecs.items()
        }
        return codec.kind.__name__
    return {
        codecs.Plain: lambda: " | ".join(kind.__name__ for kind in codec.types),
        codecs.Choice: lambda: " | ".join(map(repr, codec.choices)),
        codecs.Size: lambda: f"int ({codec.name})",
        codecs.Numbers: lambda: f"array {codec.kinds} {codec.axes}".replace("Ellipsis", "..."),
        codecs.Checked: lambda: inner(codec.content),
        codecs.Maybe: lambda: f"{inner(codec.content)} | null",
        codecs.Either: lambda: f"{inner(codec.first)} | {inner(codec.second)}",
        codecs.Items: lambda: f"[{inner(codec.item)}, {codec.size or '...'}]",
        codecs.Positions: lambda: f"[{inner(*codec.items)}]",
        codecs.Entries: lambda: f"{{{inner(codec.key)}: {inner(codec.value)}}}",
        type(codecs.NUMBER): lambda: "float",
        type(codecs.USERS_VALUE): lambda: "any",
    }[type(codec)]()


def values_of(entry):
    _, *parameters = inspect.signature(entry.word).parameters.values()
    own = [x.name if x.default is x.empty else f"{x.name}?" for x in parameters]
    return " ".join([*own, *(f"{name}?" for name in entry.interim_values)])


def current_layout():
    """A question mark follows what has a default, and so may be absent from a file."""
    objects = {}
    kinds = {name: describe(codec_for(kind), objects) for name, kind in KINDS.items()}
    findings = {code: values_of(entry) for code, entry in sorted(CATALOGUE.items())}
    return {
        "version": VERSION,
        "kinds": kinds,
        "objects": dict(sorted(objects.items())),
        "findings": findings,
    }


def test_the_layout_is_that_of_the_snapshot():
    """See "A saved field" in docs/contributing.md before you change the snapshot."""
    assert current_layout() == json.loads(SNAPSHOT.read_text())


class Point(NamedTuple):
    x: float
    side: Literal["left", "right"] = "left"


@dataclass(frozen=True)
class Old:
    names: Annotated[tuple[str, ...], Length("models")]
    scores: Annotated[Array, Numbers("f", "models")]
    points: dict[int | str, tuple[Point, bool]]
    level: Level | dict[str, Level] | None
    own: Any


@dataclass(frozen=True)
class New(Old):
    unit: str = "none"
    notes: dict[str, str] = field(default_factory=dict)

    def _is_consistent(self):
        return self.unit not in self.names and not self.notes


OLD = Old(("a", "b"), np.ones(2), {1: (Point(np.inf), True)}, {"f1": 0.9}, {None: (1.5, [2])})


def round_trip(value, kind, path):
    writer = Writer()
    writer.write({"value": codec_for(type(value)).write(value, writer)}, path)
    reader = Reader(path.read_bytes())
    return codec_for(kind).read(reader.header()["value"], reader)


@pytest.mark.parametrize("level", [None, 0.5, {"f1": 0.9}])
def test_a_new_field_with_a_default_needs_no_upgrade(level, tmp_path):
    old = replace(OLD, level=level)
    new = round_trip(old, New, tmp_path / "file")
    np.testing.assert_equal(vars(new), vars(old) | {"unit": "none", "notes": {}})
    assert type(new.points[1][0]) is Point


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"names": ("a",)}, "number of models is both 1 and 2"),
        ({"scores": np.ones((2, 1))}, r"shape \(2, 1\)"),
        ({"scores": np.ones(2, int)}, "array of int"),
        ({"points": {1: (Point(0, "up"), True)}}, "Found 'up'"),
        ({"points": {1: (Point(0), 1)}}, "int where the format holds bool"),
        ({"points": {1: (Point(0),)}}, "1 items"),
        ({"level": {"f1": 95}}, "does not allow the value 95"),
        ({"names": ("a", "none")}, "do not fit together"),
    ],
)
def test_values_that_belie_their_annotations_are_refused(change, cause, tmp_path):
    with pytest.raises(LayoutError, match=cause):
        round_trip(replace(OLD, **change), New, tmp_path / "file")


def test_an_array_needs_its_annotation():
    with pytest.raises(TypeError, match="annotate it with Numbers"):
        codec_for(Array)


if __name__ == "__main__":
    SNAPSHOT.write_text(json.dumps(current_layout(), indent=1) + "\n")
