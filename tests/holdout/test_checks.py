"""What withholds an answer on a held-out set, and what must not."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import make_scorer, mean_pinball_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer

from sklcompare import (
    compare_fitted,
    compare_per_example,
    compare_predictions,
    rank_fitted,
    rank_per_example,
    rank_predictions,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")


def message(result, code):
    return next((found.message for found in result.diagnostics if found.code == code), None)


def on_both_doors(y, a, b, **options):
    return compare_predictions(y, a, b, **options), rank_predictions(y, {"A": a, "B": b}, **options)


def flipped(y, chance, seed):
    return np.where(np.random.default_rng(seed).random(len(y)) < chance, 1 - y, y)


@pytest.mark.parametrize(
    ("index", "level"),
    [
        (pd.Index(np.arange(200) // 2, name="doc_id"), "doc_id"),
        (
            pd.MultiIndex.from_product([range(100), [0, 1]], names=["question", "sample"]),
            "question",
        ),
    ],
)
def test_ids_that_repeat(index, level):
    order = np.random.default_rng(0).permutation(100)
    wins = np.repeat([[1, 0, 1], [0, 1, 1]], [14, 7, 79], axis=1)[:, order].repeat(2, axis=1)
    a, b = (pd.Series(x, index) for x in wins)
    y = np.arange(200) // 2 % 2
    results = [compare_per_example(a, b), rank_per_example({"A": a, "B": b, "C": b * 0.5})]
    results += on_both_doors(pd.Series(y, index), *(np.where(x, y, 1 - y) for x in wins))
    for result in results:
        assert result.withheld == ("duplicate_rows", "repeated_ids")
        assert repr(level) in message(result, "repeated_ids")
    grouped = compare_per_example(a, b, groups=index.get_level_values(level))
    assert (grouped.withheld, grouped.verdict) == ((), "inconclusive")


def test_ids_whose_rows_are_not_alike_and_an_index_that_repeats_after_concat():
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    assert not compare_per_example(
        pd.Series(a, pd.Index(np.arange(200) // 2, name="id")), b
    ).withheld
    assert not compare_per_example(pd.concat([pd.Series(a[:100]), pd.Series(a[100:])]), b).withheld


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "r2"])
def test_models_at_chance_pass_no_gate(scoring):
    rng = np.random.default_rng(1)
    y, a, b = rng.random((3, 3000))
    y = y if scoring == "r2" else y.round().astype(int)
    a, b = (x.round().astype(int) if scoring == "accuracy" else x / 50 + 0.5 for x in (a, b))
    for result in on_both_doors(y, a, b, scoring=scoring, rope=0.06):
        assert result.withheld == ("no_better_than_constant",)
    for result in on_both_doors(y, y * 1.0 if scoring == "roc_auc" else y, b, scoring=scoring):
        assert not result.withheld
        assert not message(result, "no_better_than_constant")


def test_a_default_accuracy_that_hides_the_rare_label():
    y = (np.random.default_rng(0).random(4000) < 0.08).astype(int)
    useful = flipped(y, 0.1, 1)
    for result in on_both_doors(y, 0 * y, useful):
        assert result.withheld == ("imbalanced_accuracy",)
        assert "would pass A" in message(result, "imbalanced_accuracy")
    for result in on_both_doors(y, flipped(y, 0.02, 2), useful):
        assert not result.withheld
        assert message(result, "imbalanced_accuracy")
    assert not compare_predictions(y, 0 * y, useful, scoring="accuracy").withheld


@pytest.mark.parametrize(
    ("groups", "is_unsafe"),
    [(np.arange(600) % 12, False), (np.minimum(np.arange(600), 24) + np.arange(600) % 3, True)],
)
def test_few_groups(groups, is_unsafe):
    y = np.random.default_rng(0).integers(2, size=600)
    for result in on_both_doors(y, flipped(y, 0.1, 1), flipped(y, 0.3, 2), groups=groups):
        assert message(result, "few_groups")
        assert ("few_groups" in result.withheld) == is_unsafe


@pytest.mark.parametrize(
    ("load", "scoring"), [(load_iris, None), (load_digits, None), (load_digits, "neg_log_loss")]
)
def test_a_table_sorted_by_class_and_cut_in_two(load, scoring):
    X, y = load(return_X_y=True)
    order = np.argsort(y, kind="stable")
    train, test = np.split(order, [int(0.7 * len(y))])
    models = [x.fit(X[train], y[train]) for x in (GaussianNB(), KNeighborsClassifier(15))]
    for result in (
        compare_fitted(*models, X[test], y[test], scoring=scoring),
        rank_fitted(models, X[test], y[test], scoring=scoring),
    ):
        assert "stray_labels" in result.withheld
        assert "shuffle or stratify" in message(result, "stray_labels")


def test_a_cut_that_leaves_one_known_label_and_one_new_is_no_recoding():
    truth = ["Gentoo"] * 36 + ["Chinstrap"] * 68
    predicted = ["Gentoo"] * 36 + ["Adelie"] * 68
    result = compare_predictions(truth, predicted, ["Adelie", *predicted[1:]])
    assert "stray_labels" in result.withheld
    assert "shuffle or stratify" in message(result, "stray_labels")


def test_exact_matches_of_numbers_are_no_recoded_labels():
    rng = np.random.default_rng(0)
    y = np.round(rng.lognormal(4, 1.8, 1319)).astype(int)
    wrong = np.round(y * rng.lognormal(0, 1, (2, 1319))).astype(int)
    a, b = np.where(rng.random((2, 1319)) < [[0.6], [0.5]], y, wrong)
    assert compare_predictions(y, a, b, scoring="accuracy").verdict == "a_better"
    assert compare_predictions(y, -a, b, scoring="accuracy").withheld == ("stray_labels",)


def test_one_true_label_that_occurs_once():
    y = np.random.default_rng(0).integers(2, size=20_000)
    a, b, rare = flipped(y, 0.1, 1), flipped(y, 0.2, 2), np.r_[7, y[1:]]
    for result in on_both_doors(rare, a, b, scoring=["f1_macro", "accuracy"]):
        assert "Label 7 has very few rows, yet as much say in f1_macro as" in message(
            result, "rare_label"
        )
    assert not message(compare_predictions(rare, a, b, scoring="f1_weighted"), "rare_label")
    assert not message(compare_predictions(y, a, b, scoring="f1_macro"), "rare_label")


def test_scores_that_look_like_losses():
    a, b = np.random.default_rng(0).random((2, 80)) + np.array([[0], [0.5]])
    new, old = pd.Series(a, name="loss_new"), pd.Series(b, name="loss_old")
    assert compare_per_example(new, old).withheld == ("looks_like_loss",)
    assert compare_per_example(a, b, names=["good_RMSE", "bad_RMSE"]).withheld
    assert compare_per_example(1 + (a > b), 1 + (b > a)).withheld
    assert compare_per_example(new, old, greater_is_better=True).verdict == "b_better"
    assert compare_per_example(a, b, names=["focal loss", "baseline"]).verdict == "b_better"


def test_slices_of_a_long_table_get_a_note():
    grades = pd.Series(np.random.default_rng(0).random(80))
    assert "rank_per_example" in message(
        compare_per_example(grades[:40], grades[40:]), "unpaired_index"
    )
    assert not compare_per_example(grades, grades**2).diagnostics


def test_resamples_have_a_limit():
    with pytest.raises(ValueError, match="from 2 to 1,000,000"):
        rank_fitted([FunctionTransformer()] * 2, [[0]], [0], n_resamples=10**12)


def prices():
    """Return skewed prices, and a good and a fair model's predictions of them."""
    rng = np.random.default_rng(0)
    logs = rng.normal(5, 1, 400)
    return np.exp(logs + np.array([[0], [0.2], [0.4]]) * rng.normal(size=(3, 400)))


@pytest.mark.parametrize("convert", [np.log, lambda x: x / 1000, lambda x: x * 100, zscore])
def test_predictions_in_other_units_than_the_target_open_no_gate(convert):
    y, good, fair = prices()
    for result in on_both_doors(y, fair, convert(good), scoring="neg_mean_absolute_error"):
        assert result.withheld == ("unlike_target",)
        assert message(result, "unlike_target").startswith("The predictions of B follow")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: x + 5000,
        lambda x: x.mean() + (x - x.mean()) / 100,
        lambda x: x / 2,
        np.zeros_like,
        lambda x: np.log(x[::-1]),
    ],
)
def test_a_model_that_is_merely_poor_is_not_in_other_units(spoil):
    y, good, fair = prices()
    result = compare_predictions(y, fair, spoil(good), scoring="neg_mean_absolute_error")
    assert result.verdict == "a_better"
    assert not message(result, "unlike_target")


def test_a_low_quantile_is_not_in_other_units():
    y, good, fair = prices()
    scoring = make_scorer(mean_pinball_loss, alpha=0.01, greater_is_better=False)
    assert not compare_predictions(y, good / 20, fair / 30, scoring=scoring).withheld


@pytest.mark.parametrize("missing", ["raise", 0])
def test_systems_with_no_example_in_common_are_refused(missing):
    grades = np.random.default_rng(0).integers(2, size=90)
    ids = [*map(str, range(30)), *map(str, range(30)), *(f"q{n}" for n in range(30))]
    long = pd.DataFrame({"system": np.repeat(["a", "b", "c"], 30), "id": ids, "correct": grades})
    with pytest.raises(ValueError, match="'a' and 'c' have no example in common"):
        rank_per_example(long, model="system", example="id", score="correct", missing=missing)
    with pytest.raises(ValueError, match="no example in common"):
        rank_per_example(long.pivot(index="id", columns="system")["correct"], missing=missing)


def test_a_system_that_seldom_answers_need_share_no_example():
    table = {"a": [np.nan] * 2 + [1, 0] * 14, "b": [1, 1] + [np.nan] * 28}
    assert rank_per_example(table, missing=0).leader.name == "a"


def test_two_equal_systems_do_not_make_a_whole_board_identical():
    y = np.arange(200) % 2
    a, c = flipped(y, 0.1, 0), flipped(y, 0.3, 1)
    board = rank_predictions(y, {"a": a, "b": a.copy(), "c": c})
    assert not message(board, "identical_predictions")
    assert message(board.compare("a", "b"), "identical_predictions")
