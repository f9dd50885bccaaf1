"""What a race does about unsafe diagnostics, before any fit.

A comparison would withhold its answer, but a search must return a winner. So a race refuses what
the catalogue gives a ``race_refusal``, and warns of the rest. It gives no notes.
"""

from collections.abc import Mapping
from typing import Any

from .._decision.catalogue import CATALOGUE, Case, Findings
from .._decision.diagnostics import diagnose, warn_of_unsafe, withholding
from .._decision.options import check_options
from ..exceptions import notify

# These are refused only in folds that the race shuffled. A splitter was the user's own choice.
OF_OWN_FOLDS = ("duplicate_rows", "repeated_ids")


def refuse_or_warn(
    findings: Findings, names: Mapping[int, str], metric: str, *, accept: Any, is_shuffled: bool
) -> None:
    """Raise or warn for each unsafe finding whose code is not in `accept`.

    `metric` is the one that is raced on. `is_shuffled` says that the race drew its own folds.
    """
    # A race asks no question, so it takes the options that never raise a doubt of their own.
    options = check_options(rope=0.0, relative_rope=False, confidence_level=0.95, accept=accept)
    case = Case(names=list(names.values()), metric=metric, metrics=[metric], options=options)
    diagnostics = diagnose(case, findings)
    for code in withholding(diagnostics, options.accept):
        if (refusal := CATALOGUE[code].race_refusal) and (is_shuffled or code not in OF_OWN_FOLDS):
            raise ValueError(
                f"{refusal.format(**findings[code])} If you have looked into it, pass "
                f"accept=[{code!r}]."
            )
    warn_of_unsafe(diagnostics, known=options.accept)
    for found in diagnostics:  # a race has no report in which to note a check that could not run
        if found.code == "unchecked_copies" and found.code not in options.accept:
            notify(found.message)
