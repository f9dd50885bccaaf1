"""Loading, which alone knows every kind of result and every format version.

A file's header is upgraded one version at a time, as plain JSON, and is then read by the layout
that the result's class implies; see `_storage/layout.py`.
"""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from ._cv.comparison import Comparison
from ._cv.leaderboard import CVLeaderboard
from ._datasets.benchmark import Benchmark
from ._holdout.comparison import HoldoutComparison
from ._holdout.leaderboard import HoldoutLeaderboard
from ._results.leaderboard import Leaderboard
from ._storage import version1, version2, version3
from ._storage.archive import FORMAT, VERSION, LayoutError, Reader, errors_are_damage
from ._storage.codecs import Json
from ._storage.layout import codec_for

# Each class of result, by what a file's header calls it.
KINDS = {
    kind._kind: kind
    for kind in (Comparison, CVLeaderboard, HoldoutComparison, HoldoutLeaderboard, Benchmark)
}


def load(path: str | PathLike[str]) -> Comparison | Leaderboard | HoldoutComparison | Benchmark:
    """Read a result that its ``save`` method wrote, in this release or an earlier one.

    Nothing is fitted or resampled, and no code in the file is ever run.

    Parameters
    ----------
    path : str or path-like
        The file.

    Returns
    -------
    Comparison, Leaderboard, HoldoutComparison or Benchmark
        The result, with the answers that it had when it was saved. Only its ``retest`` and
        ``compare`` apply the rules of a newer release.

    Raises
    ------
    ValueError
        If the file is damaged, was not saved by sklcompare, or is in a newer format.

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
    content = Path(path).read_bytes()
    try:
        reader = Reader(content)
        header = reader.header()
        with errors_are_damage():
            is_ours, version = header["format"] == FORMAT, header["version"]
            is_newer = is_ours and version > VERSION
        if not is_ours:
            raise ValueError(f"{path} is not a file that sklcompare saved.")
        if is_newer:
            raise ValueError(
                f"{path} is in format version {version}, which is newer than this sklcompare reads "
                f"({VERSION}). Upgrade sklcompare."
            )
        kind, data = _upgraded(header, reader)
        result: Comparison | Leaderboard | HoldoutComparison | Benchmark = codec_for(kind).read(
            data, reader
        )
    except LayoutError as error:
        raise ValueError(
            f"{path} is truncated, damaged, or not a file that sklcompare saved."
        ) from error
    return result


@errors_are_damage()
def _upgraded(header: Json, reader: Reader) -> tuple[type, Json]:
    """Return the class of a file's result, and its fields in the current format."""
    version = header["version"]
    if version == 1:
        header = version1.upgrade(header)
    if version <= 2:
        header = version2.upgrade(header, reader.array)
    if version <= 3:
        header = version3.upgrade(header)
    return KINDS[header["kind"]], header["result"]
