"""Rows that are no data set, and columns that are no model."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .._tables import are_folds, is_metric, is_summary, refuse_summary_rows
from .._text import listed, quoted
from .._validation import Array

# The rows that papers put under their tables, beside the usual means.
TALLY_LABEL = re.compile(
    r"(no|n|num|number|total)?[\W_]*(of )?(wins?|best|1st)|ranks?|ranking|all( data ?sets)?"
    r"|(avg|average|geo\w*|mean)[\W_]*(mean|ranks?|ranking|acc\w*|auc|error|rmse)"
    r"|w(ins?)?\W+(t|d|ties?|draws?)\W+l(oss(es)?)?",
    re.IGNORECASE,
)
DEVIATION_HEADING = re.compile(r"(?<![a-z])(std|sd|se|sem|stdev|stddev)(?![a-z])", re.IGNORECASE)
FOLDS = (
    "Folds share their rows, so they are not independent data sets. On one data set, use "
    "compare_scores, with a column for each model and a row for each fold."
)


def check_labels(datasets: Sequence[Any], models: Collection[Any]) -> None:
    for where, labels in [("rows", datasets), ("columns", models)]:
        if are_folds(labels):
            example = quoted(next(iter(labels)))
            raise ValueError(f"The {where} of scores are folds, such as {example}. {FOLDS}")
    if len(models) > 1 and all(map(is_metric, models)):
        raise ValueError(
            f"The columns of scores are metrics ({listed(list(models))}), and would be "
            "ranked as models. Choose one metric, and give each model a column."
        )
    refuse_summary_rows("scores", datasets)
    texts = [str(label).strip() for label in datasets]
    if tallies := [quoted(text) for text in texts if TALLY_LABEL.fullmatch(text.strip("#.: "))]:
        raise ValueError(
            f"scores has rows that sum up the others, labelled {listed(tallies)}, which would be "
            "tested as if they were data sets. Drop them, or rename a data set of that name."
        )
    for label, count in Counter(texts).most_common(1):
        if count > 1:
            raise ValueError(
                f"scores holds the data set {quoted(label)} {count} times, and each may count only "
                "once. Drop the repeats, or average its folds or runs, as with groupby(...).mean()."
            )


def check_columns(names: Sequence[str], scores: Array, *, are_integers: Sequence[bool]) -> None:
    """Refuse ids, sizes, deviations and summaries, any of which could lead the ranking."""
    is_absent = np.isnan(scores)
    if empty := [name for name, cells in zip(names, is_absent.T, strict=True) if cells.all()]:
        raise ValueError(f"scores has no score at all for {quoted(empty[0])}. Drop that column.")
    if len(scores := scores[~is_absent.any(axis=1)]) < 2:
        return
    is_whole = (scores == scores.round()).all(axis=0)
    is_named = np.array([is_summary(name) or name.lower() == "best" for name in names])
    for column, (name, values) in enumerate(zip(names, scores.T, strict=True)):
        advice = "Drop that column."
        if is_whole[column] and _are_ids(values, scores[:, ~is_whole], are_integers[column]):
            what = "whole numbers beside fractional scores, as ids and sizes do"
            advice = "Drop that column, or make it the index; if they are scores, give floats."
        elif DEVIATION_HEADING.search(name) and _are_small(values, scores):
            what = "standard deviations"
        elif is_named[column] and (
            _sum_up(values, np.delete(scores, column, axis=1))
            or _sum_up(values, scores[:, ~is_named])
        ):
            what = "a summary of the other columns"
        else:
            continue
        raise ValueError(f"{quoted(name)} would be ranked as a model, but holds {what}. {advice}")


def _are_ids(values: Array, fractional: Array, is_integer: bool) -> bool:
    if not fractional.size or values.max() <= 1:  # a model may score 0 or 1 every time
        return False
    low, high = abs(fractional).min(axis=1) / 1.5, abs(fractional).max(axis=1) * 1.5
    if len(set(values)) < len(values):
        return bool(np.mean(values > high) > 0.5)
    return is_integer or bool(np.mean((values < low) | (values > high)) >= 0.5)


def _are_small(values: Array, scores: Array) -> bool:
    return bool(values.min() >= 0 and np.mean(values < abs(scores).max(axis=1) / 2) > 0.5)


def _sum_up(values: Array, scores: Array) -> bool:
    if scores.shape[1] < 2 or len(values) < 3:
        return False
    # A printed table is rounded in its last decimal.
    decimals = next((n for n in range(9) if (values == values.round(n)).all()), 9)
    tolerance = min(10.0**-decimals, np.median(np.ptp(scores, axis=1)) / 4)
    summaries = np.mean, np.median, np.max, np.min, np.sum
    return any(abs(values - summary(scores, axis=1)).max() < tolerance for summary in summaries)
