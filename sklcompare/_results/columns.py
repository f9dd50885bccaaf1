"""The numbers of a test that go into data frames and to trackers.

The pair and the leaderboard build their ``to_frame`` and ``to_metrics`` from these, so that a
column has the same name in both.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from .._decision.slices import Slice
from .._decision.ttest import TTestResult
from .._metrics.confusion import Confusion
from .._metrics.own_score import Score
from .._report.data import frame, public_fields

if TYPE_CHECKING:
    import pandas as pd

    from .pair import Pair

# The fields of a test that mean something only under cross-validation.
OF_SPLITS = ("n_folds", "n_splits", "test_train_ratio", "borderline")


# The fields of a test that a tracker is given.
TTEST_METRICS = (
    *("mean_a", "mean_b", "mean_difference", "low", "high", "rope", "pvalue"),
    *("prob_a_better", "prob_equivalent", "prob_b_better"),
    *("a_not_worse", "b_not_worse", "borderline"),
)


def ttest_metrics(test: TTestResult) -> dict[str, Any]:
    return {name: getattr(test, name) for name in TTEST_METRICS}


def ttest_columns(test: TTestResult) -> dict[str, Any]:
    """Return a test's public fields, without those that do not apply to its setting."""
    columns = public_fields(test)
    if test.n_splits is None:  # a held-out set
        return {name: value for name, value in columns.items() if name not in OF_SPLITS}
    return columns


def score_columns(model: str, metric: str, score: Score) -> dict[str, Any]:
    ends = {"low": score.low, "high": score.high}
    return {"model": model, "metric": metric, "score": score.value, **ends}


def confusion_frame(confusion: Confusion, names: Sequence[str]) -> pd.DataFrame:
    """Return a line for each of these models and each pair of labels, which are sorted."""
    labels, counts = confusion
    order = sorted(range(len(labels)), key=labels.__getitem__)
    return frame(
        {"model": name, "true": labels[i], "predicted": labels[j], "count": counts[name][i, j]}
        for name, i, j in product(names, order, order)
    )


def baseline_columns(pair: Pair) -> dict[str, Any]:
    """Return the row of a data frame for one model against the baseline.

    The pair's gates read every metric and segment, and replace those of the main metric's test.
    """
    columns = {"model": pair.names[0], "baseline": pair.names[1], **ttest_columns(pair.ttest)}
    del columns["names"]
    gates = {"a_not_worse": pair.a_not_worse, "b_not_worse": pair.b_not_worse}
    return columns | gates | {"withheld": pair.withheld}


def slice_columns(part: Slice) -> dict[str, Any]:
    """Return a slice's row of a data frame.

    Its own verdict allows for the number of slices, and replaces that of its test.
    """
    own = {"n_rows": part.n_rows, "verdict": part.verdict, "adjusted_pvalue": part.adjusted_pvalue}
    # The first `own` puts its columns in front, and the last makes its values win.
    return own | (ttest_columns(part.ttest) if part.ttest is not None else {}) | own
