"""The package's warning, and the two ways in which it warns.

`warn` is for an answer that is withheld, and `notify` for anything else. Both point at the user's
own line.
"""

import inspect
import warnings
from typing import NoReturn


class ComparisonWarning(UserWarning):
    """A comparison ran, but its answer may mislead, and so is withheld.

    A race cannot withhold its winner. It refuses the gravest causes, and only warns of the rest.

    Its text ends in the diagnostic's ``[code]``. No answer depends on whether it is filtered.

    See Also
    --------
    Diagnostic : The same finding, kept in a result.

    Examples
    --------
    >>> import warnings
    >>> from sklcompare import compare_per_example
    >>> new, old = [1] * 30 + [0] * 10, [0] * 40
    >>> with warnings.catch_warnings(action="ignore"):
    ...     result = compare_per_example(new, old, confidence_level=0.05)
    >>> result.withheld, result.verdict
    (('low_confidence',), 'inconclusive')

    Accept a code that you have looked into:

    >>> result.retest(accept=["low_confidence"]).verdict
    'a_better'
    """


def warn(message: str) -> None:
    """Say why an answer is withheld."""
    _warn_at_users_line(message, ComparisonWarning)


def notify(message: str, category: type[Warning] = UserWarning) -> None:
    """Say something about a run whose answer stands."""
    _warn_at_users_line(message, category)


def _warn_at_users_line(message: str, category: type[Warning]) -> None:
    """Warn from the first frame outside the package, however deep within it the call is."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("sklcompare."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


class NeitherTrueNorFalse:
    """A base for answers, which refuse `bool` so that ``assert answer`` cannot pass unheard."""

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"A {type(self).__name__} is neither true nor false, and an assert of it would always "
            "pass. Gate on an attribute such as a_not_worse or pvalue, or call a comparison's "
            "assert_not_worse(). To tell whether there is one, compare it with None."
        )
