"""A digest of a value together with the code behind it, which a pickle only names.

No part of the value is passed over: what cannot be taken apart raises `Unaccountable`.
"""

import copyreg
import dis
import hashlib
import pickle
import sys
import sysconfig
import types
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import is_dataclass
from functools import cache, cached_property, reduce
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

ATOMS = (type(None), bool, int, float, complex, str, bytes)
ALWAYS_INSTALLED = {"sklearn", "numpy", "scipy"}  # even when built from a checkout
# Python's own notes on a class. Some appear only once the class has been used.
BOOKKEEPING = {
    *("__doc__", "__firstlineno__", "__static_attributes__", "__slotnames__", "_abc_impl"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__dataclass_fields__"),
    *("__orig_bases__", "__parameters__", "__type_params__", "__classdictcell__"),
}
ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
WRITERS = {"add", "append", "extend", "insert", "setdefault", "update"}
HEAP_TYPE = 1 << 9  # in the flags of every class that Python code has made
LRU_CACHE_TYPE = type(cache(len))


class Unaccountable(Exception):
    """Its text names a part whose edits would go unnoticed."""


def fingerprint(value: Any) -> str:
    try:
        return _Digests().of(value).hex()
    except RecursionError as error:
        raise Unaccountable("a value that is nested too deeply") from error


class _Digests:
    def __init__(self) -> None:
        # Each value is held, so that its id stays its own.
        self.known: dict[int, tuple[Any, bytes]] = {}
        self.depth = 0

    def of(self, value: Any) -> bytes:
        if type(value) in ATOMS:
            return repr(value).encode()
        if id(value) not in self.known:
            self.known[id(value)] = value, b"back to level %d" % self.depth
            self.depth += 1
            parts: Iterable[bytes] = map(self.of, _parts(value))
            if type(value) in (set, frozenset):
                parts = sorted(parts)
            digest = hashlib.sha256(b"".join(b"%d:%s" % (len(part), part) for part in parts))
            self.depth -= 1
            self.known[id(value)] = value, digest.digest()
        return self.known[id(value)][1]


def _parts(value: Any) -> Iterable[Any]:
    """Return everything that decides how a value behaves, starting with its kind."""
    kind = type(value)
    if kind in (list, tuple, set, frozenset):
        return [kind.__name__, *value]
    if kind in (dict, types.MappingProxyType):
        return ["dict", *value.items()]
    if kind in (np.ndarray, np.memmap):
        return ["array", str(value.dtype), value.shape, _contents(value)]
    if isinstance(value, type):
        return ["class", value.__qualname__, value.__bases__, _class_body(value)]
    if kind is types.FunctionType:
        return ["function", _installed(value, value.__qualname__) or _function_body(value)]
    if kind is types.CodeType:
        arguments = value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames
        steps = value.co_code, value.co_exceptiontable, value.co_names, value.co_consts
        return ["code", arguments, steps]
    if isinstance(value, types.ModuleType):
        if release := _release(value):
            return ["module", release]
        raise Unaccountable(f"the module {value.__name__}")
    return ["object", kind, _state(value)]


def _contents(array: Any) -> Any:
    if array.dtype.hasobject:
        return array.tolist()
    return hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data).digest()


def _class_body(cls: type) -> Any:
    if installed := _installed(cls, cls.__qualname__):
        return installed
    if not cls.__flags__ & HEAP_TYPE and (release := _release(sys.modules.get(cls.__module__))):
        return release  # such as the type of functions, which has no name to import
    return type(cls), {name: part for name, part in vars(cls).items() if name not in BOOKKEEPING}


def _function_body(function: Any) -> Any:
    held = function.__defaults__, function.__kwdefaults__, function.__closure__, vars(function)
    return function.__code__, held, list(_globals_used(function))


def _globals_used(function: Any) -> Iterator[tuple[str, Any]]:
    """Yield the code and the data that a function names, also through the user's modules.

    What the function itself changes, such as a log or a counter, is no part of a model.
    """
    steps = list(_instructions(function.__code__))
    written = _written_names(steps)
    scope: dict[str, Any] = {}
    for step in steps:
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval not in written:
            scope = function.__globals__
        elif step.opname not in ATTRIBUTE_LOADS or step.argval not in scope:
            scope = {}
            continue
        value, scope = scope.get(step.argval), {}
        if isinstance(value, types.ModuleType) and not _release(value):
            scope = vars(value)
        elif callable(value) or isinstance(value, types.ModuleType) or _is_data(value):
            yield step.argval, value


def _written_names(steps: list[dis.Instruction]) -> set[str]:
    def start(step: dis.Instruction) -> Any:
        return step.positions and (step.positions.lineno, step.positions.col_offset)

    # In `name[key] = value`, the store starts where the name does.
    item_stores = {start(step) for step in steps if step.opname == "STORE_SUBSCR"}
    return {
        step.argval
        for step, following in pairwise(steps)
        if step.opname == "STORE_GLOBAL"
        or (step.opname == "LOAD_GLOBAL" and start(step) in item_stores)
        or (
            step.opname == "LOAD_GLOBAL"
            and following.opname in ATTRIBUTE_LOADS
            and following.argval in WRITERS
        )
    }


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _is_data(value: Any) -> bool:
    """Tell values and containers from services, such as a logger, a lock or a client."""
    is_immutable = isinstance(value, Hashable) and type(value).__hash__ is not object.__hash__
    return (
        is_immutable
        or isinstance(value, Collection)
        or hasattr(value, "get_params")
        or is_dataclass(value)
    )


def _state(value: Any) -> Any:
    """Return what an instance is made of, as a rule in the way that pickle would."""
    match value:
        case property():
            return value.fget, value.fset, value.fdel
        case cached_property():
            return value.func
        case staticmethod() | classmethod():
            return value.__func__
        case types.MethodType():
            return value.__func__, value.__self__
        case types.GetSetDescriptorType() | types.MemberDescriptorType():
            return value.__name__
        case types.CellType():
            return [] if value == types.CellType() else [value.cell_contents]
        case LRU_CACHE_TYPE():
            return value.__wrapped__
    what = f"an object of type {type(value).__name__}"
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception as error:  # a user's __reduce__ may raise anything
        raise Unaccountable(what) from error
    if not isinstance(recipe, str):
        return [list(part) if isinstance(part, Iterator) else part for part in recipe]
    if installed := _installed(value, recipe):
        return installed
    raise Unaccountable(f"{recipe}, {what}")


def _installed(value: Any, name: str) -> tuple[str, ...] | None:
    """Identify what can be imported from an installed package by its name and its release."""
    try:
        module = sys.modules[pickle.whichmodule(value, name)]  # type: ignore[attr-defined]
        is_there = reduce(getattr, name.split("."), module) is value
    except (KeyError, AttributeError, pickle.PicklingError):
        return None
    release = _release(module) if is_there else None
    return (name, *release) if release else None


def _release(module: types.ModuleType | None) -> tuple[str, ...] | None:
    """Identify an installed module's release. The user's own modules have none."""
    if module is None:
        return None
    package = module.__name__.partition(".")[0]
    path = Path(vars(module).get("__file__") or "")
    if package in ALWAYS_INSTALLED or {"site-packages", "dist-packages"} & set(path.parts):
        version = getattr(sys.modules.get(package), "__version__", None)
        # One's own package is often installed again under the same version.
        source = path.read_bytes() if path.suffix == ".py" and path.is_file() else b""
        return module.__name__, str(version), hashlib.sha256(source).hexdigest()
    is_pythons = not path.parts or path.is_relative_to(sysconfig.get_path("stdlib"))
    if package in sys.stdlib_module_names and (is_pythons or path.suffix != ".py"):
        return module.__name__, str(sys.version_info[:2])
    return None
