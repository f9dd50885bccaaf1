"""Slips around the positive label, and precisions that some splits cannot give."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score

import sklcompare as skc

from ..helpers import BAYES, X, codes, compare, words, y

LINEAR = LogisticRegression()


@pytest.mark.parametrize("asked", [{"scoring": "sensitivity"}, {"threshold": 0.3}])
def test_labels_1_and_2_need_the_positive_one_named(asked):
    result = compare(LINEAR, BAYES, y=y + 1)
    for ask in (result.retest, lambda **more: compare(LINEAR, BAYES, y=y + 1, **more)):
        with pytest.raises(ValueError, match="such as pos_label=2"):
            ask(**asked)
        named = ask(**asked, pos_label=2)
        assert named.ttest.mean_a == pytest.approx(compare(LINEAR, BAYES, **asked).ttest.mean_a)


def test_the_report_names_a_positive_label_that_is_not_plain():
    assert "The positive label is 1." in words(compare(y=y + 1, scoring="recall"))
    assert "The positive label is 0." in words(compare(scoring="recall", pos_label=0))
    assert "positive label" not in words(compare(scoring="recall"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_splits_without_a_positive_prediction_give_no_winner():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(600, 1))
    truth = (signal[:, 0] + rng.normal(0, 0.7, 600) > 0).astype(int)
    plain = compare(
        LINEAR, LogisticRegression(), X=signal, y=truth, names=("bold", "shy"), n_repeats=5
    )
    cut = float(np.sort(plain.record.outputs["predict_proba"][1, 0, :, 1])[-1])
    with pytest.warns(skc.ComparisonWarning, match="undefined_splits"):
        result = plain.retest(scoring="ppv", threshold={"bold": 0.5, "shy": cut})
    bold, shy = (precision_score(truth, x[0]) for x in result.record.predictions)
    assert shy > bold > result.ttest.mean_b
    assert not result.a_not_worse
    assert "undefined_splits" not in codes(plain.retest(scoring="ppv", threshold=0.5))


def test_a_loaded_result_refuses_segments_in_another_order(tmp_path):
    frame = pd.DataFrame(X, index=np.random.default_rng(0).permutation(len(X)))
    segments = frame[0] > 0
    result = compare(X=frame)
    result.save(tmp_path / "result.npz")
    loaded = skc.load(tmp_path / "result.npz")
    assert loaded.retest(segments=segments).segments == result.retest(segments=segments).segments
    with pytest.raises(ValueError, match="another order than the run had"):
        loaded.retest(segments=segments.sort_index())
