"""Reasons to doubt a result, each in one sentence that says what to do."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from .._utils.text import listed, percent, shown
from ..exceptions import warn
from .ttest import TTestResult

MAX_MAJORITY = 0.8
MIN_GROUPS = 20  # the calibration study finds excess false alarms at 10, and not at 20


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


def imbalanced_accuracy(majority_share: float) -> Iterator[Diagnostic]:
    if majority_share > MAX_MAJORITY:
        yield Diagnostic(
            "imbalanced_accuracy",
            f"One label holds {percent(majority_share)} of the rows, so accuracy can hide "
            "large differences on the others; set scoring, say to 'f1_macro' or "
            "'balanced_accuracy'.",
            unsafe=True,
        )


def constant_difference(test: TTestResult, names: Sequence[str]) -> Diagnostic:
    where, check = ("split", "splits") if test.n_splits else ("row or group", "rows")
    return Diagnostic(
        "constant_difference",
        f"{listed(names)} differ by {abs(test.mean_difference):.4g} on every {where}, so the "
        f"test sees no noise and claims a certainty that it cannot have; check that the {check} "
        "differ, and use more rows or a finer metric.",
        unsafe=True,
    )


def identical_predictions() -> Diagnostic:
    return Diagnostic(
        "identical_predictions",
        "The models never disagree on any prediction; check that they differ as you intended.",
    )


def reversed_scorers(metrics: Sequence[str], guarded: Collection[str]) -> Iterator[Diagnostic]:
    for metric in metrics:
        yield Diagnostic(
            "reversed_scorer",
            f"The scorer of {shown(metric)!r} rates perfect predictions worst, so the worse model "
            "wins on it; for a loss, give make_scorer greater_is_better=False.",
            unsafe=metric in guarded,
        )
