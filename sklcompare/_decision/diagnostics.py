"""Diagnostics: from what a setting found to the sentences, warnings and withheld answers.

`catalogue.py` holds each code, and this module applies it to one question. `diagnose` words the
findings, `withholding` picks the codes that cost the answer, and `warn_of_unsafe` warns of them.
The answer is withheld whether or not that warning is shown; see "Withheld answers" in
docs/decision.md. The codes are listed in docs/diagnostics.md.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .._text import counted, listed, quoted
from ..exceptions import notify, warn
from .catalogue import CATALOGUE, Case, Findings, unsafe_codes


@dataclass(frozen=True)
class Diagnostic:
    """A reason to doubt a result.

    Comparisons, leaderboards and benchmarks hold theirs in ``diagnostics``, with the unsafe ones
    first, and show them in their reports.

    Attributes
    ----------
    code : str
        A stable name for programs, such as ``"few_splits"``.
    message : str
        One sentence: what was found, and what to do.
    unsafe : bool
        Whether it can reverse or void the answer. Unless its code is in ``accept``, the answer
        is then withheld, with a :class:`ComparisonWarning` whose text ends in ``[code]``.

    See Also
    --------
    ComparisonWarning : Shows how to accept one.

    Examples
    --------
    >>> from sklcompare import compare_scores
    >>> board = compare_scores({"a": [0.8, 0.9, 0.7], "b": [0.7, 0.6, 0.7]}, n_folds=3)
    >>> [(diagnostic.code, diagnostic.unsafe) for diagnostic in board.diagnostics]
    [('few_splits', False)]
    """

    code: str
    message: str
    unsafe: bool


def diagnose(case: Case, findings: Findings) -> tuple[Diagnostic, ...]:
    """Word the findings, and add what the question alone shows. The unsafe come first."""
    # A mistyped code would otherwise vanish, and with it a reason to withhold the answer.
    if unknown := findings.keys() - CATALOGUE.keys():
        raise LookupError(f"The catalogue of diagnostics has no code {min(unknown)!r}.")
    return unsafe_first(
        Diagnostic(code, *sentence)
        for code, entry in CATALOGUE.items()
        if code in findings or entry.is_always_checked
        if (sentence := entry.word(case, **findings.get(code, {})))
    )


def unsafe_first(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Put the unsafe diagnostics first, and otherwise keep the order."""
    return tuple(sorted(diagnostics, key=lambda diagnostic: not diagnostic.unsafe))


def check_accept(accept: Any) -> tuple[str, ...]:
    """Return the user's `accept` as sorted, distinct codes. A single code may come as a string."""
    if not isinstance(accept, Iterable):
        raise TypeError(f"accept must be a list of diagnostics' codes; got {accept!r}.")
    codes = [accept] if isinstance(accept, str) else list(accept)
    for code in codes:
        if not isinstance(code, str) or code not in CATALOGUE:
            raise ValueError(
                f"accept holds {quoted(code)}, which is no diagnostic's code. Those that can "
                f"withhold an answer are {', '.join(unsafe_codes())}."
            )
    return tuple(sorted(set(codes)))


def withholding(diagnostics: Iterable[Diagnostic], accept: Collection[str]) -> tuple[str, ...]:
    """Return the codes that withhold the answer: those that are unsafe and not accepted."""
    codes = (found.code for found in diagnostics if found.unsafe and found.code not in accept)
    return tuple(dict.fromkeys(codes))


def warn_of_unsafe(diagnostics: Iterable[Diagnostic], known: Collection[str]) -> None:
    """Issue a `ComparisonWarning` for each unsafe diagnostic whose code is not `known`.

    `known` holds the codes that were accepted, or already warned of.
    """
    for diagnostic in diagnostics:
        if diagnostic.unsafe and diagnostic.code not in known:
            warn(f"{diagnostic.message} [{diagnostic.code}]")


def announce(diagnostics: Iterable[Diagnostic], accept: Collection[str]) -> None:
    """Warn of the notes as well, for a result that keeps no diagnostics."""
    for diagnostic in diagnostics:
        if not diagnostic.unsafe:
            notify(diagnostic.message)
        warn_of_unsafe([diagnostic], known=accept)


def inherited(code: str, datasets: Sequence[Any], n_datasets: int) -> Diagnostic:
    """Return a benchmark's diagnostic for a code that withheld the results of some `datasets`.

    It is unsafe if they are at least half of all `n_datasets`.
    """
    return Diagnostic(
        code,
        f"The scores of {counted(len(datasets), 'data set')} ({listed(datasets)}) come from "
        f"results with the warning {code}; read it before you rely on the ranking.",
        unsafe=2 * len(datasets) >= n_datasets,  # then it is the typical data set's
    )


def averaged(findings: Findings) -> list[str]:
    """Say how many rows of a long table each score is the mean of, if any has several."""
    found = findings.get("unlike_samples", {})
    if "counts" not in found:
        return []
    counts = " to ".join(f"{count:,}" for count in dict.fromkeys(found["counts"]))
    return [f"A model's score on each {found.get('unit', 'example')} is the mean of {counts} rows."]


def causes_of(codes: Iterable[str]) -> str:
    """Say in a few words why these codes withhold an answer."""
    return ", and ".join(CATALOGUE[code].cause for code in codes)
