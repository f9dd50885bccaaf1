"""A diagnostic, and the warning that an unsafe one raises."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ...exceptions import warn


@dataclass(frozen=True)
class Diagnostic:
    """A reason to doubt a result.

    Attributes
    ----------
    code : str
        A stable name for programs, such as ``"few_splits"``.
    message : str
        One sentence: what was found, and what to do.
    unsafe : bool
        Whether it can reverse or void the answer. If so, it is also raised as a
        :class:`ComparisonWarning` whose text ends in ``[code]``.

    See Also
    --------
    ComparisonWarning : Shows how to accept one code in a gate.

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> board = compare_scores({"a": [0.8, 0.9, 0.7], "b": [0.7, 0.6, 0.7]}, n_folds=3)
    >>> [(diagnostic.code, diagnostic.unsafe) for diagnostic in board.diagnostics]
    [('few_splits', False)]
    """

    code: str
    message: str
    unsafe: bool = field(default=False, compare=False)


def unsafe_first(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(diagnostics, key=lambda diagnostic: not diagnostic.unsafe))


def warn_of_unsafe(diagnostics: Iterable[Diagnostic], known: Collection[Diagnostic] = ()) -> None:
    warned = [diagnostic for diagnostic in known if diagnostic.unsafe]
    for diagnostic in diagnostics:
        if diagnostic.unsafe and diagnostic not in warned:
            warn(f"{diagnostic.message} [{diagnostic.code}]")
