"""Loading, which alone knows every kind of result and every format version."""

import tokenize
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

from ._cv import schema as cv_schema
from ._datasets import schema as datasets_schema
from ._holdout import schema as holdout_schema
from ._storage import version1, version2
from ._storage.archive import FORMAT, VERSION, Reader

KINDS = cv_schema.KINDS | holdout_schema.KINDS | datasets_schema.KINDS
DAMAGE = (zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, OSError, RuntimeError)
NONSENSE = (ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError)


def load(path: str | PathLike[str]) -> Any:
    """Read a result that its ``save`` method wrote, in this release or an earlier one.

    Nothing is fitted or resampled, and no code in the file is ever run.

    Parameters
    ----------
    path : str or path-like
        The file.

    Returns
    -------
    Comparison, Leaderboard, HoldoutComparison or Benchmark

    See Also
    --------
    Comparison.save : Writes such a file, as every result's ``save`` does.

    Examples
    --------
    >>> import tempfile
    >>> from sklcompare import compare_scores, load
    >>> board = compare_scores({"a": [0.7, 0.6, 0.8], "b": [0.8, 0.9, 0.7]}, n_folds=3)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     board.save(f"{folder}/board.npz")
    ...     load(f"{folder}/board.npz") == board
    True
    """
    with Path(path).open("rb") as file:
        try:
            reader = Reader(file)
            header = reader.header()
            is_ours, version = header["format"] == FORMAT, header["version"]
            if is_ours and version <= VERSION:
                if version == 1:
                    header = version1.upgrade(header)
                if version <= 2:
                    header = version2.upgrade(header, reader.array)
                # Version 3 needs no upgrade: 4 only drops a field, and lets others be null.
                return KINDS[header["kind"]].read(header["result"], reader)
        except (*DAMAGE, *NONSENSE) as error:
            raise ValueError(
                f"{path} is truncated, damaged, or not a file that sklcompare saved."
            ) from error
    if is_ours:
        raise ValueError(
            f"{path} is in format version {version}, which is newer than this sklcompare reads "
            f"({VERSION}). Upgrade sklcompare."
        )
    raise ValueError(f"{path} is not a file that sklcompare saved.")
