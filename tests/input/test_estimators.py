from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.model_selection import KFold, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.tree import ExtraTreeClassifier

from tests.helpers import BAYES, compare


def seeds_seen(model, read):
    """Report a seed from inside each fitted model as its score."""
    result = compare(model, model, scoring=lambda fitted, X, y: read(fitted))
    return result.record.scores["score"].tolist()


def test_seeds_change_by_split_and_are_shared_by_the_models():
    a, b = seeds_seen(ExtraTreeClassifier(), lambda tree: tree.random_state)
    assert a == b
    assert len(set(a)) == 10


def test_the_users_seeds_stay():
    a, _ = seeds_seen(ExtraTreeClassifier(random_state=7), lambda tree: tree.random_state)
    assert set(a) == {7}


def test_twins_in_an_ensemble_get_different_seeds():
    vote = VotingClassifier([(name, ExtraTreeClassifier()) for name in "ab"])
    a, _ = seeds_seen(vote, lambda v: len({tree.random_state for tree in v.estimators_}))
    assert set(a) == {2}


def test_a_nested_unseeded_search_repeats():
    grid = {
        "model": [
            ExtraTreeClassifier(),
            RandomForestClassifier(2),
            ExtraTreeClassifier(max_depth=3),
        ]
    }
    search = RandomizedSearchCV(
        Pipeline([("model", BAYES)]), grid, n_iter=2, cv=KFold(2, shuffle=True)
    )
    assert compare(search, n_repeats=1) == compare(search, n_repeats=1)
    assert search.cv.random_state is grid["model"][0].random_state is None
