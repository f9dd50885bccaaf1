"""Labels and groups as people hold them, and input that is refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sklcompare import ComparisonWarning
from sklcompare import fscore_permutation_test as run
from tests.helpers import noisy_copies

TRUTH = np.random.default_rng(0).integers(3, size=200)
DATA = TRUTH, *noisy_copies(TRUTH, 3, [0.3, 0.35], seed=1)
GROUPS = np.arange(200) // 2
SHUFFLED = np.random.default_rng(0).permutation(200)
WORDS = np.array(["zebra", "猫", "Ёж"])

CONTAINERS = {
    "list": lambda x: x.tolist(),
    "column": lambda x: x[:, np.newaxis],
    "objects": lambda x: x.astype(object),
    "shuffled index": lambda x: pd.Series(x, index=SHUFFLED),
    "frame": lambda x: pd.DataFrame({"label": x}),
    "categorical": lambda x: pd.Series(x).astype("category"),
    "nullable": lambda x: pd.Series(x).convert_dtypes(),
    "arrow": lambda x: pd.Series(x).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.Series,
}


@pytest.mark.parametrize("hold", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("spelling", [np.array([5, -1, 10**12]), np.array([2.0, 0.0, 7.0]), WORDS])
def test_the_same_labels_give_the_same_result(hold, spelling):
    expected = run(*DATA, groups=GROUPS, random_state=0)
    groups = hold(np.char.add("g", GROUPS.astype(str)))
    result = run(*(hold(spelling[x]) for x in DATA), groups=groups, random_state=0)
    assert result.overall == expected.overall
    assert result.per_label == {spelling[code]: row for code, row in expected.per_label.items()}
    assert list(result.per_label) == sorted(spelling)
    assert {type(label) for label in result.per_label} == {str if spelling is WORDS else int}


@pytest.mark.parametrize("hold", CONTAINERS.values(), ids=CONTAINERS)
def test_bools_stay_bools(hold):
    result = run(*(hold(x == 1) for x in DATA))
    assert result == run(*((x == 1).astype(int) for x in DATA))
    assert list(map(repr, result.per_label)) == ["False", "True"]


def test_a_label_that_first_appears_late_is_found():
    truth = np.array(["a"] * 5000 + ["b"] + ["a"] * 7)
    assert run(truth, truth, np.full(len(truth), "a")).per_label["b"].difference == 1


@pytest.mark.parametrize(
    "held",
    [
        ["a", None, "b", None],
        ["a", np.nan, "b", np.nan],
        [0, np.nan, 1, np.nan],
        np.ma.masked_equal([0, 9, 1, 9], 9),
        pl.Series(["a", None, "b", None]),
        *(pd.Series(["a", None, "b", None], dtype=t) for t in ("category", "string[pyarrow]")),
        pd.Series([True, None, False, None], dtype="boolean"),
    ],
)
def test_missing_labels_are_counted_and_located(held):
    with pytest.raises(ValueError, match=r"y_true has 2 missing.* first at position 1"):
        run(held, [0, 1, 0, 1], [0, 1, 1, 1])


@pytest.mark.parametrize("typo", ["Spam", "spam ", " SPAM"])
def test_near_misses_are_shown(typo):
    with pytest.raises(ValueError, match=f"{typo!r} where the true labels hold 'spam'"):
        run(["spam", "ham"], [typo, "ham"], ["spam", "spam"])
    with pytest.warns(ComparisonWarning, match=f"groups holds both 'spam' and {typo!r}"):
        run([0, 1], [0, 1], [1, 1], groups=["spam", typo])
    with pytest.warns(ComparisonWarning, match="pred_a or pred_b holds both"):
        run(["ham", "ham"], ["spam", "ham"], [typo, "ham"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pred_a": [0, 1]}, "same length"),
        ({"y_true": [], "pred_a": [], "pred_b": []}, "empty"),
        ({"pred_a": [0.2, 0.9, 0.7]}, "probabilities"),
        ({"pred_a": [[0.2, 0.8]] * 3}, "probabilities"),
        ({"pred_a": [[0, 1, 1]] * 2}, "out_of_fold=True"),
        ({"pred_a": [[0, 1, 1]] * 2, "out_of_fold": True}, "2 repeats, but pred_b holds 1"),
        ({"y_true": ["0", "1", "1"]}, "mix strings and numbers"),
        ({"y_true": [0, "1", 1]}, "mixes strings"),
        ({"y_true": "011"}, "must be a list"),
        ({"labels": [7]}, "7, which occurs nowhere"),
        ({"labels": [1, 1]}, "twice"),
        ({"beta": -1}, "beta"),
        ({"average": "binary"}, "average must be one of"),
        ({"n_resamples": 0}, "n_resamples"),
        ({"n_resamples": 10**12}, "n_resamples"),
        ({"groups": [1, 2]}, "groups must have the same length"),
        ({"groups": [1, None, 2]}, "groups has 1 missing"),
        ({"sample_weight": [1, -1, 1]}, "negative"),
        ({"sample_weight": [0, 0, 0]}, "zero on every row"),
        ({"y_true": pd.Series([0, 1, 1]), "pred_b": pd.Series([0, 1, 1])[::-1]}, "ambiguous"),
        (dict.fromkeys(["y_true", "pred_a", "pred_b"], np.arange(10**5)), "column of ids"),
        ({"y_true": np.eye(2), "pred_a": np.eye(2) / 2, "pred_b": np.eye(2)}, "indicators"),
        (
            {
                "y_true": pd.DataFrame(np.eye(2), columns=["x", "y"]),
                "pred_a": pd.DataFrame(np.eye(2), columns=["y", "x"]),
                "pred_b": np.eye(2),
            },
            "same columns in different orders",
        ),
    ],
)
def test_bad_input(change, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        run(**{"y_true": [0, 1, 1], "pred_a": [0, 1, 0], "pred_b": [1, 1, 1]} | change)
