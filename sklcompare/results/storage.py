"""Results as one .npz file: a JSON header, and the arrays that it points to."""

import json
import math
import uuid
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .._labels import Encoded
from .._text import one_line
from .._validation import Array
from ..evaluation.design import Design
from ..evaluation.record import CVRecord, ModelNotes, Run
from ..evaluation.splits import Splits
from ..stats.fscore import FScoreDifference, FScoreTestResult
from ..stats.permutation import FScoreOptions
from ..stats.ttest import TTestResult
from .comparison import Comparison
from .diagnostics import Diagnostic
from .leaderboard import Leaderboard, LeaderboardRow
from .options import Options

FORMAT, VERSION = "sklcompare", 1
# The only classes that a file can name. Their names and fields are part of the format:
# changing one takes a new VERSION, and a migration in `load`.
CLASSES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        *(Comparison, Leaderboard, LeaderboardRow, Diagnostic, Options),
        *(TTestResult, FScoreTestResult, FScoreDifference, FScoreOptions),
        *(CVRecord, Design, Run, ModelNotes, Splits, Encoded),
    )
}
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
NONSENSE = (AttributeError, LookupError, TypeError, ValueError)


def save(result: Any, path: str | PathLike[str]) -> None:
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT, "version": VERSION, "result": _encode(result, arrays)}
    arrays["header"] = np.frombuffer(json.dumps(header, allow_nan=False).encode(), np.uint8)
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: its folder does not exist.")
    # Renaming is atomic, so a failure leaves any existing file as it was.
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            np.savez_compressed(file, **arrays)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | PathLike[str]) -> Comparison | Leaderboard:
    """Read a result that its ``save`` method wrote.

    Nothing is recomputed, and no code in the file is ever run.

    Parameters
    ----------
    path : str or path-like
        The file.

    Returns
    -------
    Comparison or Leaderboard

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
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(arrays["header"].tobytes())
            is_ours, is_newer = header["format"] == FORMAT, header["version"] > VERSION
            result = _decode(header["result"], arrays) if is_ours and not is_newer else None
        except (*DAMAGE, *NONSENSE) as error:
            raise ValueError(
                f"{path} is truncated, damaged, or not a file that sklcompare saved."
            ) from error
    if is_ours and is_newer:
        raise ValueError(
            f"{path} is in format version {header['version']}, which is newer than this "
            f"sklcompare reads ({VERSION}). Upgrade sklcompare."
        )
    if not isinstance(result, Comparison | Leaderboard):
        raise ValueError(f"{path} is not a file that sklcompare saved.")
    return result


def _encode(value: Any, arrays: dict[str, Array]) -> Any:
    """Return JSON data in which every object has one key, the type of its content."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if isinstance(value, int | float | str | None):
        return value
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": _encode([list(item) for item in value.items()], arrays)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}
    if type(value) in CLASSES.values():
        names = [field.name for field in fields(value) if field.init]
        return {type(value).__name__: {n: _encode(getattr(value, n), arrays) for n in names}}
    return one_line(value)


def _decode(value: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        return arrays[content]
    if kind in CLASSES:
        return CLASSES[kind](**{name: _decode(item, arrays) for name, item in content.items()})
    return {"float": float, "tuple": tuple, "dict": dict}[kind](_decode(content, arrays))
