"""A LazyFrame holds no rows, and every door that takes a table or a column says so."""

import polars as pl
import pytest

import sklcompare as skc
from sklcompare import baycomp

LAZY = pl.LazyFrame({"a": [0.1, 0.2, 0.4], "b": [0.2, 0.2, 0.3]})
SCORES = [0.1, 0.3, 0.2]
DOORS = {
    "rank_predictions": lambda: skc.rank_predictions(SCORES, LAZY),
    "rank_per_example": lambda: skc.rank_per_example(LAZY),
    "a long table": lambda: skc.rank_per_example(LAZY, model="a", example="b", score="c"),
    "compare_per_example": lambda: skc.compare_per_example(SCORES, LAZY),
    "compare_scores": lambda: skc.compare_scores(LAZY, n_folds=3),
    "compare_datasets": lambda: skc.compare_datasets(LAZY),
    "compare_search": lambda: skc.compare_search(LAZY, n_folds=3),
    "correlated_ttest": lambda: skc.correlated_ttest(LAZY, SCORES, n_folds=3),
    "Runs": lambda: skc.Runs(LAZY),
    "baycomp": lambda: baycomp.two_on_single(LAZY, SCORES),
}


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
def test_a_lazy_frame_is_refused(door):
    with pytest.raises(TypeError, match=r"is a LazyFrame, which holds no rows yet.*collect"):
        door()
