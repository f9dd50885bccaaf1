"""Several searches on one board, and the ones that must not get there."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklcompare import ComparisonWarning, RacingGridSearchCV, compare_scores, compare_search, load
from tests.helpers import GROUPS, TARGET, TREE, Logged, X, calls, y

CV = ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
PENALTIES, DEPTHS = {"C": [0.001, 1]}, {"max_depth": [1, 3, None]}
WEIGHTS = np.arange(len(y)) % 5 + 1.0


def linear(data=(X, y), kind=ms.GridSearchCV, params=None, **options):
    return kind(LogisticRegression(), PENALTIES, **options).fit(*data, **params or {})


def tree(data=(X, y), kind=ms.GridSearchCV, params=None, grid=DEPTHS, **options):
    return kind(TREE, grid, **options).fit(*data, **params or {})


def fold_scores(search):
    return np.transpose([search.cv_results_[f"split{n}_test_score"] for n in range(6)])


def test_the_board_is_that_of_all_the_fold_scores():
    first, second = linear(cv=CV), tree(cv=CV)
    board = compare_search({"linear": first, "tree": second}, X, y, rope=0.02)
    names = ["linear: C=0.001", "linear: C=1", *(f"tree: max_depth={x}" for x in (1, 3, None))]
    scores = dict(zip(names, [*fold_scores(first), *fold_scores(second)], strict=True))
    plain = compare_scores(scores, n_folds=3, rope=0.02, ttest_method="corrected")
    for ours, theirs in zip(board.rows, plain.rows, strict=True):
        assert (ours.name, ours.index, ours.contender) == (
            theirs.name,
            theirs.index,
            theirs.contender,
        )
        assert ours.adjusted_pvalue == pytest.approx(theirs.adjusted_pvalue)
        again = ms.cross_val_score(ours.estimator, X, y, cv=CV)
        np.testing.assert_array_equal(again, scores[ours.name])


def test_a_list_is_named_by_its_estimators():
    board = compare_search([linear(), tree(), tree(grid={})], X, y)
    expected = {"LogisticRegression", "DecisionTreeClassifier (2)", "DecisionTreeClassifier (3)"}
    assert {row.search for row in board.rows} == expected


def test_the_columns_outlive_a_retest_and_a_file(tmp_path):
    board = compare_search({"linear": linear(), "tree": tree()}, X, y).retest(rope=0.01)
    board.save(tmp_path / "board")
    loaded = load(tmp_path / "board")
    for each in (board, loaded, loaded.retest(rope=0.02)):
        frame = each.to_frame().sort_values("index")
        assert frame["search"].tolist() == ["linear"] * 2 + ["tree"] * 3
        np.testing.assert_array_equal(frame["param_C"], [0.001, 1, np.nan, np.nan, np.nan])
        assert frame["param_max_depth"].tolist()[2:] == [1, 3, None]
    assert (loaded, str(loaded)) == (board, str(board))
    assert loaded.leader.estimator is None
    assert board.leader.estimator.get_params().items() >= board.leader.params.items()


def test_a_rows_estimator_is_a_new_one_as_the_search_had_it():
    steps = [LogisticRegression(), TREE]
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    search = ms.GridSearchCV(pipeline, {"logisticregression": steps}).fit(X, y)
    row = compare_search(search).leader
    pipeline.set_params(standardscaler__with_mean=False)
    assert row.estimator.fit(X, y)[0].with_mean
    assert not any(hasattr(step, "classes_") for step in [*steps, row.estimator[1]])
    from_table = compare_search(search.cv_results_, n_folds=5)
    assert from_table.leader.estimator is None
    assert "param_logisticregression" in from_table.to_frame()
    assert "search" not in from_table.to_frame()


def test_only_a_races_survivors_join():
    full, race = linear(cv=CV), tree(kind=RacingGridSearchCV, cv=CV, tolerance=1)
    board = compare_search({"linear": full, "tree": race}, X, y)
    assert {row.index for row in board.rows} == {0, 1, 2 + race.best_index_}
    assert set(board.excluded) == {2, 3, 4} - {2 + race.best_index_}
    assert board.compare(0, 1).options.n_rivals == 4


def test_races_need_no_data_even_with_weights_and_groups():
    params = {"sample_weight": WEIGHTS, "groups": GROUPS}
    options = {"kind": RacingGridSearchCV, "random_state": 0, "params": params}
    frames = [(pd.DataFrame(X), pd.Series(y)) for _ in range(2)]
    board = compare_search([linear(frames[0], **options), tree(frames[1], **options)])
    assert len({row.search for row in board.rows}) == 2
    assert (board.record.design.n_folds, board.record.design.n_groups) == (5, 60)


def test_splitters_are_compared_by_their_splits():
    searches = [
        linear(cv=5),
        tree(cv=ms.StratifiedKFold()),
        tree(cv=list(ms.check_cv(5, y, classifier=True).split(X, y))),
    ]
    assert len(compare_search(searches, X, y).rows) == 8


@pytest.mark.parametrize("cv", [None, 3, CV, ms.KFold(4, shuffle=True, random_state=0)])
def test_one_cv_needs_neither_the_data_nor_a_fit(cv, tmp_path):
    forest = ms.GridSearchCV(RandomForestClassifier(3), {}, cv=cv).fit(X, y)
    logged = ms.GridSearchCV(Logged(tmp_path), {}, cv=deepcopy(cv)).fit(X, y)
    searches = [forest, logged, tree(cv=cv, params={"sample_weight": WEIGHTS})]
    n_fits = len(calls(tmp_path))
    bare, with_data = compare_search(searches), compare_search(searches, X, y)
    assert [row.ttest.pvalue for row in bare.rows] == pytest.approx(
        [row.ttest.pvalue for row in with_data.rows]
    )
    assert (len(bare.rows), len(calls(tmp_path))) == (5, n_fits)


def test_a_race_joins_a_search_of_its_splitter_without_the_data():
    board = compare_search([linear(cv=CV), tree(kind=RacingGridSearchCV, cv=CV)])
    assert len({row.search for row in board.rows}) == 2


@pytest.mark.parametrize("model", [KNeighborsClassifier(), DummyClassifier()])
def test_a_default_accuracy_is_known_by_its_name(model):
    searches = [ms.GridSearchCV(model, {}).fit(X, y), tree(scoring="accuracy")]
    assert compare_search(searches, X, y).metric == "accuracy"


def test_a_further_metric_is_read_where_it_was_scored():
    both = linear(scoring=["accuracy", "f1"], refit="f1")
    with pytest.raises(ValueError, match=r"goes by 'f1' and .* by 'accuracy'"):
        compare_search([both, tree()], X, y)
    board = compare_search([both, tree()], X, y, metric="accuracy")
    assert np.isnan(board.record.scores["f1"][:, 0]).tolist() == [False] * 2 + [True] * 3


def test_equal_scorers_need_not_be_one_object():
    searches = [search(scoring=make_scorer(fbeta_score, beta=2)) for search in (linear, tree)]
    assert len(compare_search(searches, X, y).rows) == 5


SHUFFLED = np.random.default_rng(0).permutation(len(y))
RACE = {"kind": RacingGridSearchCV, "cv": ms.KFold(3)}
UNLIKE = {
    "unseeded": ({"cv": ms.KFold(shuffle=True)}, {}, "no integer random_state"),
    "a generator's state": (
        {"cv": ms.KFold(shuffle=True, random_state=np.random.RandomState(0))},
        {},
        "no integer random_state",
    ),
    "other seeds": (
        {"cv": CV},
        {"cv": ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=1)},
        "same splits",
    ),
    "other folds": ({"cv": 5}, {"cv": 3}, "same splits"),
    "unstratified": ({"cv": 5}, {"cv": ms.KFold(5)}, "same splits"),
    "a race's own folds": ({"cv": 5}, {"kind": RacingGridSearchCV, "n_repeats": 1}, "same splits"),
    "unseeded races": ({"kind": RacingGridSearchCV}, {}, "same splits"),
    "halving": ({}, {"kind": ms.HalvingGridSearchCV}, "halving search"),
    "other metrics": ({}, {"scoring": "f1"}, "one metric"),
    "one name": ({"scoring": {"m": "f1"}, "refit": "m"}, {"scoring": {"m": "recall"}}, "scorers"),
    "other betas": (
        {"scoring": make_scorer(fbeta_score, beta=2)},
        {"scoring": make_scorer(fbeta_score, beta=1)},
        "scorers",
    ),
    "other labels": ({"cv": ms.KFold(3)}, {"data": (X, np.arange(len(y)) % 3)}, "of labels"),
    "races on other rows": (RACE, {"data": (X[SHUFFLED], y[SHUFFLED])}, "same data"),
    "races with other weights": (RACE, {"params": {"sample_weight": WEIGHTS}}, "same data"),
}


@pytest.mark.parametrize(("shared", "own", "message"), UNLIKE.values(), ids=UNLIKE)
def test_searches_that_are_not_alike_get_no_answer(shared, own, message):
    searches = [linear(**shared), tree(**shared | own)]
    for given in (searches, searches[::-1]):
        for data in [(X, y), ()]:
            with pytest.raises(ValueError, match=message):
                compare_search(given, *data)


def test_a_transformed_target_is_found_by_the_size_of_its_loss():
    def search(model, target):
        return ms.GridSearchCV(model, {}, scoring="neg_mean_absolute_error").fit(X, target)

    prices = 1e5 * np.exp(TARGET / 20)
    searches = [search(Ridge(), prices), search(KNeighborsRegressor(), np.log(prices))]
    with pytest.warns(ComparisonWarning, match="'KNeighborsRegressor'.*other_scale"):
        compare_search(searches)
    assert not compare_search([searches[0], search(KNeighborsRegressor(), prices)]).withheld


def test_what_does_not_show_its_splits_is_refused():
    with pytest.raises(ValueError, match="used up"):
        compare_search([search(cv=CV.split(X, y)) for search in (linear, tree)], X, y, n_folds=3)
    for other in (tree().cv_results_, TREE):
        with pytest.raises(TypeError, match="only searches"):
            compare_search({"a": linear(), "b": other}, X, y)
    with pytest.raises(TypeError, match="only searches"):
        compare_search({"a": linear().cv_results_, "b": tree().cv_results_}, n_folds=5)
    with pytest.raises(ValueError, match=r"search 'b'.* fitted search"):
        compare_search({"a": linear(), "b": ms.GridSearchCV(TREE, DEPTHS)}, X, y)
