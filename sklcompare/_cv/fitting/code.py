"""What tells one version of the user's code from another, for the keys of the cache.

A pickle names a class or a function, and holds nothing of what it does. Its source would tell, but
a class that was typed into IPython has none, and a file may have been edited since it was imported.
So the compiled code is read too.
"""

import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial, partialmethod
from importlib import metadata
from types import CodeType
from typing import Any

# The packages whose code is not read, since their versions stand for it.
KNOWN_BY_VERSION = {"sklcompare", "sklearn", "numpy", "scipy", *sys.stdlib_module_names}

# Finding the distribution of each package scans the environment, so it is done once.
_distributions = cache(metadata.packages_distributions)


def describe_code(value: Any) -> Iterator[str]:
    """Yield texts of which one changes when a class or a function is edited or upgraded."""
    for code in getattr(value, "__mro__", [value]):
        module = str(getattr(code, "__module__", None))
        if (package := module.partition(".")[0]) in KNOWN_BY_VERSION:
            continue
        yield from map(metadata.version, _distributions().get(package, ()))
        source = ""
        with suppress(OSError, TypeError):  # it has no file
            source = inspect.getsource(code)
        yield source + repr(_Reader(module, reads_attributes=not source).read(code))


@dataclass
class _Reader:
    """Reads what a class or a function does, with the functions and classes that it names.

    Only those of its own `module` are followed, as in a notebook. File names and line numbers are
    left out, since they change whenever a cell is run.
    """

    module: str
    # A class's plain attributes may change as it runs, as a counter does. So they are read only
    # where no source shows what they began as.
    reads_attributes: bool
    seen: set[int] = field(default_factory=set)

    def read(self, value: Any) -> Any:
        """Return nested lists of texts, or None for what is not followed."""
        value = _unwrapped(value)
        is_code = inspect.isclass(value) or inspect.isfunction(value)
        if not is_code or value.__module__ != self.module or id(value) in self.seen:
            return None
        self.seen.add(id(value))
        return self._read_class(value) if inspect.isclass(value) else self._read_function(value)

    def _read_class(self, kind: type) -> list[Any]:
        found = list(map(self.read, kind.__bases__))
        for name, member in sorted(vars(kind).items()):
            # Python and pickle add attributes of their own, with underscores at both ends.
            is_read = self.reads_attributes and not name.endswith("__")
            if content := self.read(member) or (is_read and _constant(member)):
                found.append([name, content])
        return found

    def _read_function(self, function: Any) -> list[Any]:
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        used = [function.__globals__.get(name) for name in _names_in(function.__code__)]
        for cell in function.__closure__ or ():  # such as the method inside a decorator
            with suppress(ValueError):  # the cell is empty
                used.append(cell.cell_contents)
        followed = filter(None, map(self.read, defaults + used))
        return [*map(_constant, [function.__code__, *defaults]), *followed]


def _unwrapped(value: Any) -> Any:
    """Return the function inside a property, a partial, or another module's decorator."""
    if isinstance(value, property):
        return _unwrapped(value.fget)
    if isinstance(value, cached_property | partial | partialmethod):
        return _unwrapped(value.func)
    if isinstance(value, staticmethod | classmethod):
        return _unwrapped(value.__func__)
    # A global may be any object, whose __getattr__ must not be run.
    inner = inspect.getattr_static(value, "__wrapped__", None)
    is_own = inspect.isfunction(value) and value.__globals__.get("__name__") == value.__module__
    return _unwrapped(inner) if callable(inner) and not is_own else value


def _names_in(code: CodeType) -> Iterator[str]:
    """Yield the globals and attributes that code names, in its inner functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _constant(value: Any) -> str:
    """Return the text of compiled code or of a literal, and nothing for what may hold state."""
    if isinstance(value, CodeType):
        return _constant((value.co_code, value.co_names, value.co_varnames, value.co_consts))
    if isinstance(value, tuple):
        return repr(list(map(_constant, value)))
    if isinstance(value, frozenset):  # whose order differs from one process to the next
        return repr(sorted(map(_constant, value)))
    return repr(value) if isinstance(value, str | bytes | int | float | slice | None) else ""
