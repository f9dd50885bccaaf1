"""The package's warning."""

import inspect
import warnings


class ComparisonWarning(UserWarning):
    """A comparison ran, but its answer may mislead.

    The warning of an unsafe diagnostic ends in its ``[code]``, which a filter can match.

    See Also
    --------
    Diagnostic : The same doubts, kept in a result.

    Examples
    --------
    Make every such warning an error, as a release gate should:

    >>> import warnings
    >>> from sklcompare import ComparisonWarning, correlated_ttest
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", ComparisonWarning)
    ...     correlated_ttest([0.9, 0.8], [0.8, 0.7], n_folds=2)
    Traceback (most recent call last):
    sklcompare.exceptions.ComparisonWarning: A and B differ by 0.1 on every split...

    Accept one code:

    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", ComparisonWarning)
    ...     warnings.filterwarnings("ignore", r".*\\[constant_difference\\]$", ComparisonWarning)
    ...     correlated_ttest([0.9, 0.8], [0.8, 0.7], n_folds=2).verdict
    'a_better'
    """


def warn(message: str) -> None:
    """Say that an answer may mislead."""
    _warn_at_users_line(message, ComparisonWarning)


def notify(message: str) -> None:
    """Say something about a run whose answer is right, which must not close a gate."""
    _warn_at_users_line(message, UserWarning)


def _warn_at_users_line(message: str, category: type[Warning]) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("sklcompare."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
