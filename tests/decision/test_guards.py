"""Questions that are not the one meant get no answer, at every door, and right ones get theirs."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, fbeta_score, make_scorer
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklcompare as skc
from tests.helpers import BAYES, TARGET, TREE, X, codes, compare, y

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")

R = np.random.default_rng
Y = np.tile([0, 1], 200)
NEW, OLD = (np.where(R(seed).permutation(400) < n, Y, 1 - Y) for seed, n in enumerate([296, 380]))
SIZES = 1 + R(0).random(400)
FOLDS = {"a": [0.3, -0.1, 0.2, 0.25], "b": [0.5, 0.4, 0.6, 0.45]}
FEW = {"n_resamples": 49, "random_state": 0}


def both_doors(truth, a, b, **options):
    board = skc.rank_predictions(truth, {"A": a, "B": b}, **options)
    return skc.compare_predictions(truth, a, b, **options), board, board.compare("A", "B")


WIDE = {
    "accuracy": lambda rope: skc.compare_predictions(Y, NEW, OLD, scoring="accuracy", rope=rope),
    "relative": lambda rope: skc.compare_per_example(
        50 * SIZES, 40 * SIZES[::-1], rope=rope, relative_rope=True
    ),
    "brier": lambda rope: skc.compare_predictions(
        Y, 0.1 + 0.8 * NEW, 0.1 + 0.8 * OLD, scoring="neg_brier_score", rope=rope
    ),
    "own scorer": lambda rope: skc.compare_predictions(
        Y, NEW, OLD, scoring=make_scorer(fbeta_score, beta=2), rope=rope, **FEW
    ),
    "mape": lambda rope: skc.compare_predictions(
        SIZES, 1.4 * SIZES, SIZES[::-1], scoring="neg_mean_absolute_percentage_error", rope=rope
    ),
    "folds of a small loss": lambda rope: compare(
        Ridge(), Ridge(99), X, TARGET / 50, scoring="neg_mean_absolute_error", rope=rope
    ),
    "a negative score": lambda rope: skc.compare_scores(FOLDS, n_folds=4, rope=rope),
    "a third model that diverged": lambda rope: skc.compare_scores(
        FOLDS | {"c": [-9, 0.1, -30, 0.2]}, n_folds=4, rope=rope
    ),
    "a few large losses": lambda rope: skc.compare_per_example(
        *R(0).exponential(0.4, (2, 400)), greater_is_better=False, rope=rope
    ),
    "data sets": lambda rope: skc.compare_datasets(
        pd.DataFrame(R(0).uniform(-0.2, 0.9, (9, 2)), columns=["a", "b"]), rope=rope
    ),
}


@pytest.mark.parametrize("case", WIDE)
def test_a_rope_is_wide_from_a_half_on_scores_within_one(case):
    result = WIDE[case](0.5)
    assert result.withheld == result.retest(rope=2).withheld == ("wide_rope",)
    assert result.retest(rope=0.49).withheld == ()


def test_a_bare_test_withholds_its_answer_for_a_wide_rope():
    with pytest.warns(skc.ComparisonWarning, match=r"For 0.5%, pass 0.005. \[wide_rope\]"):
        assert not skc.correlated_ttest(*FOLDS.values(), n_folds=4, rope=0.5).a_not_worse


def test_a_rope_is_unsafe_on_mixed_scales_where_it_lets_a_model_pass():
    errors = np.append(0.01 + R(0).random(12) / 1000, 500)
    table = pd.DataFrame({"A": 2 * errors, "B": errors})
    result = skc.compare_datasets(table, greater_is_better=False, rope=0.05)
    assert result.withheld == ("mixed_scales",)
    assert not result.compare("A", "B").a_not_worse
    assert result.retest(accept=["mixed_scales"]).compare("A", "B").verdict == "equivalent"
    for rope in (0, 0.001):
        assert result.retest(rope=rope).compare("A", "B").verdict == "b_better"
    ratios = skc.compare_datasets(table, greater_is_better=False, rope=0.05, relative=True)
    assert ratios.compare("A", "B").verdict == "b_better"
    # The two that pass each other need not lead.
    third = table.assign(A=errors + 1, B=2 * errors + 1, C=errors / 2)
    assert skc.compare_datasets(third, greater_is_better=False, rope=0.05).withheld


def test_shares_keep_their_rope_beside_a_data_set_that_scores_near_zero():
    shares = np.append(R(0).uniform(0.6, 0.9, 12), 0.002)
    table = pd.DataFrame({"A": shares, "B": shares + R(1).normal(0, 0.0005, 13)})
    result = skc.compare_datasets(table, rope=0.01)
    assert (codes(result), result.compare("A", "B").verdict) == (["mixed_scales"], "equivalent")


def test_the_majority_label_does_not_pass_on_accuracy_where_a_quarter_are_positive():
    truth = R(0).permutation(4000) < 1000
    useful = R(1).random(4000) < np.where(truth, 0.3, 0.1)
    for result in both_doors(truth, np.zeros(4000, bool), useful, rope=0.02):
        assert result.withheld == ("imbalanced_accuracy",)
        # One label only is unsafe even where the ROPE covers the loss of macro F1.
        assert result.retest(rope=0.3).withheld == ("imbalanced_accuracy",)
    chosen = skc.compare_predictions(truth, np.zeros(4000, bool), useful, scoring="accuracy")
    assert chosen.retest(rope=0.02).verdict == "equivalent"


def test_macro_f1_must_be_worse_by_more_than_the_rope():
    truth, draws = R(0).permutation(4000) < 1000, R(1).random(4000)
    shy, useful = draws < np.where(truth, 0.1, 0.03), draws < np.where(truth, 0.3, 0.1)
    gap = np.subtract(*(f1_score(truth, x, average="macro") for x in (useful, shy)))
    for result in both_doors(truth, shy, useful, rope=gap / 2):
        assert result.withheld == ("imbalanced_accuracy",)
        assert "imbalanced_accuracy" not in codes(result.retest(rope=gap))


@pytest.mark.parametrize("shy", [DummyClassifier(), LogisticRegression(C=0.004)])
def test_folds_find_the_hidden_loss_too(shy):
    rows = make_classification(2000, 5, weights=[0.75], class_sep=0.5, random_state=2)
    result = compare(shy, LogisticRegression(), *rows, rope=0.15, ttest_method="corrected")
    assert result.withheld == ("imbalanced_accuracy",)
    assert bool(result.retest(rope=0.4).withheld) == isinstance(shy, DummyClassifier)
    board = skc.compare_estimators([shy, LogisticRegression()], *rows, rope=0.15, random_state=0)
    assert board.withheld == ("imbalanced_accuracy",)


def test_leave_one_out_finds_the_hidden_loss():
    rows = make_classification(120, 5, weights=[0.75], class_sep=2, random_state=0)
    options = {"cv": LeaveOneOut(), "rope": 0.45, "ttest_method": "corrected"}
    assert compare(DummyClassifier(), BAYES, *rows, **options).withheld == ("imbalanced_accuracy",)


@pytest.mark.parametrize("order", [1, -1])
def test_no_model_wins_because_the_other_is_coded_the_other_way(order):
    for result in both_doors(Y, *(NEW, 1 - OLD)[::order]):
        assert result.withheld == ("worse_than_chance",)


def test_a_mix_up_in_a_metric_that_is_only_reported_is_a_note():
    outputs = [
        {"predict": labels, "predict_proba": 0.1 + 0.8 * chances}
        for labels, chances in [(OLD, OLD), (1 - NEW, NEW)]
    ]
    result = skc.compare_predictions(Y, *outputs, scoring=["roc_auc", "f1"], rope={"f1": None})
    assert (result.verdict, codes(result)) == ("a_better", ["worse_than_chance"])


def test_a_scorer_whose_direction_cannot_be_tried_says_so():
    def mean_margin(model, X, y):
        return np.mean((2 * y - 1) * (X @ model.coef_[0]))

    models = [LogisticRegression(C=C).fit(X[:40], y[:40]) for C in (1, 0.01)]
    scoring = {
        "accuracy": lambda model, X, y: np.mean(model.predict(X) == y),
        "margin": mean_margin,
    }
    result = skc.compare_fitted(*models, X[40:], y[40:], scoring=scoring, **FEW)
    (found,) = [x for x in result.diagnostics if x.code == "unchecked_direction"]
    assert found.message.startswith("The scorer of 'margin' could not be tried")
    assert not found.unsafe


def test_one_fitted_object_as_both_models_is_refused():
    model, scaler = KNeighborsClassifier(), StandardScaler()
    old, new = model.fit(X, y), model.fit(X[:30], y[:30])
    other = clone(BAYES).fit(X, y)
    pipelines = [make_pipeline(scaler, model).fit(X[:n], y[:n]) for n in (30, 120)]
    for pair in [(new, old), (skc.Runs([other, new]), old), pipelines]:
        with pytest.raises(ValueError, match=r"estimator_a.* and estimator_b are one and the same"):
            skc.compare_fitted(*pair, X, y, rope=0.01)
    with pytest.raises(ValueError, match=r"\['new'\] and estimators\['old'\] are one and the same"):
        skc.rank_fitted({"new": new, "other": other, "old": old}, X, y)
    # Models may well share the step that prepares their rows.
    sharing = make_pipeline(scaler, other)
    assert skc.compare_fitted(pipelines[0], sharing, X, y).n_rows == len(y)


CHANCES = 0.4 * Y + R(0).random(400) / 2
FRAMES = pd.DataFrame({"p": CHANCES, "q": 1 - CHANCES}), pl.DataFrame({"p": CHANCES})
MATRIX, LIST = np.column_stack([1 - CHANCES, CHANCES]), CHANCES.tolist()


@pytest.mark.parametrize(
    "get",
    [lambda: CHANCES, lambda: LIST, lambda: MATRIX[:, 1], *(lambda x=x: x["p"] for x in FRAMES)],
    ids=["array", "list", "view", "pandas", "polars"],
)
def test_one_array_as_both_models_is_unsafe(get, tmp_path):
    board = skc.rank_per_example({"A": get(), "B": get(), "C": CHANCES / 2}, rope=0.01)
    assert board.withheld == board.compare("A", "C").withheld == ()
    board.save(tmp_path / "board")
    results = [
        *both_doors(Y, get(), get(), scoring="roc_auc", rope=0.01),
        skc.compare_per_example(get(), get(), rope=0.01, greater_is_better=True),
        skc.load(tmp_path / "board").compare("A", "B"),
    ]
    assert {result.withheld for result in results} == {("identical_predictions",)}


def test_outputs_that_are_merely_equal_get_their_answer():
    nullable = [pd.Series(CHANCES, dtype="Float64") for _ in range(2)]
    for a, b in [(CHANCES, CHANCES.copy()), nullable, (OLD, OLD)]:
        result = skc.compare_per_example(a, b, rope=0.05)
        assert (result.verdict, codes(result)) == ("equivalent", ["identical_predictions"])


def test_a_deterministic_retrain_gets_its_answer():
    new, old = (LogisticRegression().fit(X[:40], y[:40]) for _ in range(2))
    result = skc.compare_fitted(new, old, X[40:], y[40:], scoring="roc_auc", rope=0.1)
    assert (result.withheld, result.a_not_worse) == ((), True)


@pytest.mark.parametrize("order", [1, -1])
def test_a_fitted_model_against_an_unfitted_one_gets_its_answer(order):
    result = compare(*(clone(BAYES).fit(X, y), TREE)[::order])
    assert (result.withheld, codes(result)) == ((), ["already_fitted"])
    assert result.ttest.mean_difference == compare(*(BAYES, TREE)[::order]).ttest.mean_difference
