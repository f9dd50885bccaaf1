import dataclasses

import pytest

from sklcompare import ModelComparator
from tests.helpers import BAYES, TREE, X3, Logged, calls, compare, y3

METRICS = ["accuracy", "f1_macro", "neg_log_loss"]


def ropes(result):
    return [result.ttests[metric].rope for metric in METRICS]


@pytest.mark.parametrize(
    "options",
    [
        {"rope": 0.1, "relative_rope": True},
        {"confidence_level": 0.5},
        {"alternative": "less"},
        {"fscore_beta": 2, "fscore_average": None},
        {"fscore_labels": [2, 0], "n_resamples": 99},
    ],
)
def test_retest_equals_a_fresh_run_and_fits_nothing(options, tmp_path):
    # The corrected test needs no further fit, whatever is asked.
    first = compare(Logged(tmp_path), TREE, X3, y3, names=("a", "b"), ttest_method="corrected")
    again, fresh = (
        first.retest(**options),
        compare(BAYES, TREE, X3, y3, names=first.names, ttest_method="corrected", **options),
    )
    assert (again.ttests, again.fscore_test) == (fresh.ttests, fresh.fscore_test)
    assert again != first == first.retest().retest(metric="accuracy", rope=0.0)
    assert len(calls(tmp_path)) == 10


def test_each_metric_keeps_its_own_rope():
    result = compare(scoring=METRICS, rope=0.01)
    assert ropes(result) == ropes(result.retest(metric="f1_macro")) == [0.01, 0, 0]
    moved = result.retest(metric="f1_macro", rope=0.4)
    assert (moved.metric, moved.ttest.rope, moved.verdict) == ("f1_macro", 0.4, "equivalent")
    assert ropes(result.retest(rope={"neg_log_loss": 0.4})) == [0, 0, 0.4]


def test_a_relative_rope_is_a_share_of_bs_absolute_mean():
    test = compare(scoring="neg_log_loss", rope=0.1, relative_rope=True).ttest
    assert test.rope == pytest.approx(-0.1 * test.mean_b)


def test_retest_refuses_what_was_not_scored():
    with pytest.raises(ValueError, match="metric must be one of 'accuracy'"):
        compare().retest(metric="f1")


def test_results_are_frozen_plain_and_brief():
    result = ModelComparator(BAYES, TREE, random_state=0).fit(X3, y3).result_
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.verdict = "a_better"
    assert {type(value).__module__ for value in vars(result.ttest).values()} == {"builtins"}
    assert max(len(repr(part)) for part in (result, result.ttest, result.record)) < 160


def test_retest_keeps_every_option_that_it_is_not_given():
    options = {"rope": 0.1, "relative_rope": True, "confidence_level": 0.8, "alternative": "less"}
    options |= {"fscore_beta": 2, "fscore_labels": [2, 0], "fscore_average": "micro"}
    result = compare(BAYES, TREE, X3, y3, n_resamples=99, **options)
    assert result.retest().to_dict() == result.to_dict()
