"""The words in which schemas are written. Each checks a value on its way out and on its way in.

A file's header is ``{"format": "sklcompare", "version": 4, "kind": ..., "result": {...}}``. In it
a tuple is a list, a dict is a list of [key, value], an array is the name of an entry of the
archive, a number that is not finite is text, and what is unknown is null.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import EllipsisType
from typing import Any, Protocol, TypeAlias

import numpy as np

from .._utils.text import one_line
from .archive import Reader, Sizes, Writer

Json: TypeAlias = Any  # what json.loads gives


class Codec(Protocol):
    def write(self, value: Any, writer: Writer) -> Json: ...
    def read(self, data: Json, reader: Reader) -> Any: ...


def _expect(value: Any, *types: type) -> Any:
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        expected = " or ".join(kind.__name__ for kind in types)
        raise TypeError(f"Found {type(value).__name__} where the format holds {expected}.")
    return value


@dataclass(frozen=True)
class Plain:
    """A value that JSON holds as it is."""

    types: tuple[type, ...]

    def write(self, value: Any, _: object) -> Json:
        return _expect(value, *self.types)

    def read(self, data: Json, _: object) -> Any:
        return _expect(data, *self.types)


TEXT, FLAG, INTEGER, LABEL = Plain((str,)), Plain((bool,)), Plain((int,)), Plain((bool, int, str))


class _Number:
    """A number, or the text of one that is not finite."""

    def write(self, value: Any, _: Writer) -> Json:
        value = _expect(value, int, float)
        return value if math.isfinite(value) else str(value)

    def read(self, data: Json, _: Reader) -> Any:
        return float(data) if data in ("inf", "-inf", "nan") else _expect(data, int, float)


NUMBER = _Number()


class Choice:
    def __init__(self, *choices: str | None) -> None:
        self.choices = choices

    def write(self, value: Any, _: object) -> Json:
        if value not in self.choices:
            raise ValueError(f"Found {value!r} where the format holds one of {self.choices}.")
        return value

    def read(self, data: Json, reader: object) -> Any:
        return self.write(data, reader)


@dataclass(frozen=True)
class Size:
    """An integer that must agree with every other mention of this size."""

    name: str

    def write(self, value: Any, place: Writer | Reader) -> Json:
        place.sizes.check(self.name, value := _expect(value, int))
        return value

    def read(self, data: Json, reader: Reader) -> Any:
        return self.write(data, reader)


@dataclass(frozen=True)
class Maybe:
    content: Codec

    def write(self, value: Any, writer: Writer) -> Json:
        return None if value is None else self.content.write(value, writer)

    def read(self, data: Json, reader: Reader) -> Any:
        return None if data is None else self.content.read(data, reader)


@dataclass(frozen=True)
class Items:
    """A tuple, as a list. `size` is its length, or the name of one."""

    item: Codec
    size: int | str | None = None

    def _sized(self, items: Any, sizes: Sizes) -> Any:
        if self.size is not None:
            _check_shape((len(items),), (self.size,), sizes)
        return items

    def write(self, value: Any, writer: Writer) -> Json:
        items = self._sized(_expect(value, tuple), writer.sizes)
        return [self.item.write(item, writer) for item in items]

    def read(self, data: Json, reader: Reader) -> Any:
        items = self._sized(_expect(data, list), reader.sizes)
        return tuple(self.item.read(item, reader) for item in items)


@dataclass(frozen=True)
class Entries:
    """A dict, as a list of [key, value], so that keys keep their types."""

    key: Codec
    value: Codec

    def write(self, value: Any, writer: Writer) -> Json:
        items = _expect(value, dict).items()
        pairs = [[self.key.write(key, writer), self.value.write(x, writer)] for key, x in items]
        if len({repr(key) for key, _ in pairs}) < len(pairs):
            raise ValueError("Two different keys would be saved as the same text.")
        return pairs

    def read(self, data: Json, reader: Reader) -> Any:
        pairs = _expect(data, list)
        return {self.key.read(key, reader): self.value.read(x, reader) for key, x in pairs}


class Numbers:
    """An array of the archive, by name. A last axis of `...` stands for any further ones."""

    def __init__(self, kinds: str, *axes: int | str | EllipsisType, writable: bool = True) -> None:
        self.kinds, self.axes, self.writable = kinds, axes, writable

    def _check(self, shape: tuple[int, ...], dtype: np.dtype[Any], sizes: Sizes) -> None:
        if dtype.kind not in self.kinds:
            raise TypeError(f"Found an array of {dtype} where the format holds numbers.")
        fixed = tuple(axis for axis in self.axes if axis is not ...)
        _check_shape(shape[: len(fixed)] if ... in self.axes else shape, fixed, sizes)

    def write(self, value: Any, writer: Writer) -> Json:
        self._check(_expect(value, np.ndarray).shape, value.dtype, writer.sizes)
        return writer.add(value)

    def read(self, data: Json, reader: Reader) -> Any:
        array = reader.array(_expect(data, str), partial(self._check, sizes=reader.sizes))
        array.flags.writeable = self.writable
        return array


def _check_shape(shape: tuple[int, ...], axes: tuple[int | str, ...], sizes: Sizes) -> None:
    for axis, size in zip(axes, shape, strict=True):
        if isinstance(axis, str):
            sizes.check(axis, size)
        elif axis != size:
            raise ValueError(f"Found {size} items where the format holds {axis}.")


class Fields:
    """An object, as a JSON object with these keys.

    A key is read from the attribute of the same name, and passed to `build` under it, unless
    `attributes` maps it to another. `check` may refuse the whole.
    """

    def __init__(
        self,
        build: Callable[..., Any],
        fields: Mapping[str, Codec],
        *,
        attributes: Mapping[str, str] | None = None,
        check: Callable[[Any], bool] | None = None,
    ) -> None:
        self.build, self.fields, self.check = build, fields, check
        self.attributes = {key: key for key in fields} | dict(attributes or {})

    def write(self, value: Any, writer: Writer) -> Json:
        if isinstance(self.build, type):
            _expect(value, self.build)
        return {
            key: codec.write(getattr(value, self.attributes[key]), writer)
            for key, codec in self.fields.items()
        }

    def read(self, data: Json, reader: Reader) -> Any:
        parts = {key: codec.read(data[key], reader) for key, codec in self.fields.items()}
        value = self.build(**{self.attributes[key]: part for key, part in parts.items()})
        if self.check and not self.check(value):
            raise ValueError(f"The parts of a {type(value).__name__} do not fit together.")
        return value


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
        ((tag, content),) = data.items()
        return self.tagged[tag].read(content, reader)


USERS_VALUE = _UsersValue()
