"""What a scorer does with made-up predictions tells what its name cannot."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics import get_scorer, get_scorer_names

from .frames import check_same_order, count_rows, labelled_like, renumbered, take, take_params
from .labels import Label, check_pos_label
from .metrics import LIKELIHOOD_RATIOS, METRICS, UNNAMED
from .scorers import (
    Scorer,
    ScorerParts,
    StandIn,
    is_sklearn_scorer,
    parts_of,
    scorer_for_rows,
    with_keywords,
    with_row_keywords,
    with_scores_of,
)
from .text import listed
from .validation import Array
from .warnings import collected_warnings

N_ROWS, N_SINGLE_ROWS = 200, 24
MAX_CLASSES = 2000  # that are each given a row and a column


class _TrueRows(NamedTuple):
    rows: Array
    truth: Array
    classes: Array | None


class Probe:
    """Tries scorers on some of the true rows. One that raises there tells nothing.

    `X` is for plain functions, `params` holds each metric's routed parameters, and `rows` the
    positions of the rows that count, unless all do.
    """

    def __init__(
        self,
        y: Any,
        *,
        classification: bool,
        X: Any = None,
        params: Mapping[str, Mapping[str, Any]] | None = None,
        rows: Array | None = None,
    ) -> None:
        self.y, self.classification, self.X, self.params = y, classification, X, params or {}
        self.n_rows = np.shape(y)[0]
        self._has_one_label_a_row = classification and np.shape(y)[1:] in ((), (1,))
        self.rows = np.arange(self.n_rows) if rows is None else rows

    def prepare(self, scorers: Mapping[str, Scorer], pos_label: Any = None) -> dict[str, Scorer]:
        """Return scorers that honour `pos_label`, to be called through `scorer_for_rows`."""
        if pos_label is not None and self._has_one_label_a_row:
            pos_label = check_pos_label(pos_label, "y", np.unique(self.y).tolist())
        return {
            metric: self._with_pos_label(metric, self._with_row_keywords(metric, scorer), pos_label)
            for metric, scorer in scorers.items()
        }

    def runs(self, scorer: Scorer) -> bool:
        return not math.isnan(self._score(UNNAMED, scorer, self._noisy))

    def reversed_metrics(self, scorers: Mapping[str, Any]) -> tuple[str, ...]:
        """Return the metrics that reward error, as a loss does whose sign was not flipped."""
        return tuple(
            name
            for metric, scorer in scorers.items()
            if callable(scorer)
            for name, single in self._single_scorers(metric, scorer)
            if self._is_reversed(metric, single)
        )

    def check_single_rows(self, scorers: Mapping[str, Any]) -> tuple[str, ...]:
        """Refuse metrics whose mean over one-row folds is another; return those not known."""
        known = {key: self._adds_over_rows(key, scorer) for key, scorer in scorers.items()}
        for metric, adds_up in known.items():
            if adds_up is False:
                raise ValueError(
                    f"Each split tests one row, on which {metric} has no meaning. Use a few folds "
                    "or a larger test_size, or a metric that is a mean over rows, such as "
                    "accuracy or neg_mean_squared_error."
                )
        return tuple(metric for metric, adds_up in known.items() if adds_up is None)

    def _with_row_keywords(self, metric: str, scorer: Scorer) -> Scorer:
        keywords = {
            name: value
            for name, value in parts_of(scorer).keywords.items()
            if count_rows(value) == self.n_rows and name != "labels"
        }
        if not keywords or self._needs_whole(metric, scorer, keywords):
            return scorer
        check_same_order(y=self.y, **{f"the scorer's {key}": x for key, x in keywords.items()})
        marked: Scorer = with_row_keywords(scorer, keywords)
        return marked

    def _needs_whole(self, metric: str, scorer: Scorer, keywords: Mapping[str, Any]) -> bool:
        """Tell keywords that pair with no rows, or that the scorer looks up by y's index."""
        places = np.arange(len(self._sample.rows)).repeat(2)[1:]  # as in a resample
        score = partial(self._score, metric, predicted=self._noisy)
        whole = score(scorer, places=places)
        if not _are_close(whole, score(scorer, places=places[::-1])):
            return False  # they pair by position
        y = take(self.y, self._sample.rows[places])
        if _are_close(whole, score(scorer, places=places, y=renumbered(y))):
            return True
        # The scorer uses the index. Slices serve it too, unless repeated ids multiply their rows.
        sliced = take_params(keywords, self._sample.rows[places], self.n_rows)
        unique = {name: renumbered(value) for name, value in sliced.items()}
        return not _are_close(
            score(with_keywords(scorer, **sliced), places=places),
            score(with_keywords(scorer, **unique), places=places, y=renumbered(y)),
        )

    def _with_pos_label(self, metric: str, scorer: Scorer, pos_label: Any) -> Any:
        parts = parts_of(scorer)
        takes_pos_label = "pos_label" in parts.parameters or "pos_label" in parts.keywords
        if not self._has_one_label_a_row or (pos_label is None and not takes_pos_label):
            return scorer
        labels = np.unique(self._sample.truth).tolist()
        if takes_pos_label and (len(labels) == 2 or not parts.is_from_sklearn):
            return _with_pos_label_keyword(metric, scorer, parts, pos_label, labels)
        if len(labels) != 2:
            return scorer

        first, last = labels
        takes_scores = bool(parts.methods) and "predict" not in parts.methods
        if parts.is_from_sklearn:
            # These take the last label for the positive one, if they have any.
            may_differ = takes_scores or parts.function.__name__ in LIKELIHOOD_RATIOS
            is_as_flags = (first, pos_label) == (0, 1)
            if may_differ and "labels" not in parts.keywords and not is_as_flags:
                return with_scores_of(scorer, pos_label, as_flags=True)
            return scorer
        if takes_scores and pos_label == first:
            of_first = with_scores_of(scorer, first, as_flags=False)
            if self._rates_higher(metric, of_first, scorer):
                return of_first
        # A function that names no label follows scikit-learn: the last one's scores, or 1.
        implied = last if takes_scores else 1
        if implied in labels and implied != pos_label and self._favours_a_label(metric, scorer):
            raise ValueError(
                f"{metric} seems to take {implied!r} for the positive label, and cannot be given "
                f"pos_label={pos_label!r}. Give its function a pos_label parameter."
            )
        return scorer

    def _rates_higher(self, metric: str, of_first: Scorer, of_last: Scorer) -> bool:
        """Tell whether perfect predictions score higher by the first label's column."""
        first, last = (self._score(metric, x, self._sample.truth) for x in (of_first, of_last))
        if math.isnan(first - last) or _are_close(first, last):
            raise ValueError(
                f"It cannot be told which label's scores {metric} expects, and the wrong ones "
                "would reverse the verdict. Give its function a pos_label parameter; it then "
                "gets the scores of that label."
            )
        return first > last

    def _favours_a_label(self, metric: str, scorer: Scorer) -> bool:
        """Tell whether the score changes where two labels trade places, true and predicted."""
        y = take(self.y, self._sample.rows)
        swapped_y, swapped_noisy = labelled_like(y, self._wrong), self._others(self._noisy)
        score = self._score(metric, scorer, self._noisy)
        swapped = self._score(metric, scorer, swapped_noisy, y=swapped_y)
        return not (math.isnan(score - swapped) or _are_close(score, swapped))

    def _single_scorers(self, metric: str, scorer: Scorer) -> Iterator[tuple[str, Scorer]]:
        """Yield the scorer by its name, or one for each key of the dict that it returns."""
        is_lone_function = metric == UNNAMED and not is_sklearn_scorer(scorer)
        result = self._call(metric, scorer, self._sample.truth) if is_lone_function else None
        if not isinstance(result, Mapping):
            yield metric, scorer
            return
        for key in result:
            yield str(key), lambda *rows, key=key, **params: scorer(*rows, **params)[key]

    def _is_reversed(self, metric: str, scorer: Scorer) -> bool:
        score = partial(self._score, metric, scorer)
        _, truth, classes = self._sample
        rng = np.random.default_rng(0)
        perfect = score(truth)
        unrelated = [score(rng.permutation(truth)) for _ in range(3)]
        if not all(perfect < other and not _are_close(perfect, other) for other in unrelated):
            return False
        if score(truth) != perfect:  # it measures something else, such as time
            return False
        if classes is not None and len(classes) > len(truth) / 2:
            return True  # of free text, unrelated predictions are as wrong as any
        # A fairness scorer may rate perfect predictions worst too, but likes unrelated ones best.
        all_wrong = score(self._wrong)
        constants = classes.tolist() if classes is not None and len(classes) == 2 else []
        if any(score(np.full_like(truth, label)) > all_wrong for label in constants):
            return False
        return all(other <= all_wrong for other in unrelated)

    def _adds_over_rows(self, metric: str, scorer: Any) -> bool | None:
        if isinstance(scorer, str) and scorer in METRICS:
            return METRICS[scorer].row_mean
        if isinstance(scorer, str) and scorer in get_scorer_names():
            scorer = get_scorer(scorer)
        if not is_sklearn_scorer(scorer):
            return None
        predicted, rng = self._sample.truth.copy(), np.random.default_rng(0)
        places = np.arange(min(len(predicted), N_SINGLE_ROWS))
        matches = []
        for share_wrong in (0.3, 0.7):
            is_wrong = rng.random(len(predicted)) < share_wrong
            predicted[is_wrong] = self._wrong[is_wrong]
            whole = self._score(metric, scorer, predicted, places)
            if math.isnan(whole):
                return None
            singles = [self._score(metric, scorer, predicted, [place]) for place in places]
            matches.append(np.isclose(whole, [np.mean(singles), np.sum(singles)], atol=0).any())
        return all(matches)

    @cached_property
    def _sample(self) -> _TrueRows:
        """Some of the true rows, starting with one of each label."""
        values = self.y if sparse.issparse(self.y) else np.asarray(self.y)
        rows, classes = np.random.default_rng(0).permutation(self.rows)[:N_ROWS], None
        if self._has_one_label_a_row:
            classes, firsts = np.unique(values[self.rows], return_index=True)
            if len(classes) <= MAX_CLASSES:
                rows = np.concatenate([self.rows[firsts], rows[~np.isin(rows, self.rows[firsts])]])
            else:
                classes = np.unique(values[rows])
        elif self.classification:
            classes = np.arange(values.shape[1])
        truth = values[rows].toarray() if sparse.issparse(values) else values[rows]
        return _TrueRows(rows, truth if self.classification else truth.astype(float), classes)

    @cached_property
    def _wrong(self) -> Array:
        """Predictions that are as wrong as the target's own values allow."""
        truth = self._sample.truth
        if not self.classification:
            low, high = truth.min(axis=0), truth.max(axis=0)
            return np.asarray(np.where(truth - low < high - truth, high, low))
        return self._others(truth)

    def _others(self, predicted: Array) -> Array:
        """Replace each label by another; two labels trade places."""
        labels = np.unique(self._sample.truth)
        others: Array = np.roll(labels, 1)[np.searchsorted(labels, predicted)]
        return others

    @cached_property
    def _noisy(self) -> Array:
        """Predictions that are wrong on many rows, and more often for the lower targets."""
        truth = self._sample.truth
        ranks = np.unique(truth.reshape(len(truth), -1)[:, 0], return_inverse=True)[1]
        share_wrong = np.where(ranks <= ranks.max() / 2, 0.5, 0.2)
        is_wrong = np.random.default_rng(0).random(len(truth)) < share_wrong
        noisy: Array = np.where(is_wrong, self._wrong.T, truth.T).T
        return noisy

    def _score(
        self, metric: str, scorer: Scorer, predicted: Array, places: Any = None, y: Any = None
    ) -> float:
        """Score some places of the sample, or all; NaN where the scorer cannot."""
        try:
            return float(self._call(metric, scorer, predicted, places, y))
        except (TypeError, ValueError):  # it returned no number
            return math.nan

    def _call(
        self, metric: str, scorer: Scorer, predicted: Array, places: Any = None, y: Any = None
    ) -> Any:
        places = slice(None) if places is None else places
        rows, predicted = self._sample.rows[places], predicted[places]
        params = take_params(self.params.get(metric, {}), rows, self.n_rows)
        try:
            with collected_warnings(filters=[]):
                model = StandIn(self._outputs(predicted, rows), self._sample.classes)
                X = None if self.X is None or is_sklearn_scorer(scorer) else take(self.X, rows)
                y = take(self.y, rows) if y is None else y.copy()
                return scorer_for_rows(scorer, rows)(model, X, y, **params)
        except Exception:  # a user's metric may need anything, and a probe must not stop a run
            return math.nan

    def _outputs(self, predicted: Array, rows: Array) -> dict[str, Array]:
        classes = self._sample.classes
        if classes is None or len(classes) == 1 or predicted.ndim > 1:
            return {"predict": predicted}
        is_predicted = predicted[:, np.newaxis] == classes
        # Each row is sure to its own degree, so that no score depends on how ties are broken.
        sure = 0.7 + 0.29 * (rows[:, np.newaxis] * math.sqrt(2) % 1)
        chances = np.where(is_predicted, sure, (1 - sure) / (len(classes) - 1))
        margins = chances[:, 1] - chances[:, 0] if len(classes) == 2 else chances
        return {"predict": predicted, "predict_proba": chances, "decision_function": margins}


def _are_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-6, abs_tol=1e-15)


def _with_pos_label_keyword(
    metric: str, scorer: Scorer, parts: ScorerParts, pos_label: Label | None, labels: list[Label]
) -> Any:
    """Pass `pos_label` to a function that takes it."""
    own = parts.keywords.get("pos_label")
    defaults = {name: parameter.default for name, parameter in parts.parameters.items()}
    average = (defaults | parts.keywords).get("average", "binary")
    if parts.is_from_sklearn and "predict" in parts.methods and average != "binary":
        # It scores every label, yet scikit-learn refuses a default that is not among them.
        is_refused = (defaults | parts.keywords)["pos_label"] not in (None, *labels)
        return with_keywords(scorer, pos_label=None) if is_refused else scorer
    if own is not None and pos_label not in (None, own):
        raise ValueError(
            f"{metric} holds its own pos_label={own!r}, which conflicts with "
            f"pos_label={pos_label!r}. Make them the same, or set the label in each scorer alone."
        )
    if pos_label is not None:
        return with_keywords(scorer, pos_label=pos_label)
    if own is None and parts.methods and defaults.get("pos_label") not in (None, *labels):
        raise ValueError(
            f"{metric} scores one label, and the labels are {listed(list(map(repr, labels)))}. "
            f"Say which is the positive one, such as pos_label={labels[-1]!r}."
        )
    return scorer


def synthetic_target(classification: bool, classes: Array | None) -> Array:
    """Stand in for the target of a search that came without it."""
    rng = np.random.default_rng(0)
    if not classification:
        return rng.uniform(1, 2, N_ROWS)
    return rng.choice(classes if isinstance(classes, np.ndarray) else np.arange(2), N_ROWS)
