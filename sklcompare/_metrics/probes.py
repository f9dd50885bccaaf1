"""Learning how a scorer behaves, by calling it on made-up predictions.

A user's scorer does not say whether higher is better, which label it takes for the positive one, or
in which shape it needs the target. Getting any of these wrong would give a wrong verdict and no
error. So `_cv`, `_search` and `_holdout` first give their scorers to a `Probe`, which needs no
fitted model. It attaches what it learns to a copy of the scorer, where `score_rows` finds it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._input.clinical import CLINICAL_METRICS
from .._input.frames import (
    check_same_order,
    count_rows,
    has_index,
    labelled_like,
    renumbered,
    take,
    take_params,
)
from .._input.isolation import copy_of_rows
from .._input.labels import check_pos_label, encode, is_one_positive
from .._input.scorers import (
    LIKELIHOOD_RATIOS,
    UNNAMED,
    Scorer,
    ScorerParts,
    as_scorer,
    entry_of,
    handling_of,
    is_sklearn_scorer,
    parts_of,
    with_handling,
    with_keywords,
    with_scores_of,
)
from .._input.validation import as_array, flatten_column
from .._text import listed
from .._typing import Array, Label
from .._warnings import collected_warnings
from .stand_ins import StandIn, score_rows
from .table import METRICS

# The constants below are judgements, meant to show a scorer's behaviour at little cost.

# The rows that a probe samples, and how many of them it scores one at a time.
N_ROWS, N_SINGLE_ROWS = 200, 24
# With up to this many labels, each is given a row of the sample and a column of probabilities.
MAX_CLASSES = 2000
# The shuffled predictions that must all beat perfect ones, for a scorer to count as reversed.
N_SHUFFLES = 3
# The shares of rows that are made wrong, in turn, to test whether a metric adds up over rows.
SHARES_WRONG = (0.3, 0.7)
# The shares of wrong predictions among the lower and the higher targets. They differ so that
# swapping two labels changes a score that favours one of them.
WRONG_IF_LOW, WRONG_IF_HIGH = 0.5, 0.2


class _TrueRows(NamedTuple):
    """The sample that scorers are tried on: its positions in the data, its truth and any labels."""

    rows: Array
    truth: Array
    classes: Array | None


@dataclass(eq=False)
class Probe:
    """Tries scorers on some of the true rows. One that raises there tells nothing.

    `y` is as scorers get it, and `X` is for plain functions. `params` holds each metric's routed
    parameters, and `rows` the positions of the rows that count, unless all do. `n_columns` is
    for models that predict several numbers a row for one target, such as quantiles.
    """

    y: Any
    _: KW_ONLY
    classification: bool
    X: Any = None
    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    rows: Array | None = None
    n_columns: int | None = None

    @cached_property
    def _values(self) -> Any:
        """The target as an array, flat where it has one column, or as a sparse matrix."""
        return self.y if sparse.issparse(self.y) else flatten_column(as_array("y", self.y))

    @property
    def _n_rows(self) -> int:
        return int(self._values.shape[0])

    @property
    def _has_one_label_a_row(self) -> bool:
        return self.classification and self._values.ndim == 1

    def prepare(self, scorers: Mapping[str, Scorer], pos_label: Any = None) -> dict[str, Scorer]:
        """Return scorers that honour `pos_label`, to be called through `score_rows`.

        Each is also marked with its keywords that have a value for each row, and with the form in
        which it needs the target and the predictions.
        """
        if pos_label is not None and self._has_one_label_a_row:
            pos_label = check_pos_label(pos_label, "y", encode("y", self._values).values)
        prepared = {}
        for metric, scorer in scorers.items():
            scorer = self._with_rows_paired(metric, self._with_row_keywords(metric, scorer))
            prepared[metric] = self._with_pos_label(metric, scorer, pos_label)
        return prepared

    def reversed_metrics(self, scorers: Mapping[str, Any]) -> tuple[str, ...]:
        """Return the metrics that reward error, as a loss does whose sign was not flipped."""
        return tuple(
            name
            for metric, scorer in scorers.items()
            if callable(scorer)
            for name, single in self._single_scorers(metric, scorer)
            if self._is_reversed(metric, single)
        )

    def unchecked_metrics(self, scorers: Mapping[str, Any]) -> tuple[str, ...]:
        """Return the metrics whose direction is unknown, since they fail on made-up predictions."""
        return tuple(
            metric
            for metric, scorer in scorers.items()
            if callable(scorer) and math.isnan(self._score(metric, scorer, self._sample.truth))
        )

    def check_single_rows(self, scorers: Mapping[str, Any]) -> tuple[str, ...]:
        """Refuse metrics that mean nothing on folds of one row; return any that are in doubt."""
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
        """Mark the keywords that have a value for each row, so that they are cut with the rows."""
        keywords = {
            name: value
            for name, value in parts_of(scorer).keywords.items()
            if count_rows(value) == self._n_rows and name != "labels"
        }
        if not keywords or self._needs_whole(metric, scorer, keywords):
            return scorer
        check_same_order(y=self.y, **{f"the scorer's {key}": x for key, x in keywords.items()})
        marked: Scorer = with_handling(scorer, row_keywords=keywords)
        return marked

    def _needs_whole(self, metric: str, scorer: Scorer, keywords: Mapping[str, Any]) -> bool:
        """Tell whether keywords that are as long as the data must still be passed uncut.

        That is so if they have nothing to do with the rows, or if the scorer looks them up by y's
        index and would be misled by a resample's repeated ids.
        """
        places = self._resample
        score = partial(self._score, metric, predicted=self._noisy)
        whole = score(scorer, places=places)
        if not _are_close(whole, score(scorer, places=places[::-1])):
            return False  # they pair by position
        y = take(self.y, self._sample.rows[places])
        if _are_close(whole, score(scorer, places=places, y=renumbered(y))):
            return True
        # The scorer uses the index. Slices serve it too, unless repeated ids multiply their rows.
        sliced = take_params(keywords, self._sample.rows[places], self._n_rows)
        unique = {name: renumbered(value) for name, value in sliced.items()}
        return not _are_close(
            score(with_keywords(scorer, **sliced), places=places),
            score(with_keywords(scorer, **unique), places=places, y=renumbered(y)),
        )

    def _with_rows_paired(self, metric: str, scorer: Scorer) -> Any:
        """Mend a user's function that would fail on the target's form, or misread it unheard.

        A column less a flat array pairs every row with every other, ``y == 1`` is False for a
        list, and ``y[positions]`` looks up labels in a Series. A scorer that shows none of this
        gets the target and the predictions as they are.
        """
        if parts_of(scorer).is_from_sklearn or self._values.ndim > 1:
            return scorer
        is_flat = len(getattr(self.y, "shape", ())) == 1
        as_given = self._shuffle_effects(metric, scorer)
        ndims = _ndims_that_pair(as_given, is_flat=np.ndim(self.y) == 1)
        depends_on_index = (
            bool(ndims) and has_index(self.y) and self._depends_on_index(metric, scorer, ndims[0])
        )
        # Of a dict of scores, a list or a column may spoil one and leave the rest.
        is_partly_unpaired = bool(ndims) and not is_flat and not as_given[ndims[0] - 1].all()
        if depends_on_index or is_partly_unpaired or not ndims:
            on_array = with_handling(scorer, takes_array=True)
            on_flat = self._shuffle_effects(metric, on_array)
            if np.isnan(_largest_effect(as_given)) and np.isnan(_largest_effect(on_flat)):
                # It needs more of a model than its predictions.
                return scorer if is_flat else with_handling(scorer, is_untried=True)
            if depends_on_index:
                is_better = self._is_by_position(metric, scorer, on_array)
            else:
                is_better = not ndims or _is_above(
                    _largest_effect(on_flat), _largest_effect(as_given)
                )
            if is_better and (array_ndims := _ndims_that_pair(on_flat, is_flat=True)):
                scorer, ndims = on_array, array_ndims
        return with_handling(scorer, prediction_ndim=ndims[0]) if len(ndims) == 1 else scorer

    def _shuffle_effects(self, metric: str, scorer: Scorer) -> list[Array]:
        """Return how far shuffling moves the score of right predictions: flat, and as a column.

        A scorer that pairs every row with every other ignores their order, so shuffling does not
        move it. Each of the two arrays has an entry for each score of a dict, or else one. It is
        NaN where the scorer fails.
        """
        truth, effects = self._sample.truth, []
        for ndim in (1, 2):
            shaped = with_handling(scorer, prediction_ndim=ndim)
            right, unrelated = (
                _as_numbers(self._call(metric, shaped, truth, shuffle=shuffle))
                for shuffle in (False, True)
            )
            moves = [
                0 if _are_close(a, b) else abs(a - b)
                for a, b in zip(right, unrelated, strict=False)
            ]
            effects.append(np.array(moves))
        return effects

    def _depends_on_index(self, metric: str, scorer: Scorer, ndim: int) -> bool:
        """Tell whether the score changes when y's index is replaced by the positions."""
        shaped = with_handling(scorer, prediction_ndim=ndim)
        as_given = self._score(metric, shaped, self._noisy, self._resample)
        return not _are_close(as_given, self._score_renumbered(metric, shaped))

    def _is_by_position(self, metric: str, scorer: Scorer, on_array: Scorer) -> bool:
        """Tell a scorer that takes the index for positions, from one that looks rows up by it."""
        by_position = self._score(metric, on_array, self._noisy, self._resample)
        return _are_close(by_position, self._score_renumbered(metric, scorer))

    def _score_renumbered(self, metric: str, scorer: Scorer) -> float:
        y = renumbered(take(self.y, self._sample.rows[self._resample]))
        return self._score(metric, scorer, self._noisy, self._resample, y=y)

    def _with_pos_label(self, metric: str, scorer: Scorer, pos_label: Any) -> Any:
        """Return a scorer that takes `pos_label` for the positive label, or refuse one that cannot.

        A function with such a parameter is given the label. One without is given that label's
        scores where it can be told to expect them.
        """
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
                f"It is unclear which label's scores {metric} expects, and the wrong ones would "
                "reverse the verdict. Give its function a pos_label parameter; it then gets the "
                "scores of that label."
            )
        return first > last

    def _favours_a_label(self, metric: str, scorer: Scorer) -> bool:
        """Tell whether the score changes where two labels trade places, true and predicted."""
        y, swapped_noisy = take(self.y, self._sample.rows), self._others(self._noisy)
        swapped_y = labelled_like(y, self._wrong.reshape(np.shape(y)))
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
            single = partial(entry_of, scorer, key)
            yield str(key), with_handling(single, **vars(handling_of(scorer)))

    def _is_reversed(self, metric: str, scorer: Scorer) -> bool:
        """Tell whether a scorer rates perfect predictions worst, and wholly wrong ones best."""
        score = partial(self._score, metric, scorer)
        _, truth, classes = self._sample
        rng = np.random.default_rng(0)
        perfect = score(truth)
        unrelated = [score(rng.permutation(truth)) for _ in range(N_SHUFFLES)]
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
        """Tell whether a score is the mean or the sum of single rows' scores; None if unknown."""
        if isinstance(scorer, str) and scorer in METRICS:
            return METRICS[scorer].row_mean
        scorer = as_scorer(scorer)
        if not is_sklearn_scorer(scorer):
            return None
        predicted, rng = self._sample.truth.copy(), np.random.default_rng(0)
        places = np.arange(min(len(predicted), N_SINGLE_ROWS))
        matches = []
        for share_wrong in SHARES_WRONG:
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
        values, counted = self._values, np.arange(self._n_rows) if self.rows is None else self.rows
        rows, classes = np.random.default_rng(0).permutation(counted)[:N_ROWS], None
        if self._has_one_label_a_row:
            classes, firsts = np.unique(values[counted], return_index=True)
            if len(classes) <= MAX_CLASSES:
                rows = np.concatenate([counted[firsts], rows[~np.isin(rows, counted[firsts])]])
            else:
                classes = np.unique(values[rows])
        elif self.classification:
            classes = np.arange(values.shape[1])
        truth = values[rows].toarray() if sparse.issparse(values) else values[rows]
        return _TrueRows(rows, truth if self.classification else truth.astype(float), classes)

    @property
    def _resample(self) -> Array:
        """Places of the sample that repeat, as those of a bootstrap's resample do."""
        return np.arange(len(self._sample.rows)).repeat(2)[1:]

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
        share_wrong = np.where(ranks <= ranks.max() / 2, WRONG_IF_LOW, WRONG_IF_HIGH)
        is_wrong = np.random.default_rng(0).random(len(truth)) < share_wrong
        noisy: Array = np.where(is_wrong, self._wrong.T, truth.T).T
        return noisy

    def _score(
        self, metric: str, scorer: Scorer, predicted: Array, places: Any = None, **changes: Any
    ) -> float:
        """Score some places of the sample, or all; NaN where the scorer cannot.

        The scores of a dict are added up, which still shows what changes any of them.
        """
        return sum(_as_numbers(self._call(metric, scorer, predicted, places, **changes)))

    def _call(
        self,
        metric: str,
        scorer: Scorer,
        predicted: Array,
        places: Any = None,
        *,
        y: Any = None,
        shuffle: bool = False,
    ) -> Any:
        """Call a scorer on made-up predictions, and return its result, or NaN if it raises.

        `predicted` has an entry for each row of the sample, and `places` picks some of them. `y`
        replaces the true target. With `shuffle`, each row gets the outputs of another.
        """
        places = slice(None) if places is None else places
        rows, predicted = self._sample.rows[places], predicted[places]
        order = np.random.default_rng(0).permutation(len(rows)) if shuffle else slice(None)
        params = take_params(self.params.get(metric, {}), rows, self._n_rows)
        try:
            with collected_warnings(filters=[]):
                model = StandIn(self._outputs(predicted[order], rows[order]), self._sample.classes)
                takes_features = self.X is not None and not is_sklearn_scorer(scorer)
                X = copy_of_rows(self.X, rows) if takes_features else None
                y = take(self.y, rows) if y is None else y.copy()
                return score_rows(scorer, rows, model, X, y, **params)
        except Exception:  # noqa: BLE001 (a scorer may need anything; a probe must not stop a run)
            return math.nan

    def _outputs(self, predicted: Array, rows: Array) -> dict[str, Array]:
        """Return what each prediction method of a model that predicts `predicted` might return."""
        classes = self._sample.classes
        if self.n_columns and predicted.ndim == 1:
            predicted = np.repeat(predicted[:, np.newaxis], self.n_columns, axis=1)
        if classes is None or len(classes) == 1 or predicted.ndim > 1:
            return {"predict": predicted}
        is_predicted = predicted[:, np.newaxis] == classes
        # Each row is sure to its own degree, so that no score depends on how ties are broken.
        sure = 0.7 + 0.29 * (rows[:, np.newaxis] * math.sqrt(2) % 1)
        chances = np.where(is_predicted, sure, (1 - sure) / (len(classes) - 1))
        margins = chances[:, 1] - chances[:, 0] if len(classes) == 2 else chances
        return {
            "predict": predicted,
            "predict_proba": chances,
            "predict_log_proba": np.log(chances),
            "decision_function": margins,
        }


def _are_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-6, abs_tol=1e-15)


def _is_above(first: float, second: float) -> bool:
    return first > second and not _are_close(first, second)


def _as_numbers(result: Any) -> list[float]:
    """Return what a scorer returned, one number or a dict of them; NaN if it is neither."""
    try:
        return [float(x) for x in (result.values() if isinstance(result, Mapping) else [result])]
    except (TypeError, ValueError):
        return [math.nan]


def _largest_effect(effects: Sequence[Array]) -> float:
    """Return the larger total effect of shuffling, flat or as a column; NaN if both failed."""
    return float(np.fmax.reduce([moves.sum() for moves in effects]))


def _ndims_that_pair(effects: Sequence[Array], *, is_flat: bool) -> list[int]:
    """Return the dimensions of the predictions to whose order a scorer responds the most.

    Flat predictions suit a flat target if it responds to them at all. Two terms of a score, such
    as accuracy and fairness, may pull apart, and it then responds more where one is spoilt.
    """
    totals = [float(moves.sum()) for moves in effects]
    most = totals[0] if is_flat and totals[0] > 0 else _largest_effect(effects)
    return [ndim for ndim, x in enumerate(totals, 1) if x > 0 and _are_close(x, most)]


def _with_pos_label_keyword(
    metric: str, scorer: Scorer, parts: ScorerParts, pos_label: Label | None, labels: list[Label]
) -> Any:
    """Pass `pos_label` to a function that takes it, and refuse a conflicting or missing label."""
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
    # scikit-learn's own metrics take 1 also beside 2, which clinical data often use for the ill.
    is_in_doubt = parts.function in CLINICAL_METRICS and not is_one_positive(labels)
    lacks_default = parts.methods and defaults.get("pos_label") not in (None, *labels)
    if own is None and (lacks_default or is_in_doubt):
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
