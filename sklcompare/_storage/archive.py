"""The container: a NumPy .npz archive of one JSON header and the arrays that it names.

A file may come from anywhere, so `Reader` never unpickles, and allocates no more than the file
could hold. The codecs put values in and take them out.
"""

import errno
import io
import json
import math
import os
import shutil
import tokenize
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from .._typing import Array

# Renaming, moving or retyping a saved field takes a new VERSION, and an upgrade from the last.
FORMAT, VERSION = "sklcompare", 4
MAX_COMPRESSION = 1032  # the most that deflate can reach
ANY_WRITE = 0o222  # the bits of a file's mode that let its owner, its group or others write

# What zipfile, NumPy and json raise on bytes that make no sense, and plain code on such data.
NONSENSE = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, OSError, RuntimeError),
    *(ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError),
)


class LayoutError(TypeError, ValueError):
    """A value does not fit the format. In a file that is being read, that means damage."""


@contextmanager
def errors_are_damage() -> Iterator[None]:
    """Blame the file for any error. Use it only around code that sees nothing but its content."""
    try:
        yield
    except NONSENSE as error:
        raise LayoutError(str(error)) from error


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a file that takes the place of any old one only once it is whole.

    A pipe or a device is written through, since to replace it would cut off its reader.
    """
    given = Path(path)
    try:
        is_special = given.exists() and not given.is_file()
        with given.open("wb") if is_special else _draft_of(given) as file:
            yield file
    except OSError as error:
        if error.errno is None:
            raise
        # The error would name the draft, which the user has never heard of.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextmanager
def _draft_of(path: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file beside `path`, and rename it to that if all goes well."""
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: its folder does not exist.")
    # Renaming ignores the old file's permissions. So does os.access for root, hence the mode.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & ANY_WRITE):
        raise PermissionError(errno.EACCES, "The file is read-only")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)  # while it is still empty
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


class Sizes:
    """Named sizes, such as the number of rows. The first mention of each fixes it."""

    def __init__(self) -> None:
        self.known: dict[str, int] = {}

    def check(self, name: str, size: int) -> None:
        """Refuse a size that differs from an earlier one of this name."""
        if self.known.setdefault(name, size) != size:
            raise LayoutError(f"The number of {name} is both {self.known[name]} and {size}.")


class Writer:
    """Collects the arrays of a result, until `write` puts them in a file with the header."""

    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self.sizes = Sizes()

    def add(self, array: Array) -> str:
        """Keep an array, and return the name by which the header refers to it."""
        name = f"array{len(self.arrays)}"
        self.arrays[name] = array
        return name

    def write(self, header: dict[str, Any], path: str | PathLike[str]) -> None:
        text = json.dumps({"format": FORMAT, "version": VERSION, **header}, allow_nan=False)
        with replacing(path) as file:
            np.savez_compressed(file, **self.arrays, header=np.frombuffer(text.encode(), "u1"))


class Reader:
    """Reads a file's entries. It takes all the bytes, so no later error can be the disk's."""

    @errors_are_damage()
    def __init__(self, content: bytes) -> None:
        self.n_bytes = len(content)
        self.zip = zipfile.ZipFile(io.BytesIO(content))
        self.sizes = Sizes()

    @errors_are_damage()
    def header(self) -> Any:
        return json.loads(self.array("header").tobytes())

    @errors_are_damage()
    def array(
        self, name: str, check: Callable[[tuple[int, ...], np.dtype[Any]], None] | None = None
    ) -> Array:
        """Read an entry, but allocate nothing until `check` and the archive agree with it."""
        entry = self.zip.getinfo(f"{name}.npy")
        with self.zip.open(entry) as file:
            is_short = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
            shape, _, dtype = read_header(file)
            if check:
                check(shape, dtype)
            claimed = file.tell() + math.prod(shape) * dtype.itemsize
            if claimed != entry.file_size or claimed > MAX_COMPRESSION * self.n_bytes:
                raise ValueError(f"{name} claims the shape {shape}, which the file does not hold.")
            file.seek(0)
            array: Array = npy.read_array(file, allow_pickle=False)
            return array
