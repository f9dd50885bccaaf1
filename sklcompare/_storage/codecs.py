"""How each kind of value is written to a file. A codec checks it on its way out and back in.

`layout.py` picks a field's codec by its annotation.

A file's header is ``{"format": "sklcompare", "version": 4, "kind": ..., "result": {...}}``. In it
a tuple is a list, a dict is a list of [key, value], an array is the name of an entry of the
archive, a number that is not finite is text, and what is unknown is null.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from types import EllipsisType
from typing import Any, Protocol, TypeAlias

import numpy as np

from .._text import one_line
from .archive import LayoutError, Reader, Sizes, Writer, errors_are_damage

Json: TypeAlias = Any  # what json.loads gives


class Codec(Protocol):
    """Turns one kind of value into JSON and back. It raises `LayoutError` on another kind."""

    def write(self, value: Any, writer: Writer) -> Json: ...
    def read(self, data: Json, reader: Reader) -> Any: ...


def expect(value: Any, *types: type) -> Any:
    """Return a value of one of these types, with NumPy's scalars made plain. A bool is no int."""
    if type(value) in types:
        return value
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        expected = " or ".join(kind.__name__ for kind in types)
        raise LayoutError(f"Found {type(value).__name__} where the format holds {expected}.")
    return value


@dataclass(frozen=True)
class Plain:
    """A value that JSON holds as it is."""

    types: tuple[type, ...]

    def write(self, value: Any, _: object) -> Json:
        return expect(value, *self.types)

    def read(self, data: Json, _: object) -> Any:
        return expect(data, *self.types)


class _Number:
    """A number, or the text of one that is not finite."""

    def write(self, value: Any, _: Writer) -> Json:
        value = expect(value, int, float)
        return value if math.isfinite(value) else str(value)

    def read(self, data: Json, _: Reader) -> Any:
        return float(data) if data in ("inf", "-inf", "nan") else expect(data, int, float)


NUMBER = _Number()


@dataclass(frozen=True)
class Choice:
    """One of a few texts."""

    choices: tuple[str, ...]

    def write(self, value: Any, _: object) -> Json:
        if value not in self.choices:
            raise LayoutError(f"Found {value!r} where the format holds one of {self.choices}.")
        return value

    def read(self, data: Json, reader: object) -> Any:
        return self.write(data, reader)


@dataclass(frozen=True)
class Checked:
    """A value that is refused on its way in, unless `is_valid` passes it."""

    content: Codec
    is_valid: Callable[[Any], bool]

    def write(self, value: Any, writer: Writer) -> Json:
        return self.content.write(value, writer)

    def read(self, data: Json, reader: Reader) -> Any:
        if not self.is_valid(value := self.content.read(data, reader)):
            raise LayoutError(f"The format does not allow the value {value!r} there.")
        return value


@dataclass(frozen=True)
class Size:
    """An integer that must agree with every other mention of this size."""

    name: str

    def write(self, value: Any, place: Writer | Reader) -> Json:
        place.sizes.check(self.name, value := expect(value, int))
        return value

    def read(self, data: Json, reader: Reader) -> Any:
        return self.write(data, reader)


@dataclass(frozen=True)
class Maybe:
    """A value or None, which is saved as null."""

    content: Codec

    def write(self, value: Any, writer: Writer) -> Json:
        return None if value is None else self.content.write(value, writer)

    def read(self, data: Json, reader: Reader) -> Any:
        return None if data is None else self.content.read(data, reader)


@dataclass(frozen=True)
class Items:
    """A tuple, as a list. `size` is the name of its length, if others must share that."""

    item: Codec
    size: str | None = None

    def _sized(self, items: Any, sizes: Sizes) -> Any:
        if self.size is not None:
            sizes.check(self.size, len(items))
        return items

    def write(self, value: Any, writer: Writer) -> Json:
        items = self._sized(expect(value, tuple), writer.sizes)
        return [self.item.write(item, writer) for item in items]

    def read(self, data: Json, reader: Reader) -> Any:
        items = self._sized(expect(data, list), reader.sizes)
        return tuple(self.item.read(item, reader) for item in items)


@dataclass(frozen=True)
class Positions:
    """A tuple of a fixed length, as a list."""

    items: tuple[Codec, ...]

    def _paired(self, values: Any) -> Iterator[tuple[Codec, Any]]:
        if len(values) != len(self.items):
            raise LayoutError(f"Found {len(values)} items where the format has {len(self.items)}.")
        return zip(self.items, values, strict=True)

    def write(self, value: Any, writer: Writer) -> Json:
        return [item.write(x, writer) for item, x in self._paired(expect(value, tuple))]

    def read(self, data: Json, reader: Reader) -> Any:
        return tuple(item.read(x, reader) for item, x in self._paired(expect(data, list)))


@dataclass(frozen=True)
class Entries:
    """A dict, as a list of [key, value], so that keys keep their types."""

    key: Codec
    value: Codec

    def write(self, value: Any, writer: Writer) -> Json:
        items = expect(value, dict).items()
        pairs = [[self.key.write(key, writer), self.value.write(x, writer)] for key, x in items]
        if len({repr(key) for key, _ in pairs}) < len(pairs):
            raise LayoutError("Two different keys would be saved as the same text.")
        return pairs

    def read(self, data: Json, reader: Reader) -> Any:
        pairs = Items(Positions((self.key, self.value))).read(data, reader)
        with errors_are_damage():  # a key that cannot be hashed
            return dict(pairs)


class Numbers:
    """An array of the archive, by name.

    `kinds` are the NumPy kinds that its dtype may have. Each axis is the name of a size that all
    its mentions must share, and a last axis of ``...`` stands for any further ones.
    """

    def __init__(self, kinds: str, *axes: str | EllipsisType, writable: bool = True) -> None:
        self.kinds, self.axes, self.writable = kinds, axes, writable

    def _check(self, shape: tuple[int, ...], dtype: np.dtype[Any], sizes: Sizes) -> None:
        if dtype.kind not in self.kinds:
            raise LayoutError(f"Found an array of {dtype} where the format holds numbers.")
        names = [axis for axis in self.axes if axis is not ...]
        if len(shape) < len(names) or (len(shape) > len(names) and ... not in self.axes):
            raise LayoutError(f"Found the shape {shape} where the format holds {self.axes}.")
        for name, size in zip(names, shape, strict=False):
            sizes.check(name, size)

    def write(self, value: Any, writer: Writer) -> Json:
        self._check(expect(value, np.ndarray).shape, value.dtype, writer.sizes)
        return writer.add(value)

    def read(self, data: Json, reader: Reader) -> Any:
        array = reader.array(expect(data, str), partial(self._check, sizes=reader.sizes))
        array.flags.writeable = self.writable
        return array


@dataclass(frozen=True)
class Either:
    """One of two kinds of value: the first if it is of these types, in memory and in JSON."""

    first: Codec
    second: Codec
    types: tuple[type, ...]

    def write(self, value: Any, writer: Writer) -> Json:
        return (self.first if isinstance(value, self.types) else self.second).write(value, writer)

    def read(self, data: Json, reader: Reader) -> Any:
        return (self.first if isinstance(data, self.types) else self.second).read(data, reader)


class _UsersValue:
    """A parameter, group id, segment or data set name. Text stands in for what JSON lacks."""

    def __init__(self) -> None:
        self.tagged: dict[str, Codec] = {
            "float": NUMBER,
            "tuple": Items(self),
            "dict": Entries(self, self),
            "array": Numbers("biuf", ...),
        }

    def write(self, value: Any, writer: Writer) -> Json:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if isinstance(value, np.ndarray) and value.dtype.kind not in "biuf":
            value = list(value) if value.ndim else value[()]
        if isinstance(value, int | str | None) or (
            isinstance(value, float) and math.isfinite(value)
        ):
            return value
        if isinstance(value, list):
            return [self.write(item, writer) for item in value]
        for tag, kind in {
            "float": float,
            "tuple": tuple,
            "dict": dict,
            "array": np.ndarray,
        }.items():
            if isinstance(value, kind):
                return {tag: self.tagged[tag].write(value, writer)}
        return one_line(value)

    def read(self, data: Json, reader: Reader) -> Any:
        if isinstance(data, list):
            return [self.read(item, reader) for item in data]
        if not isinstance(data, dict):
            return data
        with errors_are_damage():
            ((tag, content),) = data.items()
            return self.tagged[tag].read(content, reader)


USERS_VALUE = _UsersValue()
