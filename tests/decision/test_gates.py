"""A gate or a board must answer the question that was meant, on every metric that is scored."""

import re

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_squared_error, roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB

import sklcompare as skc
from tests.helpers import as_printed, codes, compare, quietly, words

R = np.random.default_rng
X = R(0).normal(size=(1200, 1))
y = 1 * (X[:, 0] + R(1).normal(size=1200) > 1.8)
PLAIN = LogisticRegression()
TIMID, BOLD = (FixedThresholdClassifier(PLAIN, threshold=cut) for cut in (0.8, 0.12))


def right_on(truth, share, seed):
    return np.where(R(seed).random(len(truth)) < share, truth, 1 - truth)


def by_folds(**options):
    return compare(TIMID, BOLD, X, y, ttest_method="corrected", **options)


def held_out(**options):
    a, b = (FixedThresholdClassifier(PLAIN, threshold=cut).fit(X, y) for cut in (0.8, 0.12))
    return skc.compare_fitted(a, b, X, y, **options)


@pytest.mark.parametrize("door", [by_folds, held_out])
def test_a_rope_dict_exempts_no_metric_but_one_that_it_gives_none(door, tmp_path):
    closed = door(scoring=["roc_auc", "recall"], rope={"roc_auc": 0.05})
    assert (closed.verdict, closed.a_not_worse) == ("equivalent", False)
    with pytest.raises(AssertionError, match="is worse on recall: "):
        closed.assert_not_worse()
    assert "on recall would not matter, give it a margin" in words(closed)

    opened = closed.retest(rope={"roc_auc": 0.05, "recall": None})
    opened.save(tmp_path / "result")
    assert opened.a_not_worse
    assert skc.load(tmp_path / "result").retest(confidence_level=0.9).a_not_worse
    assert re.search(r"recall \S+ \S+ \S+ to \S+ only reported worse unchecked", words(opened))
    assert not opened.retest(rope=0.05).a_not_worse
    assert opened.retest(metric="recall").verdict == "b_better"


@pytest.mark.parametrize("door", [by_folds, held_out])
@pytest.mark.parametrize(
    ("rope", "cause"), [({"roc_auc": None}, "it is the main metric"), ({"f1": None}, "not scored")]
)
def test_none_is_for_another_scored_metric(door, rope, cause):
    with pytest.raises(ValueError, match=cause):
        door(scoring=["roc_auc", "recall"], rope=rope)


def board_by_folds(**options):
    models = {"timid": TIMID, "bold": BOLD}
    return skc.compare_estimators(models, X, y, n_repeats=2, random_state=0, **options)


def board_held_out(**options):
    chances = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    return skc.rank_predictions(y, {"timid": chances > 0.8, "bold": chances > 0.12}, **options)


@pytest.mark.parametrize("door", [board_by_folds, board_held_out])
def test_a_board_says_first_that_another_metric_has_another_leader(door, tmp_path):
    board = door(scoring=["accuracy", "recall"])
    headline = str(board).splitlines()[0]
    recall = board.compare("bold", "timid").ttests["recall"]
    assert board.leader.name == "timid"
    assert headline.startswith("The metrics disagree: timid is the leader on accuracy")
    scores = re.search(r"But bold is better on recall \((\S+) against (\S+)\)", headline).groups()
    assert [recall.mean_a, recall.mean_b] == list(map(as_printed, scores))
    board.save(tmp_path / "board")
    assert str(skc.load(tmp_path / "board")) == str(board)
    assert str(board.retest(rope={"recall": None})).startswith("Choose timid")


def search_results(**by_metric):
    """Three candidates, the simplest last, each with a lead on every metric."""
    noise = R(0).normal(0, 0.002, (3, 10))
    results = {"params": [{"depth": depth} for depth in (9, 3, 1)]}
    for metric, leads in by_metric.items():
        scores = 0.7 + np.array(leads)[:, np.newaxis] + noise
        results |= {f"split{n}_test_{metric}": column for n, column in enumerate(scores.T)}
    return results


@pytest.mark.parametrize(
    ("recall", "margin", "depth", "sentence"),
    [
        (-0.2, {}, 3, "depth=1 is worse on recall"),
        (-0.2, {"recall": 0.1}, 3, "depth=1 is worse on recall"),
        (-0.1, {"recall": 0.1}, 3, "depth=1 may be worse on recall"),
        (np.nan, {"recall": 0.1}, 3, "depth=1 may be worse on recall"),
        (-0.2, {"recall": 0.3}, 1, ""),
        (-0.2, {"recall": None}, 1, ""),
        (np.nan, {}, 1, ""),
    ],
)
def test_a_row_is_good_enough_only_on_every_metric(recall, margin, depth, sentence):
    results = search_results(accuracy=[0.01, 0, 0], recall=[0, 0, recall])
    board = skc.compare_search(
        results, metric="accuracy", n_folds=5, rope={"accuracy": 0.05} | margin
    )
    assert board.pick("depth").params == {"depth": depth}
    assert len(board.contenders) == 3
    assert ("not on all metrics" in words(board)) == bool(sentence)
    assert sentence in words(board)


def test_a_metric_that_a_third_candidate_lacks_is_still_read():
    results = search_results(accuracy=[0.01, 0, 0], precision=[0, -0.3, np.nan])
    board = skc.compare_search(results, metric="accuracy", n_folds=5, rope=0.05)
    assert not board.compare(1, 0).a_not_worse
    assert list(board.compare(2, 0).ttests) == ["accuracy"]
    assert board.retest(rope={"accuracy": 0.05, "precision": None}).compare(2, 0).a_not_worse
    with pytest.raises(ValueError, match="call compare_search with metric='precision'"):
        board.retest(metric="precision")


TRUTH = np.tile([0, 1], 250)


def challengers(seed, n=30):
    shares = {f"c{k}": 0.78 for k in range(n)} | {"production": 0.8}
    predictions = {
        name: right_on(TRUTH, x, (seed, k)) for k, (name, x) in enumerate(shares.items())
    }
    return skc.rank_predictions(TRUTH, predictions, rope=0.02)


def test_the_best_of_many_challengers_seldom_passes_by_luck():
    opens = []
    for board in map(challengers, range(80)):
        best = next(row for row in board.rows if row.name != "production")
        opens.append(
            [board.compare(best, "production", adjust=x).a_not_worse for x in (True, False)]
        )
    adjusted, plain = np.sum(opens, axis=0)
    assert adjusted <= stats.binom.ppf(0.99, 80, 0.025) < plain


def test_a_picked_pair_says_that_its_segments_keep_the_plain_level():
    predictions = {seed: right_on(TRUTH, 0.8, seed) for seed in range(3)}
    board = skc.rank_predictions(TRUTH, predictions, segments=np.arange(len(TRUTH)) < 200)
    pair = board.compare(*board.rows[:2])
    assert {part.ttest.confidence_level for part in pair.segments.values()} == {0.95}
    assert "The segments keep their 95% intervals." in words(pair)


@pytest.mark.parametrize(
    "board",
    [
        challengers(0, n=4),
        skc.compare_scores(dict(enumerate(R(0).normal(0.8, 0.02, (5, 10)))), n_folds=5),
    ],
)
def test_a_picked_pair_has_a_wider_interval_and_its_own_p_value(board, tmp_path):
    picked, chosen = (board.compare(*board.rows[:2], adjust=x) for x in (True, False))
    test = chosen.ttest
    posterior = stats.t(test.df, test.mean_difference, test.scale)
    assert picked.ttest.interval() == approx(posterior.interval(1 - 0.05 / 4))
    assert test.interval() == approx(posterior.interval(0.95))
    assert picked.ttest.pvalue == test.pvalue
    assert "intervals are at 98.75% instead of 95%" in words(picked)
    assert "98.75%" in picked.methods()
    assert ["selected_on_same_data" in codes(x) for x in (picked, chosen)] == [False, True]
    picked.save(tmp_path / "pair")
    again = skc.load(tmp_path / "pair").retest(confidence_level=0.9, rope=0.01).ttest
    assert again.interval() == approx(posterior.interval(1 - 0.1 / 4))


def test_the_allowance_opens_no_gate():
    results = search_results(accuracy=[0.01, 0, 0], recall=[0, 0, 0])
    plain = skc.compare_search(results, metric="accuracy", n_folds=5).compare(1, 0, adjust=False)
    test = plain.ttests["recall"]
    # Put the loss on recall between the two levels' half-widths.
    loss = test.scale * stats.t.ppf([0.975, 0.9875], test.df).mean() + test.mean_difference
    results = search_results(accuracy=[0.01, 0, 0], recall=[0, -loss, 0])
    pair = skc.compare_search(results, metric="accuracy", n_folds=5, rope=0.05).compare(1, 0)
    assert (pair.ttest.a_not_worse, pair.ttests["recall"].verdict) == (True, "inconclusive")
    assert not pair.a_not_worse
    assert re.search(r"recall \S+ \S+ \S+ to \S+ not shown worse worse no", words(pair))


@pytest.mark.parametrize(
    "answer",
    [
        skc.correlated_ttest([0.8, 0.9, 0.7], [0.7, 0.6, 0.7], n_folds=3),
        skc.compare_per_example([1, 0, 1, 1], [0, 0, 1, 0], segments=[*"aabb"]).segments["a"],
        skc.compare_datasets({n: {"a": n + 1, "b": n} for n in range(3)}).compare("a", "b"),
        skc.fscore_permutation_test([1, 1, 0], [1, 1, 0], [0, 0, 0]),
        skc.fscore_permutation_test([1, 1, 0], [1, 1, 0], [0, 0, 0]).overall,
    ],
    ids=lambda answer: type(answer).__name__,
)
def test_no_answer_can_be_asserted(answer):
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(answer)


# Segments that the metric cannot score

LABELS = np.tile([0, 1], 2000)
CHANCES = R(0).random(4000) / 2 + 0.4 * LABELS


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision", "roc_auc_ovr"])
def test_a_model_that_is_broken_on_a_segment_of_one_label_does_not_pass(scoring, label, tmp_path):
    segment = (label == LABELS) & (np.arange(4000) < 30)
    broken = np.where(segment, 1 - label, CHANCES)
    options = {"scoring": scoring, "rope": 0.1, "segments": segment}
    with pytest.warns(skc.ComparisonWarning, match=r"A is worse by AUC in True.*unscored_segments"):
        result = skc.compare_predictions(LABELS, broken, CHANCES, **options)
    assert (result.withheld, result.a_not_worse) == (("unscored_segments",), False)
    result.save(tmp_path / "result")
    assert skc.load(tmp_path / "result").retest(rope=0.11).withheld == ("unscored_segments",)

    kept = segment | (label != LABELS)
    _, estimate = result.evidence.substitute(scoring, 1)
    expected = [roc_auc_score(LABELS[kept], scores[kept]) for scores in (broken, CHANCES)]
    assert np.hstack([estimate.mean_a, estimate.mean_b]) == approx(expected)
    # A sound model with another calibration is not held back.
    assert skc.compare_predictions(LABELS, CHANCES**3, CHANCES, **options).a_not_worse


@pytest.mark.parametrize("is_scored", [True, False])
def test_a_row_that_is_broken_in_a_segment_is_not_picked(is_scored, tmp_path):
    segment = (np.arange(4000) % 67 == 0) & (is_scored | (LABELS == 0))
    sound = right_on(LABELS, 0.9, 0)
    predictions = {"sound": sound, "broken": np.where(segment, 1 - LABELS, sound)}
    options = {"scoring": "f1", "rope": 0.05}
    board = skc.rank_predictions(LABELS, predictions, segments=segment, **options)
    assert board.pick(lambda row: row.name).name == "sound"
    assert "broken is worse in a segment" in words(board)
    assert "but not everywhere: broken is worse in the segment 'True'." in words(board)
    board.save(tmp_path / "board")
    assert words(skc.load(tmp_path / "board")) == words(board)
    assert board.retest(accept=["unscored_segments"]).rows[1].good_enough != is_scored
    assert skc.rank_predictions(LABELS, predictions, **options).rows[1].good_enough


def test_a_leader_that_is_broken_on_a_segment_of_one_label_is_not_chosen():
    segment = (LABELS == 0) & (np.arange(4000) < 60)
    predictions = {f"old {seed}": right_on(LABELS, 0.8, seed) for seed in range(2)}
    predictions["new"] = np.where(segment, 1, right_on(LABELS, 0.95, 2))
    with pytest.warns(skc.ComparisonWarning, match="new is worse by error rate in True"):
        board = skc.rank_predictions(LABELS, predictions, scoring="f1", segments=segment)
    assert (board.leader.name, board.withheld) == ("new", ("unscored_segments",))
    predictions["new"] = right_on(LABELS, 0.95, 2)
    assert not skc.rank_predictions(LABELS, predictions, scoring="f1", segments=segment).withheld


class WrongFarOut(LogisticRegression):
    def predict(self, X):
        return np.where(X[:, 0] < -1.5, 1, super().predict(X))


@pytest.mark.parametrize("scoring", ["accuracy", "recall"])
def test_a_cross_validated_board_reads_its_segments_too(scoring):
    labels = 1 * (X[:, 0] + R(2).normal(0, 0.3, len(X)) > 0)
    models = {"sound": PLAIN, "broken": WrongFarOut()}
    options = {"scoring": scoring, "rope": 0.15, "n_repeats": 1, "random_state": 0}
    board = skc.compare_estimators(models, X, labels, segments=X[:, 0] < -1.5, **options)
    assert [row.name for row in board.rows if row.good_enough] == ["sound"]
    assert board.rows[1].ttest.b_not_worse
    assert "broken is worse in the segment 'True'" in words(board)


@pytest.mark.parametrize("scoring", ["f1", "f1_macro", "jaccard_macro"])
def test_a_metric_of_labels_falls_back_on_the_error_rate(scoring):
    segment, sound = (LABELS == 0) & (np.arange(4000) < 60), right_on(LABELS, 0.9, 0)
    with pytest.warns(skc.ComparisonWarning, match="worse by error rate in True"):
        result = skc.compare_predictions(
            LABELS,
            np.where(segment, 1, sound),
            sound,
            scoring=scoring,
            rope=0.05,
            segments=segment,
            n_resamples=20,
        )
    assert not result.a_not_worse


class BrokenOnFlagged(GaussianNB):
    """Ignores the last feature, but calls the rows that it flags negative if `is_broken`."""

    def __init__(self, is_broken=False):
        super().__init__()
        self.is_broken = is_broken

    def fit(self, X, y):
        return super().fit(X[:, :-1], y)

    def predict_proba(self, X):
        is_wrong = self.is_broken * X[:, -1:] > 0
        return np.where(is_wrong, [1, 0], super().predict_proba(X[:, :-1]))

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize("is_broken", [False, True])
def test_a_segment_of_one_label_under_cross_validation(is_broken):
    segment = (LABELS == 1) & (np.arange(4000) < 40)
    features, labels = np.c_[CHANCES, segment], np.array(["no", "yes"])[LABELS]
    with quietly():
        result = compare(
            BrokenOnFlagged(is_broken),
            BrokenOnFlagged(),
            features,
            labels,
            scoring="roc_auc",
            rope=0.05,
            params={"segments": segment},
        )
    assert result.withheld == ("unscored_segments",) * is_broken
    train, test = result.record.splits[0]
    kept = test[segment[test] | (LABELS[test] == 0)]
    chances = BrokenOnFlagged().fit(features[train], labels[train]).predict_proba(features[kept])
    scores = result.record.segment_scores["roc_auc by AUC"]
    assert scores[1, 1, 0] == approx(roc_auc_score(LABELS[kept], chances[:, 1]))


# What an open gate cannot know


@pytest.mark.parametrize(
    "scoring", ["neg_mean_absolute_error", "neg_mean_squared_error", "neg_root_mean_squared_error"]
)
def test_an_open_gate_on_an_unbounded_loss_says_what_would_reverse_it(scoring):
    truth = R(0).normal(size=370)
    a, b = (truth + R(seed).normal(0, scale, 370) for seed, scale in [(1, 0.5), (2, 1)])
    result = skc.compare_predictions(truth, a, b, scoring=scoring, rope=0.1)
    slack = result.ttest.low + 0.1
    if "root" in scoring:
        baseline = mean_squared_error(truth, b) ** 0.5
        slack = (baseline + 0.1) ** 2 - (baseline - result.ttest.low) ** 2
    assert "Cases rarer than 1 in 100 may be absent" in words(result)
    assert f"on each of them exceeded that of B by over {slack * 100:.0f}." in words(result)
    assert "rarer" not in words(skc.compare_predictions(truth, b, a, scoring=scoring))


@pytest.mark.parametrize("scoring", ["accuracy", "neg_brier_score"])
def test_a_bounded_metric_has_no_huge_losses(scoring):
    a, b = (1.0 * right_on(TRUTH, share, 0) for share in (0.9, 0.7))
    result = skc.compare_predictions(TRUTH, a, b, scoring=scoring)
    assert result.a_not_worse
    assert "rarer" not in words(result)


def test_equal_outputs_keep_their_interval_until_the_user_vouches_for_them():
    predicted = right_on(TRUTH[:100], 0.8, 0)
    result = skc.compare_predictions(TRUTH[:100], predicted, predicted.copy())
    sentence = "may still differ on up to 3% of such rows"
    assert (result.verdict, result.withheld) == ("inconclusive", ())
    assert sentence in str(result).splitlines()[0]
    with pytest.raises(AssertionError, match=sentence):
        result.assert_not_worse()
    accepted = result.retest(accept=["identical_predictions"])
    assert (accepted.verdict, accepted.a_not_worse) == ("equivalent", True)
    assert sentence not in words(accepted)
