"""Scorers of scikit-learn's functions take the closed form of their metric, at every door."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from sklearn import metrics
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from sklcompare import ModelComparator, compare_predictions, load, rank_predictions
from sklcompare._holdout import closed_rows
from sklcompare._input.metric_names import CALLS, scorer_of
from sklcompare._input.scorers import name_of

from . import reference
from .reference import summary

pytestmark = pytest.mark.filterwarnings("ignore")
FEW = {"n_resamples": 4, "random_state": 0}


class Case(NamedTuple):
    kind: str  # of the rows
    function: Any
    keywords: dict = {}  # noqa: RUF012 (a named tuple takes no factory)

    @property
    def sign(self):
        return -1 if self.function.__name__.endswith(("error", "loss", "deviance")) else 1

    @property
    def scorer(self):
        method = "predict_proba" if self.kind == "columns" else "predict"
        options = {"greater_is_better": self.sign > 0, "response_method": method}
        return make_scorer(self.function, **options, **self.keywords)

    def __call__(self, y, output, sample_weight):
        return self.sign * self.function(y, output, sample_weight=sample_weight, **self.keywords)


FBETA = partial(Case, function=metrics.fbeta_score)
OF_NUMBERS = [
    (metrics.mean_squared_log_error, {}),
    (metrics.root_mean_squared_log_error, {}),
    (metrics.mean_pinball_loss, {"alpha": 0.9}),
]
CASES = {
    "-".join(map(str, [case.kind, case.function.__name__, *case.keywords.values()])): case
    for case in [
        FBETA("two", keywords={"beta": 2}),
        Case("two", metrics.recall_score, {"pos_label": 0, "zero_division": 0}),
        *(FBETA("three", keywords={"beta": 0.5, "average": x}) for x in ("macro", "weighted")),
        Case("three", metrics.cohen_kappa_score),
        Case("three", metrics.zero_one_loss),
        Case("columns", metrics.top_k_accuracy_score, {"k": 1}),
        Case("columns", metrics.roc_auc_score, {"multi_class": "ovr", "average": "weighted"}),
        *(
            Case("sets", getattr(metrics, f"{x}_score"), {"average": "samples"})
            for x in reference.FAMILIES
        ),
        *(FBETA("sets", keywords={"beta": 2, "average": x}) for x in ("micro", "samples")),
        *(Case("sets", metrics.f1_score, {"average": x}) for x in ("macro", "weighted")),
        *(Case("sets", x) for x in (metrics.accuracy_score, metrics.hamming_loss)),
        *(Case(kind, *x) for x in OF_NUMBERS for kind in ("numbers", "outputs")),
        *(Case("numbers", x) for x in (metrics.mean_poisson_deviance, metrics.mean_gamma_deviance)),
        *(Case("numbers", metrics.mean_tweedie_deviance, {"power": x}) for x in (-1, 0, 1.5, 3)),
        *(Case("outputs", x) for x in (metrics.r2_score, *reference.LOSSES.values())),
    ]
}
each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def draw(kind, n_rows):
    """Return the truth and two outputs. Any 12 rows in a row hold each label in every group."""
    rng = np.random.default_rng(0)
    if kind in ("numbers", "outputs"):
        return rng.uniform(0.5, 4, (3, n_rows) if kind == "numbers" else (3, n_rows, 2))
    if kind == "sets":  # of which the last label is never true
        y = rng.random((n_rows, 4)) < [0.6, 0.4, 0.3, 0]
        return y.astype(int), *(y ^ (rng.random((2, n_rows, 4)) < 0.25)).astype(int)
    y = np.resize([0, 1, 0] if kind == "two" else [0, 1, 2, 0, 1, 2, 0, 0, 1, 2, 0, 1], n_rows)
    if kind == "columns":
        counts = rng.integers(1, 4, size=(2, n_rows, 3)) + np.eye(3)[y]  # with many ties
        return y, *(counts / counts.sum(axis=2, keepdims=True))
    return y, *np.where(
        rng.random((2, n_rows)) < 0.5, y, rng.integers(y.max() + 1, size=(2, n_rows))
    )


def delta_of(case, y, a, b, weights):
    """Return δ as the methods define it."""
    row = reference.rms(weights)
    one_row = row / (weights.sum() + row)
    if case.kind in ("numbers", "outputs"):
        return 0.0
    if case.function is metrics.roc_auc_score:
        of_auc = [reference.delta_of("roc_auc", y == x, a, b, weights) for x in range(3)]
        return max(of_auc * np.bincount(y, weights) / weights.sum())
    if case.function is metrics.hamming_loss:
        return one_row / y.shape[1]
    is_mean = case.function in (metrics.accuracy_score, metrics.zero_one_loss)
    if is_mean or case.kind == "columns" or case.keywords.get("average") == "samples":
        return one_row
    if case.kind != "sets":
        return reference.delta_of_labels(case, y, a, b, weights)

    def with_row(true, predicted, weight):
        rows = np.vstack([y, y, true]), np.vstack([a, b, predicted])
        return reference.quietly(case, *rows, np.r_[weights / 2, weights / 2, weight])

    gaps = []
    for flags, one in zip(y.T > 0, np.eye(y.shape[1], dtype=int), strict=True):
        other = reference.rms(weights[~flags])
        gaps.append(with_row(0 * one, 0 * one, other) - with_row(0 * one, one, other))
        if flags.any():
            own = reference.rms(weights[flags])
            gaps.append(with_row(one, one, own) - with_row(one, 0 * one, own))
    return max(map(abs, gaps))


@each_case
@pytest.mark.parametrize("is_plain", [True, False])
def test_a_closed_form_equals_real_deletion(case, is_plain):
    y, a, b = draw(case.kind, 12 if is_plain else 24)
    groups = None if is_plain else np.arange(24) // 5
    weights = np.ones(12) if is_plain else np.random.default_rng(1).choice([0.25, 1, 4], 24)
    options = {} if is_plain else {"groups": groups, "sample_weight": weights}
    test = compare_predictions(y, a, b, scoring=case.scorer, time_ordered=False, **options).ttest
    u = reference.influences(case, y, a, b, groups, weights)
    noise = reference.scale_and_df(u, delta_of(case, y, a, b, weights))
    assert test.method == "jackknife"
    assert summary(test) == approx((case(y, a, weights), case(y, b, weights), *noise), rel=1e-9)


@each_case
def test_a_saved_board_gives_the_pair_and_own_scores_within_their_range(case, tmp_path):
    y, a, b = draw(case.kind, 60)
    options = {"scoring": {"m": case.scorer}, "segments": np.arange(60) < 30}
    board = rank_predictions(y, {"A": a, "B": b}, **options)
    board.save(tmp_path / "board.skc")
    loaded = load(tmp_path / "board.skc").retest(rope=0.01)
    pair = compare_predictions(y, a, b, **options)
    assert summary(loaded.compare("A", "B").ttest) == approx(summary(pair.ttest))
    own = loaded.model_scores["A"]["m"]
    assert own.low < own.value < own.high <= (case.sign > 0)
    assert own.value == approx(case(y, a, None))
    assert "jackknife" in pair.methods()


@pytest.mark.parametrize("name", sorted(set(CALLS) & set(get_scorer_names())))
def test_the_scorer_of_a_name_has_that_name(name):
    assert name_of(get_scorer(name)) == name == name_of(scorer_of(name))


@pytest.mark.parametrize(
    "scorer",
    [
        make_scorer(metrics.f1_score, greater_is_better=False),
        make_scorer(metrics.zero_one_loss),
        make_scorer(metrics.f1_score, zero_division=1),
        make_scorer(metrics.f1_score, average="macro", labels=[1]),
        make_scorer(metrics.accuracy_score, normalize=False),
        make_scorer(metrics.balanced_accuracy_score, adjusted=True),
        make_scorer(metrics.cohen_kappa_score, weights="quadratic"),
        make_scorer(metrics.roc_auc_score),  # of predicted labels
    ],
    ids=repr,
)
def test_another_keyword_or_sign_keeps_the_bootstrap(scorer):
    result = compare_predictions(*draw("two", 90), scoring=scorer, **FEW)
    is_reversed = "greater_is_better" in repr(scorer) or "zero_one" in repr(scorer)
    assert result.ttest.method == "bootstrap"
    assert ("reversed_scorer" in [found.code for found in result.diagnostics]) == is_reversed


def test_a_scorer_keeps_its_own_positive_label():
    y, a, b = (x + 1 for x in draw("two", 60))
    for scoring, label in [(make_scorer(metrics.jaccard_score, pos_label=2), 2), ("jaccard", 1)]:
        test = compare_predictions(y, a, b, scoring=scoring).ttest
        assert test.mean_a == approx(metrics.jaccard_score(y, a, pos_label=label))
    with pytest.raises(ValueError, match="conflicts with pos_label=2"):
        compare_predictions(
            y, a, b, scoring=make_scorer(metrics.f1_score, pos_label=1), pos_label=2
        )


@pytest.mark.parametrize("name", ["neg_mean_squared_log_error", "neg_mean_poisson_deviance"])
def test_predictions_outside_the_domain_get_the_scorers_error(name):
    y, a, b = draw("numbers", 30)
    with pytest.raises(ValueError, match="the scorer raised ValueError: Mean"):
        compare_predictions(y, a, b - 2, scoring=name)


def test_columns_that_no_closed_form_suits_keep_the_bootstrap(monkeypatch):
    y, a, b = draw("outputs", 30)
    y[:, 1] = 2.5
    test = compare_predictions(y, a, b, **FEW).ttest
    assert (test.method, test.mean_a) == ("bootstrap", approx(metrics.r2_score(y, a)))
    dense = draw("sets", 30)
    compare = partial(compare_predictions, scoring="f1_micro", **FEW)
    assert compare(*map(sparse.csr_array, dense)).ttest == compare(*dense).ttest
    monkeypatch.setattr(closed_rows, "MAX_DENSE_BYTES", 100)
    assert compare(*map(sparse.csr_array, dense)).ttest.method == "bootstrap"


IN_SEGMENTS = CASES | {
    name: Case(kind, function, keywords)
    for name, kind, function, keywords in [
        ("balanced", "three", metrics.balanced_accuracy_score, {}),
        ("macro recall", "three", metrics.recall_score, {"average": "macro"}),
        ("weighted precision", "three", metrics.precision_score, {"average": "weighted"}),
        ("micro Jaccard", "three", metrics.jaccard_score, {"average": "micro"}),
        ("precision", "two", metrics.precision_score, {}),
        ("recall", "two", metrics.recall_score, {}),
        ("Jaccard", "two", metrics.jaccard_score, {}),
        ("log loss", "columns", metrics.log_loss, {}),
        ("AUC", "scores", metrics.roc_auc_score, {}),
        ("AP", "scores", metrics.average_precision_score, {"pos_label": 0}),
    ]
}


@pytest.mark.parametrize("case", IN_SEGMENTS.values(), ids=IN_SEGMENTS)
def test_segments_that_are_scored_together_score_as_by_the_scorer(case):
    rng = np.random.default_rng(0)
    y = draw("two" if case.kind == "scores" else case.kind, 90)[0]
    X = y.reshape(90, -1) + rng.normal(size=(90, 1))
    method = "predict_proba" if case.kind in ("columns", "scores") else "predict"
    options = {"greater_is_better": case.sign > 0, "response_method": method, **case.keywords}

    def own(y, output, sample_weight=None, **keywords):
        return case.function(y, output, sample_weight=sample_weight, **keywords)

    scoring = {"known": make_scorer(case.function, **options), "own": make_scorer(own, **options)}
    neighbours = KNeighborsRegressor if y.dtype == float else KNeighborsClassifier
    models = neighbours(3), neighbours(7)
    comparator = ModelComparator(*models, scoring=scoring, cv=KFold(2), ttest_method="corrected")
    segments = rng.choice(10, 90, p=[0.45, 0.2, 0.1, 0.07, *[0.03] * 6])
    found = comparator.fit(X, y, segments=segments).result_.record.segment_scores
    assert np.isfinite(found["known"]).any()
    np.testing.assert_allclose(found["known"], found["own"], atol=1e-12)


def test_a_loaded_result_scores_weighted_segments_with_the_scorers_keywords(tmp_path):
    y = draw("two", 240)[0]
    rng = np.random.default_rng(0)
    X, weights = y[:, np.newaxis] + rng.normal(size=(240, 2)), rng.uniform(1, 3, 240)
    models, cv = (GaussianNB(), GaussianNB(var_smoothing=1)), KFold(2)
    scorer = make_scorer(metrics.fbeta_score, beta=2, pos_label=0)
    comparator = ModelComparator(*models, scoring=scorer, cv=cv, ttest_method="corrected")
    comparator.fit(X, y, sample_weight=weights).result_.save(tmp_path / "pair.skc")
    segments = np.arange(240) % 4
    found = load(tmp_path / "pair.skc").retest(segments=segments).record.segment_scores["score"]
    train, test = next(cv.split(X))
    model, rows = GaussianNB().fit(X[train], y[train], weights[train]), test[segments[test] == 1]
    assert found[0, 1, 0] == approx(scorer(model, X[rows], y[rows], sample_weight=weights[rows]))
