"""Data as people hold it gives the result of plain arrays."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklcompare import ComparisonWarning, fscore_permutation_test
from tests.helpers import BAYES, TREE, NeverFitted, X, compare, noisy_copies, y

DAYS = np.arange(len(y)) // 4


class ForwardChaining:
    def split(self, X, y, groups):
        ForwardChaining.received = groups
        for day in np.unique(groups)[-4:]:
            yield np.flatnonzero(groups < day), np.flatnonzero(groups == day)


@pytest.mark.parametrize(
    "groups",
    [
        DAYS.astype("m8[D]"),
        DAYS.astype("M8[D]").astype("M8[ns]"),
        pd.Series(pd.to_timedelta(DAYS, "D")),
        pd.Series(pd.to_datetime(DAYS, unit="D", utc=True)),
        pl.Series(DAYS.astype("M8[D]")),
        DAYS.astype(np.uint64) + np.uint64(2**63 - 10),
    ],
    ids=lambda groups: str(groups.dtype),
)
def test_a_splitter_gets_the_users_own_groups(groups):
    record = compare(groups=groups, cv=ForwardChaining()).record
    assert [(DAYS[train].max(), DAYS[test].min()) for train, test in record.splits] == [
        (day - 1, day) for day in range(26, 30)
    ]
    for kept in (ForwardChaining.received, record.groups):
        np.testing.assert_array_equal(kept, np.asarray(groups), strict=True)


def test_a_list_of_ids_that_need_64_bits_stays_whole():
    ids = [day and 2**64 - day for day in DAYS.tolist()]
    assert compare(groups=ids).record.groups.tolist() == ids


class Tensor:
    """As torch's on a GPU: `take` ignores the shape, and numpy cannot read it."""

    def __init__(self, array):
        self.array, self.shape = array, array.shape

    def __len__(self):
        return len(self.array)

    def __getitem__(self, rows):
        return Tensor(self.array[rows])

    def take(self, positions):
        return Tensor(self.array.take(positions))

    def __array__(self, *_, **__):
        raise TypeError("Copy the tensor to host memory first.")


@pytest.mark.parametrize(
    ("held", "read"),
    [
        (Tensor(X), lambda tensor: tensor.array),
        (pl.DataFrame({"embedding": X}), lambda frame: frame["embedding"].to_numpy()),
        (pl.DataFrame(X).to_struct("s").to_frame(), lambda frame: frame.unnest("s").to_numpy()),
        (pa.table(dict(zip("abcdef", X.T, strict=True))), np.asarray),
        (pa.array(X.tolist()), lambda rows: np.array(rows.to_pylist())),
    ],
    ids=["tensor", "polars array", "polars struct", "arrow table", "arrow array"],
)
def test_features_in_any_container(held, read):
    models = [make_pipeline(FunctionTransformer(read), model) for model in (BAYES, TREE)]
    assert compare(*models, held).ttest == compare().ttest


def test_copies_are_found_inside_a_polars_array_column():
    reader = FunctionTransformer(lambda frame: frame["embedding"].to_numpy())
    models = [make_pipeline(reader, model) for model in (BAYES, TREE)]
    with pytest.warns(ComparisonWarning, match="duplicate_rows"):
        compare(*models, pl.DataFrame({"embedding": np.tile(X, (2, 1))}), np.tile(y, 2))


def test_a_plain_index_beside_a_multiindex():
    index = pd.MultiIndex.from_arrays([DAYS, np.arange(len(y))])
    assert compare(X=pd.DataFrame(X, index), y=pd.Series(y)) == compare()
    assert compare(X=pd.DataFrame(X), y=pd.Series(y, index)) == compare()


def test_a_huge_sparse_target_is_refused_before_it_is_made_dense():
    target = sparse.eye_array(50_000, 5_000, format="csr")
    with pytest.raises(ValueError, match=r"sparse with shape \(50000, 5000\)"):
        compare(NeverFitted(), GaussianNB(), np.zeros((50_000, 1)), target)


INDICATORS = [x.reshape(-1, 3) for x in (y, *noisy_copies(y, 2, [0.1, 0.3]))]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_multilabel_predictions_in_frames(frame):
    held = [frame(dict(zip("abc", x.T, strict=True))) for x in INDICATORS]
    expected = fscore_permutation_test(*INDICATORS, random_state=0)
    found = fscore_permutation_test(*held, random_state=0)
    assert found.per_label == dict(zip("abc", expected.per_label.values(), strict=True))
    assert found.overall == expected.overall
    reordered = frame(dict(zip("bac", INDICATORS[2].T, strict=True)))
    with pytest.raises(ValueError, match="same columns in different orders"):
        fscore_permutation_test(*held[:2], reordered)
    with pytest.raises(ValueError, match="same columns in different orders"):
        fscore_permutation_test(held[0], [held[1]] * 2, [held[2], reordered], out_of_fold=True)


TRUTH = pd.Series(y)
SHUFFLED = TRUTH.sample(frac=1, random_state=0)
RIVAL = np.array(noisy_copies(y, 2, [0.2, 0.2]))


@pytest.mark.parametrize(
    "repeats",
    [
        [TRUTH, SHUFFLED],
        (SHUFFLED, SHUFFLED),
        pd.DataFrame(np.array([SHUFFLED] * 2), columns=SHUFFLED.index),
    ],
)
def test_repeats_whose_index_is_shuffled_are_refused(repeats):
    with pytest.raises(ValueError, match=r"y_true and pred_a.* in different orders"):
        fscore_permutation_test(TRUTH, repeats, RIVAL, out_of_fold=True)


@pytest.mark.parametrize("hold", [list, pd.DataFrame])
def test_repeats_in_the_order_of_the_truth_are_read(hold):
    result = fscore_permutation_test(TRUTH, hold([TRUTH, TRUTH]), RIVAL, out_of_fold=True)
    assert (result.overall.score_a, result.n_repeats) == (1, 2)
