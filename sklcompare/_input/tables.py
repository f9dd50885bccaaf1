"""Tables of scores as people hold them, and the layouts that would be misread.

Every function that takes scores instead of models comes here to read a frame or a dict into
columns. The headings and the values are then searched for what is no model's score: folds, metrics,
summaries, losses, or a long table. What has no sensible reading is refused, and what is only in
doubt is returned as a finding, for the catalogue of diagnostics to word.
"""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from .._text import listed, quoted
from .._typing import Array
from .frames import check_same_order, index_levels, row_labels, take
from .validation import check_length, check_numbers, is_missing

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
NO_HEADING = re.compile(r"Unnamed: \d+|")  # as pandas and polars read an empty one

_SPLIT = r"(cv|k|outer)?[\W_]*(fold|split|resample|rep|repeat|repetition|run|seed|iter|iteration)"
# "Fold 3", "rep2", "Fold01.Rep2", "split0_test_score"; but not "5-fold stack".
SPLIT_LABEL = re.compile(rf"([\W_]*{_SPLIT}[\W_]*\d+)+(_test_.+)?", re.IGNORECASE)
# The heading of a column that tells which split a row is of.
SPLIT_HEADING = re.compile(rf"{_SPLIT}s?([\W_]*(id|idx|index|no|num|number))?", re.IGNORECASE)
MODEL_HEADING = re.compile(
    "model|method|algo|classifier|regressor|learner|estimator|framework|system", re.IGNORECASE
)
MODELS_HEADING = re.compile(
    rf"({MODEL_HEADING.pattern})(rithm)?s?([\W_]*(name|id))?", re.IGNORECASE
)
METRIC_HEADING = re.compile(
    r"((test|train|val|cv|mean|neg|balanced)[\W_]*)*"
    r"(score|result|value|acc|accuracy|(roc[\W_]*)?auc|f1|precision|prec|recall|kappa|mcc"
    r"|roc|sens|sensitivity|spec|specificity|rsquared|brier"
    r"|r?mse|rmsle|mae|mape|r2|(log[\W_]*)?loss|error)([\W_]*(score|macro|micro|weighted))?\.?",
    re.IGNORECASE,
)
SUMMARY_LABEL = re.compile(
    r"(mean|average|avg|median|total|overall)([\W_]+(rank|score|accuracy)s?)?"
    r"|(std?|standard)[\W_]*(dev|deviation|err|error)|std|sd|sem|var|variance"
    r"|min|max|minimum|maximum|sum|count|mean[\W_]+(std|sd)",
    re.IGNORECASE,
)
TOTALS = {"mean", "std", "average", "avg", "total", "overall", "all"}
LOSS_WORD = re.compile(
    r"\b((log)?loss|err|error|r?msl?e|ma[sp]?e|smape|brier|deviance|perplexity|ppl|nll|wer|cer"
    r"|crps)(?:e?s)?\b"
)
# A negated loss, a share of a loss explained, and what a model was trained with or is made of.
NO_LOSS = re.compile(
    r"\b(neg|negative|negated|d2|error correct\w*"
    r"|(focal|hinge|dice|huber|triplet|contrastive|center|margin|perceptual) loss)\b"
)
TIME_HEADING = re.compile(
    r"((fit|score|train|training|test|predict|inference|run|wall|cpu|total|mean|elapsed) ?)*"
    r"(time|seconds|secs?|duration|elapsed|latency)( (in )?(s|ms|secs?|seconds|min|minutes))?"
)


def column_names(table: Any) -> list[Any] | None:
    """Return the keys of a dict or the headings of a pandas, polars or Arrow table, else None."""
    if isinstance(table, Mapping):
        return list(table)
    # Arrow's `columns` are the columns themselves.
    names = getattr(table, "column_names" if hasattr(table, "num_columns") else "columns", None)
    return None if names is None else list(names)


def read_columns(name: str, table: Any) -> dict[Any, Any]:
    """Return {heading: column}, each column in the table's own container."""
    names = column_names(table)
    if names is None:
        raise TypeError(f"{name} must be a dict or a data frame; got {type(table).__name__}.")
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise ValueError(f"{name} holds the name {twice!r} twice; make the names differ.")
    if len(names) == 1 and not isinstance(table, Mapping):
        _refuse_unsplit_heading(name, str(names[0]))
    return {key: table[key] for key in names}


def read_score_columns(name: str, table: Any) -> dict[Any, Any]:
    """Read a table that must hold numbers, so that a row of only words is its real header."""
    columns = read_columns(name, table)
    if isinstance(table, Mapping):
        return columns
    heads = [cells_of(take(cells, np.arange(min(len(cells), 10)))) for cells in columns.values()]
    has_gaps = any(NO_HEADING.fullmatch(str(heading)) for heading in columns)
    for row, row_below in itertools.pairwise(zip(*heads, strict=True)):
        cells = [cell for cell in row if not (has_gaps and is_missing(cell))]
        has_numbers_below = any(re.match(r"\W*\d", x) for x in row_below if isinstance(x, str))
        if cells and all(map(is_word, cells)) and has_numbers_below:
            raise ValueError(
                f"{name} has a row of only text ({listed(cells, 3)}). If those are its headings, "
                "with other lines above them in the file, read it with skiprows."
            )
    return columns


def _refuse_unsplit_heading(name: str, heading: str) -> None:
    separator = max(SEPARATORS, key=heading.count)
    if separator in heading:
        raise ValueError(
            f"{name} has one column, {quoted(heading)}, so its file seems to be separated "
            f"by {SEPARATORS[separator]}. Read it with pandas.read_csv(path, sep={separator!r})."
        )


def check_same_columns(inputs: Iterable[Any]) -> None:
    orders = {tuple(names) for part in inputs if (names := column_names(part))}
    if len(set(map(frozenset, orders))) < len(orders):
        raise ValueError(
            "y_true and the predictions hold the same columns in different orders, so it is "
            "ambiguous which labels belong together. Select them in one order."
        )


def is_word(cell: Any) -> bool:
    return isinstance(cell, str) and re.match(r"\s*[^\W\d]", cell) is not None


def as_words(label: Hashable) -> str:
    """Spell "glm~LogLoss" and ("glm", "log_loss") alike, as "glm log loss"."""
    return " ".join(re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", str(label))).lower().strip()


def is_fold(label: Hashable) -> bool:
    # "run 1" and "iter 100" may as well be models.
    is_split = SPLIT_LABEL.fullmatch(str(label).strip())
    return bool(is_split and re.search("fold|split|resample", str(label), re.IGNORECASE))


def is_metric(label: Hashable) -> bool:
    return METRIC_HEADING.fullmatch(str(label).strip()) is not None


def is_split_heading(label: Hashable) -> bool:
    return SPLIT_HEADING.fullmatch(str(label).strip(" :")) is not None


def is_summary(label: Hashable) -> bool:
    if isinstance(label, tuple):  # of a MultiIndex
        return any(map(is_summary, label))
    return isinstance(label, str) and SUMMARY_LABEL.fullmatch(label.strip(" .:")) is not None


def are_folds(labels: Collection[Any]) -> bool:
    """Tell whether at least half of the labels name folds, the first ones among them."""
    folds = list(filter(is_fold, labels))
    has_number_one = any(re.search(r"\D0*1(?!\d)", fold) for fold in folds)
    return has_number_one and len(folds) >= max(2, len(labels) / 2)


def has_numbered_folds(table: Any) -> bool:
    """Tell the headings 0, 1, 2 beside a title such as "folds:", or under one from a pivot."""
    headings = [str(heading).strip() for heading in column_names(table) or ()]
    beside = [*headings, *(str(heading) for heading, _ in index_levels(table))]
    # Plain "fold" beside them numbers the rows.
    titles = [title for title in beside if title.endswith(("s", ":"))]
    titles += getattr(getattr(table, "columns", None), "names", [])
    are_numbered = sum(map(str.isdigit, headings)) >= max(2, len(headings) / 2)
    return are_numbered and any(map(is_split_heading, titles))


def refuse_mixed_metrics(name: str, headings: Collection[Any]) -> None:
    """Refuse a column for each model and metric, such as glm_Accuracy and glm_Sens."""
    splits = [_model_and_metric(heading) for heading in headings]
    models = Counter(model for model, metric in splits if metric)
    metrics = sorted({metric for _, metric in splits if metric})
    if len(metrics) < 2 or len(models) == models.total():
        return
    # One network may have been trained with several losses, and be named for them.
    are_objectives = all(map(LOSS_WORD.search, metrics))
    is_grid = len(models) > 1 and min(models.values()) > 1
    if is_grid or (models.total() == len(splits) and not are_objectives):
        raise ValueError(
            f"The columns of {name} hold several metrics ({listed(metrics)}), which would be "
            "ranked against each other. Keep the columns of one metric; if they are all models, "
            "rename them."
        )


def _model_and_metric(heading: Hashable) -> tuple[str, str]:
    """Split a heading that starts or ends with a metric; the metric is empty if it does not."""
    words = as_words(heading).split()
    for cut in range(1, len(words)):
        for model, metric in [(words[:cut], words[cut:]), (words[-cut:], words[:-cut])]:
            if is_metric(" ".join(metric)) or TIME_HEADING.fullmatch(" ".join(metric)):
                return " ".join(model), " ".join(metric)
    return str(heading), ""


def inspect_scores(
    names: Sequence[str], scores: Array, *, greater_is_better: bool | None, heading: Hashable = None
) -> dict[str, dict[str, Any]]:
    """Return the findings on bare scores of shape (n_rows, n_models).

    `heading` is that of a long table's scores, which then says what they are.
    """
    # The models' means give the scale, since one example's loss may be of any size.
    findings = of_fractions(np.nansum(scores / len(scores), axis=0))
    if greater_is_better is None:
        greater_is_better = True
        if loss := find_loss(names if heading is None else [heading], scores):
            findings["looks_like_loss"] = {} if loss == "rank" else {"word": loss}
    if columns := find_other_scale(names, scores, greater_is_better=greater_is_better):
        findings["other_scale"] = {"columns": columns}
    return findings


def of_fractions(scores: Array) -> dict[str, dict[str, Any]]:
    """Note that bare scores lie within ±1, so that a large ROPE was probably meant in per cent."""
    return {} if (abs(scores) > 1).any() else {"wide_rope": {"are_fractions": True}}


def loss_in_names(names: Iterable[Any], scores: Array) -> str | None:
    """Return the loss that every name holds. If no score is positive, it has been negated."""
    if not (scores > 0).any():
        return None
    texts = list(map(as_words, names))
    losses = [{match[1] for match in LOSS_WORD.finditer(text)} for text in texts]
    if texts and (shared := set.intersection(*losses)) and not any(map(NO_LOSS.search, texts)):
        return str(min(shared))
    return None


def find_loss(names: Iterable[Any], scores: Array) -> str | None:
    """Return that loss, or "rank" if every row of (n_rows, n_models) ranks the models."""
    if loss := loss_in_names(names, scores):
        return loss
    if (scores > 0).any() and np.nanmin(scores) == 1 < np.nanmax(scores) <= scores.shape[1]:
        for ties in ("average", "min"):
            if np.array_equal(
                rankdata(scores, ties, axis=1, nan_policy="omit"), scores, equal_nan=True
            ):
                return "rank"
    return None


def find_other_scale(names: Sequence[str], scores: Array, *, greater_is_better: bool) -> list[str]:
    """Return the columns that seem to hold something else than the others do.

    `scores` has shape (n_rows, n_models). A dummy or a diverged model is far from the others
    too, so distance counts only in a column that it would put first, or if it is a hundredfold.
    """
    is_time = np.array([TIME_HEADING.fullmatch(as_words(name)) is not None for name in names])
    scores = scores[~np.isnan(scores).any(axis=1)]
    if is_time.any() or len(scores) < 2:
        return [] if is_time.all() else list(itertools.compress(names, is_time))

    sizes = abs(scores)
    is_fraction = sizes.max(axis=0) <= 1
    if is_fraction.any() and not is_fraction.all() and sizes.max() <= 100:
        large = scores[:, ~is_fraction].mean(axis=1, keepdims=True)
        small = scores[:, is_fraction]
        ratios = large.mean() / np.maximum(small.mean(axis=0), 1e-9)
        is_always_apart = np.mean((large >= 10 * small) | (large == 0), axis=0) >= 0.8
        if (is_always_apart & (ratios >= 40) & (ratios <= 250)).any():  # per cent beside fractions
            is_odd = is_fraction if is_fraction.mean() < 0.5 else ~is_fraction
            return list(itertools.compress(names, is_odd))

    top = int(np.median(scores, axis=0).argmax())
    others = np.delete(scores, top, axis=1)
    if not greater_is_better or others.shape[1] < 2:
        return []
    if scores[:, top].max() > 1 and np.isin(others, (0, 1)).all():  # levels beside right or wrong
        return [names[top]]
    # Scores out of 1 leave less room for a true lead.
    bound = 2.0 if others.max() <= 1 else 10 * np.maximum(others.max(axis=1), 0.1)
    return [names[top]] if np.mean(scores[:, top] > bound) >= 0.8 else []


def refuse_summary_rows(name: str, labels: Iterable[Any]) -> None:
    _refuse_summaries(name, list(dict.fromkeys(filter(is_summary, labels))))


def _refuse_summaries(name: str, found: list[Any]) -> None:
    if found:
        raise ValueError(
            f"{name} has rows that sum up the others, labelled {listed(list(map(repr, found)))}, "
            "which would be tested as if they were scores. Drop them."
        )


def is_total(label: Hashable) -> bool:
    """Tell the label of an evaluation tool's last row. "max" or "count" may name an example."""
    if isinstance(label, tuple):  # of several columns
        return any(map(is_total, label))
    return isinstance(label, str) and label.strip().lower() in TOTALS


def refuse_total_row(name: str, scores: Any) -> None:
    """Refuse per-example scores in pandas whose last row sums up the others."""
    for _, labels in index_levels(scores):
        if len(labels) > 2 and is_total(labels[-1]) and not is_total(labels[0]):
            _refuse_summaries(name, list(filter(is_total, labels[-2:])))


def list_columns(headings: Iterable[Any]) -> str:
    return f"Its columns are {listed(list(map(quoted, headings)), 20)}."


def refuse_long_table(
    name: str, table: Any, *, function: str = "compare_scores", unit: str = "split"
) -> None:
    """Refuse a table with a row for each score, and show the arguments that read it."""
    columns = read_columns(name, table)
    n_numeric = sum(np.asarray(column).dtype.kind in "biuf" for column in columns.values())
    # Repeats in an index may also name the site or the year that each split held out.
    has_long_headings = n_numeric == 1 or any(map(is_split_heading, columns))
    has_long_headings |= any(map(is_metric, columns))
    levels = [
        (heading, level)
        for heading, level in index_levels(table)
        if has_long_headings or MODEL_HEADING.search(str(heading))
    ]
    if any(_names_models(heading, column) for heading, column in [*columns.items(), *levels]):
        headings = [heading for heading, _ in index_levels(table) if heading is not None]
        raise ValueError(
            f"{name} seems to be a long table, with a row for each score. Name its columns, as in "
            f"{function}(table, model=..., {unit}=..., score=...). "
            f"{list_columns([*headings, *columns])}"
        )


def _names_models(heading: Hashable, column: Any) -> bool:
    """Tell a column of a few names that recur, other than those of splits."""
    cells = np.asarray(column)
    if cells.ndim != 1 or is_split_heading(heading):
        return False
    if cells.dtype.kind in "iu" and MODELS_HEADING.fullmatch(str(heading)):
        counts = np.unique(cells, return_counts=True)[1]  # numbered models have equal shares
        return bool(cells.max() > 1 and len(counts) > 1 and counts.min() == counts.max() > 1)
    if cells.dtype.kind not in "OU":
        return False
    # Numbers that were read as text, such as "0,85" and "85%", are no names.
    names = {cell if isinstance(cell, str) else "" for cell in cells.tolist()}
    return (
        2 <= len(names) <= 0.6 * len(cells)
        and all(re.search(r"[^\W\d]", name) for name in names)
        and not all(map(SPLIT_LABEL.fullmatch, names))
    )


def cells_of(column: Any) -> list[Any]:
    cells: list[Any] = np.asarray(column, dtype=object).ravel().tolist()
    return cells


def _check_scores(name: str, values: Any) -> Array:
    """Read one model's scores on the splits."""
    refuse_summary_rows(name, row_labels(values))
    return check_numbers(name, values)


def check_fold_scores(inputs: Mapping[str, Any]) -> list[Array]:
    """Read several models' scores on the same splits."""
    scores = {name: _check_scores(name, values) for name, values in inputs.items()}
    first = next(iter(scores))
    for name, values in scores.items():
        check_length(name, len(values), first, len(scores[first]))
    check_same_order(**inputs)
    if all(map(_ends_in_mean_and_deviation, scores.values())):
        raise ValueError(
            f"The last two values of {first} are the mean and the standard deviation of those "
            "before them, and would be tested as if they were scores. Drop them for every model."
        )
    return list(scores.values())


def _ends_in_mean_and_deviation(values: Array) -> bool:
    """Recognise summary rows that have lost their labels."""
    if len(values) < 5 or not values.any():
        return False
    *scores, mean, deviation = values / abs(values).max()
    spreads = np.array([np.std(scores), np.std(scores, ddof=1)])
    slack = 0.02 * spreads[0]  # for the rounding of a printed table
    return bool(abs(mean - np.mean(scores)) < slack and abs(deviation - spreads).min() < slack)
