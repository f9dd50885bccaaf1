"""A file's layout, which follows from the annotations of the dataclasses that it holds.

A dataclass or a named tuple is saved as a JSON object of the fields that its constructor takes. A
field that a file lacks gets its default, so a new field with a default needs no upgrade.

`Annotated` says what a type alone cannot:

- a codec, such as ``Numbers("f", "models", "splits")`` for an array, takes the type's place;
- ``Length("models")`` ties the length of a tuple to a named size;
- ``Valid(function)`` refuses a value that is read and does not pass.

What spans several fields goes into a method ``_is_consistent(self) -> bool`` of their class. It
runs on loading, before ``__post_init__``, and so may use only the saved fields.
"""

import inspect
import math
import operator
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache, reduce
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin, get_type_hints

from .archive import LayoutError, Reader, Writer, errors_are_damage
from .codecs import (
    NUMBER,
    USERS_VALUE,
    Checked,
    Choice,
    Codec,
    Either,
    Entries,
    Items,
    Json,
    Maybe,
    Plain,
    Positions,
    expect,
)


@dataclass(frozen=True)
class Length:
    """The name of a tuple's length, which every other mention of that name must share."""

    name: str


@dataclass(frozen=True)
class Valid:
    """A condition on a value that is read."""

    condition: Callable[[Any], bool]


# Numbers with the range that a report or a retest relies on.
Count: TypeAlias = Annotated[int, Valid(lambda count: count > 0)]
Finite: TypeAlias = Annotated[float, Valid(math.isfinite)]
NotNegative: TypeAlias = Annotated[float, Valid(lambda number: 0 <= number < math.inf)]
Positive: TypeAlias = Annotated[float, Valid(lambda number: number > 0)]
Level: TypeAlias = Annotated[float, Valid(lambda level: 0 < level < 1)]
# A difference of two masses may stray past either end by rounding.
Probability: TypeAlias = Annotated[float, Valid(lambda chance: -1e-9 <= chance <= 1 + 1e-9)]

PLAIN_TYPES = (bool, int, str)


@cache
def codec_for(annotation: Any) -> Codec:
    """Return what saves the values of a type. `Any` stands for a value of the user's own."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _annotated(*arguments)
    if origin in (Union, UnionType):
        return _union(arguments)
    if origin is Literal:
        return Choice(arguments)
    if origin is tuple and arguments[-1] is ...:
        return Items(codec_for(arguments[0]))
    if origin is tuple:
        return Positions(tuple(map(codec_for, arguments)))
    if origin is dict:
        return Entries(*map(codec_for, arguments))
    if annotation in PLAIN_TYPES:
        return Plain((annotation,))
    if annotation in (float, Any):
        return NUMBER if annotation is float else USERS_VALUE
    return Fields(annotation)


def _annotated(annotation: Any, mark: Length | Valid | Codec) -> Codec:
    """Return the codec of ``Annotated[annotation, mark]``."""
    if isinstance(mark, Length):
        return Items(codec_for(get_args(annotation)[0]), mark.name)
    return Checked(codec_for(annotation), mark.condition) if isinstance(mark, Valid) else mark


def _union(members: tuple[Any, ...]) -> Codec:
    """Return the codec of an optional value, of plain types, or of two kinds of value."""
    if NoneType in members:
        return Maybe(codec_for(reduce(operator.or_, (x for x in members if x is not NoneType))))
    if all(member in PLAIN_TYPES for member in members):
        return Plain(members)
    # Else one member is a dict or an object, which JSON tells from the number or array beside it.
    container, other = sorted(
        map(codec_for, members), key=lambda codec: not isinstance(codec, Entries | Fields)
    )
    types = (container.kind, dict) if isinstance(container, Fields) else (dict, list)
    return Either(container, other, types)


class Fields:
    """A dataclass or a named tuple, as a JSON object."""

    def __init__(self, kind: Any) -> None:
        if not (is_dataclass(kind) or hasattr(kind, "_fields")):
            raise TypeError(f"No codec saves {kind}. For an array, annotate it with Numbers.")
        hints = get_type_hints(kind, include_extras=True)
        parameters = inspect.signature(kind).parameters
        self.kind: Any = kind
        self.codecs = {name: codec_for(hints[name]) for name in parameters}
        self.required = {name for name, x in parameters.items() if x.default is x.empty}

    def write(self, value: Any, writer: Writer) -> Json:
        expect(value, self.kind)
        return {name: x.write(getattr(value, name), writer) for name, x in self.codecs.items()}

    def read(self, data: Json, reader: Reader) -> Any:
        if missing := self.required - expect(data, dict).keys():
            raise LayoutError(f"A {self.kind.__name__} lacks its {min(missing)}.")
        values = {
            name: x.read(data[name], reader) for name, x in self.codecs.items() if name in data
        }
        if hasattr(self.kind, "_is_consistent"):
            self._check(values)
        # The values are sound, so an error from here on is not the file's fault.
        return self.kind(**values)

    def _check(self, values: dict[str, Any]) -> None:
        """Ask a draft, since the real object's ``__post_init__`` would trip over the damage."""
        if is_dataclass(self.kind):
            draft: Any = object.__new__(self.kind)  # type: ignore[arg-type]
            lacking = (x for x in fields(draft) if x.name not in values)
            made = {
                x.name: x.default_factory() for x in lacking if x.default_factory is not MISSING
            }
            vars(draft).update(made | values)
        else:
            draft = self.kind(**values)
        with errors_are_damage():
            if not draft._is_consistent():
                raise LayoutError(f"The parts of a {self.kind.__name__} do not fit together.")
