"""No gate opens and no model wins on an answer that is known to be unsafe, whatever the filters."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, zero_one_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklcompare as skc
from sklcompare._decision.catalogue import Case
from sklcompare._decision.diagnostics import diagnose
from tests.helpers import BAYES, TREE, NeverFitted, codes, compare, quietly, words

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")

X, y = make_classification(300, 6, n_informative=4, class_sep=1.5, random_state=0)
DUMMY = DummyClassifier()
BAD, GOOD = clone(DUMMY).fit(X, y), clone(BAYES).fit(X, y)
CHANCES = GOOD.predict_proba(X)
RNG = np.random.default_rng(0)
SHUFFLED = RNG.permutation(y)
WALK = RNG.normal(size=300).cumsum()
DAYS = pd.date_range("2024", periods=300)
CORRECTED = {"ttest_method": "corrected"}


def cross_validated(a=BAYES, b=DUMMY, X=X, y=y, **options):
    return compare(a, b, X, y, **CORRECTED | options)


def fitted(a=GOOD, b=BAD, y=y, **options):
    return skc.compare_fitted(a, b, X, y, n_resamples=49, random_state=0, **options)


def dated(X, y=WALK, **options):
    clock = FunctionTransformer(lambda frame: frame[["step"]])
    models = (make_pipeline(clock, model) for model in (KNeighborsRegressor(), DummyRegressor()))
    return cross_validated(*models, X, y, **options)


def of_patients(**options):
    patients = np.arange(300) // 5
    frame = pd.DataFrame(X[patients] + RNG.normal(0, 0.01, X.shape))
    return cross_validated(
        TREE, X=frame.set_axis(pd.Index(patients, name="patient_id")), y=y[patients], **options
    )


def of_questions(**options):
    index = pd.Index(np.arange(200) // 2, name="doc_id")
    new, old = (pd.Series(np.repeat(x, [28, 14, 158]), index) for x in ([1, 0, 1], [0, 1, 1]))
    return skc.compare_per_example(new + np.arange(200) / 1e4, old, **options)


STEPS = pd.DataFrame({"step": np.arange(300)})
UNSAFE = {
    "reversed_scorer": lambda **more: fitted(BAD, GOOD, scoring=make_scorer(zero_one_loss), **more),
    "reversed_scorer function": lambda **more: cross_validated(
        DUMMY, BAYES, scoring=lambda model, X, y: zero_one_loss(y, model.predict(X)), **more
    ),
    "worse_than_chance": lambda **more: skc.compare_predictions(
        y, CHANCES[:, 1], CHANCES[:, 0], scoring="roc_auc", segments=np.arange(300) % 2, **more
    ),
    "already_fitted": lambda **more: cross_validated(GOOD, BAD, **more),
    "duplicate_rows": lambda **more: cross_validated(X=np.r_[X, X], y=np.r_[y, y], **more),
    "shuffled_time": lambda **more: dated(STEPS.set_axis(DAYS), **more),
    "wide_rope": lambda **more: fitted(BAD, GOOD, scoring="accuracy", rope=1, **more),
    "low_confidence": lambda **more: fitted(confidence_level=0.05, **more),
    "similar_spellings": lambda **more: fitted(segments=["de", "DE", "en"] * 100, **more),
    "few_groups": lambda **more: fitted(
        groups=np.minimum(np.arange(300) // 4, 24), scoring="accuracy", rope=0.4, **more
    ),
    "few_groups in folds": lambda **more: cross_validated(
        groups=np.minimum(np.arange(300) // 7, 24), scoring="accuracy", rope=0.4, **more
    ),
    "repeated_ids": of_questions,
    "repeated_ids in folds": of_patients,
    "no_better_than_constant": lambda **more: cross_validated(
        y=SHUFFLED, scoring="accuracy", rope=0.3, **more
    ),
    "no_better_than_constant held out": lambda **more: fitted(
        y=SHUFFLED, scoring="accuracy", rope=0.3, **more
    ),
    "constant_difference": lambda **more: cross_validated(
        scoring={"accuracy": "accuracy", "size": lambda model, X, y: -len(type(model).__name__)},
        rope={"size": 9},
        **more,
    ),
}


def answers(result):
    """Collect every verdict and flag, however deep it lies."""
    found, pending = set(), [result.to_dict()]
    while pending:
        item = pending.pop()
        for key, value in item.items() if isinstance(item, dict) else enumerate(item):
            if isinstance(value, dict | list):
                pending.append(value)
            elif key in ("verdict", "a_not_worse", "b_not_worse"):
                found.add(value)
    return found


@pytest.mark.parametrize("case", UNSAFE)
def test_an_unsafe_answer_is_withheld_until_it_is_accepted(case, tmp_path):
    code = case.split()[0]
    with pytest.warns(skc.ComparisonWarning, match=rf"\[{code}\]$") as caught:
        result = UNSAFE[case]()
    assert (result.withheld, len(caught)) == ((code,), 1)
    assert answers(result) == {"inconclusive", False}
    assert str(result).startswith("No verdict: ")
    assert f"retest(accept=['{code}'])" in words(result)
    with pytest.raises(AssertionError, match="withheld"):
        result.assert_not_worse()
    result.save(tmp_path / "result")
    assert skc.load(tmp_path / "result") == result

    with warnings.catch_warnings(action="error"):
        accepted = result.retest(accept=[code])
        assert accepted.retest(alternative="less").withheld == ()
    assert accepted.a_not_worse
    assert (accepted.ttest.low, accepted.ttest.pvalue) == (result.ttest.low, result.ttest.pvalue)
    assert code in codes(accepted)
    assert f"[{code}]" in words(accepted)


def test_accepting_at_the_door_equals_accepting_later():
    for case in ("duplicate_rows", "reversed_scorer"):
        assert UNSAFE[case](accept=[case]) == UNSAFE[case]().retest(accept=[case])
    assert UNSAFE["wide_rope"](accept=["low_confidence"]).withheld == ("wide_rope",)


@pytest.mark.parametrize("change", [{"rope": 2}, {"confidence_level": 0.05}])
def test_a_retest_is_held_to_the_same_rules(change):
    board = skc.compare_estimators([BAYES, DUMMY], X, y, n_repeats=2, random_state=0)
    for result in (fitted(BAD, GOOD), board):
        with pytest.warns(skc.ComparisonWarning):
            assert result.retest(**change).withheld
    assert answers(board.retest(**change).compare(1, 0)) == {"inconclusive", False}


def test_a_withheld_board_rules_nothing_out_and_picks_nothing():
    models = {"bayes": BAYES, "twin": BAYES, "dummy": DUMMY}
    board = skc.compare_estimators(models, np.r_[X, X], np.r_[y, y], n_repeats=2, random_state=0)
    assert [(row.contender, row.good_enough) for row in board.rows] == [
        (True, True),
        (True, False),
        (True, False),
    ]
    assert {row.ttest.verdict for row in board.rows[1:]} == {"inconclusive"}
    with pytest.raises(ValueError, match="test rows have copies"):
        board.pick("fit_time")
    accepted = board.retest(accept=["duplicate_rows"])
    assert [(row.contender, row.good_enough) for row in accepted.rows] == [
        (True, True),
        (True, True),
        (False, False),
    ]
    assert [row.adjusted_pvalue for row in accepted.rows] == [
        row.adjusted_pvalue for row in board.rows
    ]
    assert accepted.compare("bayes", "dummy").a_not_worse


def test_what_is_known_before_the_fits_is_warned_of_before_them():
    with warnings.catch_warnings(action="error"), pytest.raises(skc.ComparisonWarning):
        cross_validated(NeverFitted(), X=np.r_[X, X], y=np.r_[y, y])


def test_an_unknown_code_is_refused_before_any_fit():
    with pytest.raises(ValueError, match=r"'duplicates', which is no.* duplicate_rows"):
        cross_validated(NeverFitted(), accept=["duplicates"])


def test_no_result_passes_an_assert():
    board = skc.compare_scores({"a": [1, 2], "b": [2, 0]}, n_folds=2)
    benchmark = skc.compare_datasets({n: {"a": n + 0.5, "b": 1.5} for n in range(3)})
    for result in (fitted(), cross_validated(), board, benchmark):
        with pytest.raises(TypeError, match=r"a_not_worse.*assert_not_worse"):
            bool(result)


def test_the_assertion_gives_its_reason():
    fitted().assert_not_worse()
    with pytest.raises(
        AssertionError, match=r"against GaussianNB\.\n- DummyClassifier is worse on accuracy"
    ):
        fitted(BAD, GOOD).assert_not_worse()


def test_a_bare_test_names_no_winner_from_a_constant_difference():
    with pytest.warns(skc.ComparisonWarning, match="constant_difference"):
        test = skc.correlated_ttest([0.9, 0.8], [0.8, 0.7], n_folds=2)
    assert (test.verdict, test.a_not_worse) == ("inconclusive", False)


def test_a_constant_difference_costs_only_its_own_row_the_answer():
    best = np.array([9.0, 8, 9, 8])
    board = skc.compare_scores({"a": best, "b": best - 1, "c": [1, 0.1, 1.1, 0]}, n_folds=2, rope=2)
    assert board.withheld == ()
    assert [(row.contender, row.good_enough) for row in board.rows[1:]] == [
        (True, False),
        (False, False),
    ]


TRUTH = np.arange(1000) % 4 == 0
SCORES = TRUTH + np.random.default_rng(1).normal(0, 0.5, 1000)


def two_metrics(new, scoring, **options):
    old = {"decision_function": SCORES, "predict": SCORES > 0.5}
    return skc.compare_predictions(TRUTH, old | {"predict": new}, old, scoring=scoring, **options)


def test_the_gate_reads_every_metric_unless_it_is_only_reported():
    result = two_metrics(SCORES > 1.7, ["roc_auc", "recall"], rope=0.02)
    assert (result.verdict, result.a_not_worse) == ("equivalent", False)
    assert not result.retest(rope={"roc_auc": 0.02}).a_not_worse
    assert result.retest(rope={"roc_auc": 0.02, "recall": None}).a_not_worse


@pytest.mark.parametrize("order", [1, -1])
def test_a_segment_closes_the_gate_on_any_guarded_metric(order):
    segments = np.where(np.arange(1000) < 40, "small", "large")
    new = (SCORES > 0.5) & (segments == "large")
    rope = {"roc_auc": 0.02, "recall": 0.1}
    result = two_metrics(new, list(rope)[::order], rope=rope, segments=segments)
    assert all(test.a_not_worse for test in result.ttests.values())
    with pytest.raises(AssertionError, match="on recall in the segment 'small'"):
        result.assert_not_worse()


PANEL = pd.DataFrame(
    {"step": np.arange(300) // 3, "day": DAYS[:100].repeat(3), "shop": [*"abc"] * 100}
)
SALES = WALK[:100].repeat(3) + np.tile([0, 100, -100], 100)


@pytest.mark.parametrize(
    "hold",
    [
        lambda frame: frame,
        lambda frame: frame.set_index("day"),
        lambda frame: frame.set_index(["shop", "day"]).sort_index(),
        lambda frame: frame.assign(day=frame["day"].dt.strftime("%Y-%m-%d")),
        lambda frame: frame.assign(day=frame["day"].dt.tz_localize("UTC")),
        lambda frame: frame.astype({"day": "timestamp[s][pyarrow]"}).set_index("day"),
        lambda frame: frame.set_index("day").to_period("D"),
    ],
)
def test_dates_are_found_however_they_are_held(hold):
    frame = hold(PANEL.assign(sales=SALES))
    assert "shuffled_time" in dated(frame.drop(columns="sales"), frame["sales"]).withheld


def coarse_grades():
    """Nine grades that go together, so that the mildest cases match by chance."""
    rng = np.random.default_rng(0)
    is_severe = rng.random(700) < 0.35
    severe, mild = rng.integers(1, 11, (700, 9)), rng.geometric(0.75, (700, 9))
    return {"X": np.where(is_severe[:, np.newaxis], severe, mild), "y": is_severe}


SEPARABLE = np.arange(100) % 2
UNEQUAL = make_classification(1000, weights=[0.85], class_sep=2, random_state=0)
RIGHT = {
    "a perfect model": lambda: cross_validated(TREE, X=np.c_[SEPARABLE, X[:100]], y=SEPARABLE),
    "12 groups": lambda: cross_validated(groups=np.arange(300) % 12),
    "12 held-out groups": lambda: fitted(groups=np.arange(300) % 12),
    "unequal labels": lambda: cross_validated(LogisticRegression(), DUMMY, *UNEQUAL),
    "an unnamed index": lambda: cross_validated(
        X=pd.concat([pd.DataFrame(x) for x in np.split(X, 2)])
    ),
    "dates of independent rows": lambda: cross_validated(X=pd.DataFrame(X, DAYS)),
    "an unsorted date column": lambda: dated(STEPS.assign(born=RNG.permutation(DAYS))),
    "a splitter that means to shuffle": lambda: dated(STEPS.set_axis(DAYS), cv=KFold(shuffle=True)),
    "ids passed as groups": lambda: of_patients(groups=np.arange(300) // 5),
    "ids that the splits keep whole": lambda: of_patients(
        cv=list(GroupKFold().split(X, groups=np.arange(300) // 5))
    ),
    "sorted classes": lambda: cross_validated(BAYES, DUMMY, *load_iris(return_X_y=True)),
    "twins by chance": lambda: cross_validated(**coarse_grades()),
    "a weak signal": lambda: cross_validated(
        Ridge(), DummyRegressor(), y=X[:, 0] + np.random.default_rng(0).normal(0, 8, 300), rope=0.2
    ),
}


@pytest.mark.parametrize("case", RIGHT)
def test_right_input_gets_its_answer(case):
    result = RIGHT[case]()
    assert result.withheld == ()
    assert result.a_not_worse


def test_a_perfect_model_has_the_noise_of_one_more_row():
    test = RIGHT["a perfect model"]().ttest
    assert (test.verdict, test.scale) == ("a_better", pytest.approx(np.sqrt(2) / 101))


def test_copies_of_coarse_rows_are_still_found():
    twice = {name: np.concatenate([x, x]) for name, x in coarse_grades().items()}
    assert cross_validated(**twice).withheld == ("duplicate_rows",)


def test_default_accuracy_is_unsafe_only_where_it_would_pass_the_worse_model():
    models = [clone(model).fit(*UNEQUAL) for model in (DUMMY, LogisticRegression())]
    for run in (
        lambda rope: cross_validated(DUMMY, LogisticRegression(), *UNEQUAL, rope=rope),
        lambda rope: skc.compare_fitted(*models, *UNEQUAL, rope=rope),
    ):
        assert (run(0.01).withheld, run(0.01).verdict) == ((), "b_better")
        assert run(0.3).withheld == ("imbalanced_accuracy",)


def test_a_tuned_model_is_told_to_come_as_its_search():
    search = GridSearchCV(TREE, {"max_depth": [1, 3]}).fit(X, y)
    with quietly():
        (found,) = cross_validated(search.best_estimator_).diagnostics[:1]
    assert "pass the search itself" in found.message
    assert "clone" not in found.message


def test_a_segment_closes_the_gate_on_a_metric_that_is_only_read():
    truth = np.arange(400) % 2
    new, old = truth.copy(), truth.copy()
    new[1:40:2], old[100:400:3] = 0, 1 - truth[100:400:3]
    chances = [{"predict": x, "predict_proba": 0.1 + 0.8 * truth} for x in (new, old)]
    options = {"scoring": ["neg_log_loss", "recall"], "segments": np.arange(400) < 40}
    result = skc.compare_predictions(truth, *chances, rope=0.1, **options)
    assert (result.ttests["recall"].verdict, result.a_not_worse) == ("a_better", False)
    assert result.retest(rope={"neg_log_loss": 0.1, "recall": None}).a_not_worse


def test_a_withheld_board_rules_nobody_out_of_a_segment():
    scores = {"good": [1, 1, 1, 0] * 25, "bad": [0, 0, 1, 0] * 25}
    board = skc.rank_per_example(scores, segments=np.arange(100) < 48)
    assert set(board.segments.values()) == {("good",)}
    with quietly():
        assert set(board.retest(confidence_level=0.05).segments.values()) == {("good", "bad")}


def test_a_code_that_the_catalogue_lacks_is_an_error():
    result = skc.compare_per_example([1, 0, 1], [0, 0, 1])
    case = Case.of(result.evidence, result.metric, result.options)
    with pytest.raises(LookupError, match="no code 'few_split'"):
        diagnose(case, {"few_split": {}})
