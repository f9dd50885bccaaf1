"""Each row's out-of-fold loss, for the table of rows and for the check of a few huge losses."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.special import xlogy

from .._decision.catalogue import Case, Findings
from .._holdout.checks import MIN_EFFECTIVE_N, MIN_UNITS_TO_TELL
from .._input.labels import Encoded
from .._metrics import labels, means
from .._metrics.closed_scores import as_taken
from .._metrics.counts import LabelTotals
from .._metrics.jackknife import Deletions, influence_of, ratio
from .._metrics.table import known_of
from .._typing import Array
from .outputs import in_round
from .record import CVRecord

# The rows that are named must hold this share of a model's loss, which is also so many times their
# share of the rows. Each has a gap of at least this share of the largest. All are judgements.
MIN_LOSS_SHARE, MIN_TIMES_TYPICAL, MIN_GAP_SHARE = 0.2, 10, 0.2

# For the metrics that a few rows can sway: what each row's loss is called, and a steadier metric.
SWAYED = {
    **dict.fromkeys(
        ["r2", "explained_variance", "neg_mean_squared_error", "neg_root_mean_squared_error"],
        ("squared error", "neg_mean_absolute_error"),
    ),
    "neg_mean_absolute_error": ("absolute error", "neg_median_absolute_error"),
    "neg_mean_absolute_percentage_error": ("percentage error", "neg_mean_absolute_error"),
    "neg_mean_squared_log_error": ("squared log error", "neg_mean_absolute_error"),
    "neg_mean_poisson_deviance": ("deviance", "neg_mean_absolute_error"),
    "neg_mean_gamma_deviance": ("deviance", "neg_mean_absolute_error"),
    "neg_log_loss": ("log loss", "neg_brier_score"),
}


def _poisson_deviance(truth: Array, predicted: Array) -> Array:
    return np.asarray(2 * (xlogy(truth, truth / predicted) - truth + predicted))


# The losses of a regression's rows, for the metrics that are their mean. Any other has the square.
OF_NUMBERS: dict[str, Callable[[Array, Array], Array]] = {
    "neg_mean_absolute_error": means.absolute_error,
    "neg_mean_absolute_percentage_error": means.percentage_error,
    "neg_mean_squared_log_error": lambda y, found: (np.log1p(y) - np.log1p(found)) ** 2,
    "neg_mean_poisson_deviance": _poisson_deviance,
    "neg_mean_gamma_deviance": lambda y, found: 2 * (np.log(found / y) + y / found - 1),
}
OF_PROBABILITIES = ("neg_log_loss", "neg_brier_score")
# The scores of a multilabel target's rows, from the counts of each row's own labels.
OF_LABEL_SETS: dict[str, labels.OfLabel] = {
    "precision_samples": labels.precision,
    "recall_samples": labels.recall,
    "f1_samples": labels.f1,
    "jaccard_samples": lambda row: ratio(row.hits, row.predicted + row.true - row.hits),
}


def row_losses(record: CVRecord, metric: str, model: int) -> Array:
    """Return one model's loss on each row, as the mean over the repeats that tested it, or NaN.

    It is the metric's own where that is a mean over rows whose outputs were kept. Otherwise it is
    the error rate or the squared error.
    """
    assert record.splits
    tested = record.splits.tested()
    total = np.zeros(tested.shape[1])
    # A row that a repeat did not test holds 0, which is outside the domain of some losses.
    with np.errstate(all="ignore"):
        for repeat, flags in enumerate(tested):
            np.add(total, _in_repeat(record, metric, model, repeat), out=total, where=flags)
        return np.asarray(total / tested.sum(axis=0))


def _in_repeat(record: CVRecord, metric: str, model: int, repeat: int) -> Array:
    run, scorer = record.run, record.scorer_names.get(metric, "")
    assert run
    assert run.y is not None
    outputs = in_round(run.outputs_of(model), repeat)
    y, predicted = run.y, outputs["predict"]
    if not (isinstance(y, Encoded) and isinstance(predicted, Encoded)):
        losses = OF_NUMBERS.get(scorer, means.squared_error)(np.asarray(y), np.asarray(predicted))
        return np.asarray(losses.reshape(len(losses), -1).mean(axis=1))
    if scorer in OF_PROBABILITIES and (taken := as_taken(known_of(scorer), y, outputs, None)):
        log_loss = partial(means.log_loss, eps=float(np.finfo(taken.output.dtype).eps))
        of_rows = log_loss if scorer == "neg_log_loss" else means.brier_loss
        return of_rows(taken.truth, np.nan_to_num(taken.output))
    if scorer in OF_LABEL_SETS:
        true, found = (x.codes == y.values.index(1) for x in (y, predicted))
        counts = LabelTotals(*(flags.sum(axis=1) for flags in (true & found, found, true)))
        return 1 - OF_LABEL_SETS[scorer](counts)
    scores = outputs.get("decision_function", outputs.get("predict_proba"))
    if scorer == "top_k_accuracy" and len(y.values) > 2 and isinstance(scores, np.ndarray):
        best_two = scores.argsort(axis=1, kind="stable")[:, -2:]  # scikit-learn's k is 2
        return np.asarray((best_two != y.codes_in(sorted(y.values))[:, np.newaxis]).all(axis=1))
    # Of several outputs, accuracy counts a row as wrong if any of them is.
    return np.asarray((y.codes != predicted.codes).reshape(len(y.codes), -1).any(axis=1))


def of_huge_losses(record: CVRecord, case: Case) -> Findings:
    """Find the few rows that carry the noise of a comparison which the main metric leaves open."""
    run, scorer = record.run, record.scorer_names.get(case.metric, "")
    if not run or run.predictions is None or scorer not in SWAYED:
        return {}
    is_of_labels = isinstance(run.y, Encoded)
    if is_of_labels != (scorer in OF_PROBABILITIES) or (is_of_labels and run.keeping != "kept"):
        return {}
    weights = run.weights.get(case.metric, 1)

    @cache
    def losses_of(model: int) -> Array:
        return np.asarray(row_losses(record, case.metric, model) * weights)

    for (a, b, _), test in case.ttests[case.metric].items():
        if a == b or test.verdict != "inconclusive":
            continue
        gaps = losses_of(a) - losses_of(b)
        if len(rows := _dominant_rows(gaps)):
            model = a if gaps[rows].sum() > 0 else b
            share = float(losses_of(model)[rows].sum() / np.nansum(losses_of(model)))
            if share >= max(MIN_LOSS_SHARE, MIN_TIMES_TYPICAL * len(rows) / len(gaps)):
                loss, steadier = SWAYED[scorer]
                values = {"rows": rows.tolist(), "model": model, "share": share, "loss": loss}
                found = {"metrics": [case.metric], "unit": "row", "steadier": steadier}
                return {"few_rows_dominate": found | values}
    return {}


def _dominant_rows(gaps: Array) -> Array:
    """Return the rows that carry the variance of the gaps in loss, largest first, if few."""
    known = np.flatnonzero(np.isfinite(gaps))
    if len(known) < MIN_UNITS_TO_TELL:
        return known[:0]
    if influence_of(Deletions(np.zeros(1), gaps[known]), len(known)).effective_n >= MIN_EFFECTIVE_N:
        return known[:0]
    sizes = abs(gaps[known])
    large = np.flatnonzero(sizes >= MIN_GAP_SHARE * sizes.max())
    return known[large[np.argsort(-sizes[large], kind="stable")[:MIN_EFFECTIVE_N]]]
