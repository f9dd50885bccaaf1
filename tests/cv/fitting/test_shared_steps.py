"""Steps that models share are fitted once for each split, and nothing else shows it."""

import pickle
import threading
import time
import warnings
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomTreesEmbedding
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KernelCenterer,
    MaxAbsScaler,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from sklcompare import RacingGridSearchCV, compare_estimators
from sklcompare._cv.fitting import batches
from sklcompare._cv.fitting.runner import Runner
from sklcompare._cv.fitting.snapshots import fingerprint, snapshot

from ...helpers import X, compare, y

FOLDS = KFold(3, shuffle=True, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(y))
CALLS = Counter()

pytestmark = pytest.mark.filterwarnings(
    "default:Mind the", "ignore::sklearn.exceptions.FitFailedWarning"
)


@pytest.fixture(autouse=True)
def _count_afresh():
    CALLS.clear()


class Step(TransformerMixin, BaseEstimator):
    """Counts its calls, and does what its `habit` says."""

    def __init__(self, habit="", random_state=0):
        self.habit, self.random_state = habit, random_state

    def fit(self, X, y=None, sample_weight=None):
        CALLS["fit"] += 1
        self.rng_ = np.random.default_rng(self.random_state)
        self.shift_ = 0 if sample_weight is None else sample_weight.std()
        match self.habit:
            case "fails":
                raise ValueError("No fit.")
            case "warns":
                warnings.warn("Mind the fit.", stacklevel=1)
            case "sleeps":
                time.sleep(0.05)
            case "relabels":
                y[:20] = 1 - y[:20]
            case "draws globally":
                self.shift_ = np.random.normal(size=X.shape[1])  # noqa: NPY002
        return self

    def transform(self, X):
        CALLS["transform"] += 1
        X = X.toarray() if sparse.issparse(X) else X
        match self.habit:
            case "writes":
                X *= 2
                return X
            case "draws":
                return X + self.rng_.normal(size=X.shape)
            case "grumbles" if len(X) < len(y) / 2:
                warnings.warn("Mind the test rows.", stacklevel=1)
            case "sparse":
                return sparse.csr_matrix(np.asarray(X))
            case "frame":
                return pd.DataFrame(np.array(X, order="C"), copy=False)
            case "view":
                return np.asarray(X)[:, ::-1]
            case "rounds":
                return np.asarray(X).round()
        return X + self.shift_


class Scribbler(LogisticRegression):
    """Ruins whatever it is given."""

    def fit(self, X, y, sample_weight=None):
        super().fit(X, y, sample_weight)
        X *= 0
        y[:] = 0
        return self

    def decision_function(self, X):
        scores = super().decision_function(X)
        X *= 0
        return scores


class Averager(ClassifierMixin, BaseEstimator):
    """Averages clones, which one seed would make identical."""

    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, X, y, sample_weight=None):
        self.members_ = [clone(self.estimator).fit(X, y, sample_weight) for _ in range(3)]
        self.classes_ = self.members_[0].classes_
        return self

    def predict_proba(self, X):
        return np.mean([member.predict_proba(X) for member in self.members_], axis=0)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


HABITS = ["warns", "grumbles", "writes", "draws", "relabels", "sparse", "frame", "view"]
STEPS = [
    *map(Step, HABITS),
    Step("draws", random_state=None),
    "passthrough",
    MaxAbsScaler(copy=False),
    RBFSampler(n_components=8),
    RBFSampler(n_components=8, random_state=1),
    RandomTreesEmbedding(2, max_depth=2),
    FunctionTransformer(lambda X: X * 3),
    make_pipeline(Step("rounds"), TargetEncoder()),
    make_pipeline(Step(), StandardScaler().set_output(transform="pandas")),
    make_pipeline(Step(), PCA(1, svd_solver="randomized")),
]
ENDS = [
    LogisticRegression(),
    Scribbler(),
    SGDClassifier("log_loss"),
    ExtraTreeClassifier(max_depth=3),
    Averager(ExtraTreeClassifier(max_depth=3)),
]


def random_pipelines(rng, steps=STEPS):
    """Return pipelines that each begin with a random part of the one before."""
    pipelines, head = [], []
    for _ in range(4):
        head = head[: rng.integers(1, 4)]
        head += [steps[n] for n in rng.integers(len(steps), size=rng.integers(not head, 3))]
        named = [(f"step{place}", step) for place, step in enumerate(head)]
        pipelines.append(clone(Pipeline([*named, ("end", ENDS[rng.integers(len(ENDS))])])))
    return pipelines


@contextmanager
def recorded(*, alone):
    """Yield the list of all the fits that are run, without their times."""
    fits, run = [], Runner._run

    def record(*args, **options):
        done = run(*args, **options)
        for fit in done:
            fields = fit._asdict() | {"seconds": 0, "score_seconds": 0}
            fields["kept"] = dict(fields.get("kept", {}))
            fits.append(fields)
        return done

    keys = (lambda *_: ()) if alone else batches._step_keys
    with patch.object(Runner, "_run", record), patch.object(batches, "_step_keys", keys):
        yield fits


def assert_as_alone(work):
    """Hold every fit against a separate one, and return the share of `Step`'s fits that is left."""
    runs, counts = [], []
    for alone in (False, True):
        CALLS.clear()
        np.random.seed(0)  # noqa: NPY002
        with recorded(alone=alone) as fits:
            work()
        runs.append([{key: _plain(x) for key, x in fit.items()} for fit in fits])
        counts.append(CALLS["fit"])
    assert runs[0]
    np.testing.assert_equal(*runs)
    return counts[0] / max(counts[1], 1)


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.decode() if hasattr(value, "codes") else value


def board(models, X=X, **options):
    options = {"cv": FOLDS, "random_state": 0, "ttest_method": "corrected"} | options
    return compare_estimators({f"m{n}": x for n, x in enumerate(models)}, X, y, **options)


def pair(*steps, **options):
    ends = LogisticRegression(), GaussianNB()
    return [make_pipeline(*map(clone, steps), end, **options) for end in ends]


def by_hand(model, X, y):
    return model.predict_proba(X)[:, 1] @ y + len(model.steps)


@pytest.mark.parametrize("seed", range(12))
def test_random_pipelines_give_the_fits_that_they_give_alone(seed):
    rng = np.random.default_rng(seed)
    options = [
        {"scoring": ["accuracy", "neg_log_loss"], "X": pd.DataFrame(X)},
        {"params": {"sample_weight": WEIGHTS}, "threshold": 0.4},
        {"scoring": {"auc": "roc_auc", "own": by_hand}, "segments": np.arange(len(y)) % 2},
    ][seed % 3]
    models = random_pipelines(rng)
    assert_as_alone(lambda: board(models, **options))


@pytest.mark.parametrize("seed", range(4))
def test_random_candidates_that_may_fail_race_as_they_do_alone(seed):
    models = random_pipelines(np.random.default_rng(seed), [*STEPS, *[Step("fails")] * 4])
    grid = {"steps": [model.steps for model in [*models, *pair(Step())]]}
    search = RacingGridSearchCV(
        models[0], grid, cv=FOLDS, return_train_score=True, refit=False, random_state=0
    )
    assert assert_as_alone(lambda: search.fit(X, y)) < 1


@pytest.mark.parametrize("habit", [*HABITS, "draws globally"])
def test_each_habit_of_a_shared_step_shows_as_it_does_alone(habit):
    ends = Scribbler(), Scribbler(C=0.1), LogisticRegression()
    models = [make_pipeline(Step(habit), Step("writes"), end) for end in ends]
    models.append(make_pipeline(Step(habit), Scribbler()))
    share = assert_as_alone(lambda: board(models, scoring="neg_log_loss"))
    assert share == (1 if "draws" in habit else 2 / 7)


@pytest.mark.parametrize(("habit", "text"), [("warns", "fit"), ("grumbles", "test rows")])
def test_every_model_hears_the_warning_of_a_shared_step(habit, text):
    models = [*pair(Step(habit), Step()), pair(Step(habit))[0]]
    notes = board(models).record.run.models
    assert [(x.n_warned, x.first_warning) for x in notes] == [
        (3, f"UserWarning: Mind the {text}.")
    ] * 3


def test_scores_are_scikit_learns_and_each_side_is_transformed_once():
    models = pair(Step(), PCA(3))
    record = board(models, scoring=["neg_log_loss", "accuracy"]).record
    assert CALLS == {"fit": 3, "transform": 6}
    expected = [cross_val_score(x, X, y, cv=FOLDS, scoring="neg_log_loss") for x in models]
    np.testing.assert_array_equal(record.scores["neg_log_loss"], expected)


def test_the_halves_share_too():
    record = compare(*pair(Step()), cv=3, n_repeats=1, ttest_method="half_sample").record
    assert CALLS["fit"] == 3 + len(record.halves.splits)


def test_a_race_shares_between_the_candidates_that_agree():
    grid = {"step__random_state": [0, 1], "logisticregression__C": [0.01, 0.1, 1]}
    model = pair(Step())[0]
    race = RacingGridSearchCV(model, grid, cv=FOLDS, refit=False).fit(X, y)
    assert CALLS == {"fit": 6, "transform": 12}
    expected = GridSearchCV(model, grid, cv=FOLDS).fit(X, y).cv_results_["split1_test_score"]
    np.testing.assert_array_equal(race.cv_results_["split1_test_score"], expected)


def test_every_model_is_charged_the_whole_time_of_its_steps():
    models = [*pair(Step("sleeps"), Step("sleeps")), pair(Step("sleeps"))[0]]
    times = board(models).record.fit_times
    assert CALLS["fit"] == 6
    assert (times.min(axis=1) >= [0.1, 0.1, 0.05]).all()


def test_a_shared_step_that_fails_names_its_model():
    with pytest.raises(ValueError, match="No fit") as raised:
        board(pair(Step("fails")))
    assert raised.value.__notes__ == ["This happened to model 'm0' on split 0."]


def test_a_scorer_that_changes_its_model_changes_no_other():
    def meddle(model, X, y):
        model[0].mean_ += 1
        return model.score(X, y)

    scoring = {"own": meddle, "loss": "neg_log_loss"}
    assert_as_alone(lambda: board(pair(StandardScaler()), scoring=scoring))


def test_rows_that_a_shared_step_reorders_are_still_refused():
    class Indexed(GaussianNB):
        def predict(self, X):
            return pd.Series(super().predict(X), X.index)

    sort = FunctionTransformer(lambda X: X.sort_values(0))
    with pytest.raises(ValueError, match="order"):
        board([make_pipeline(sort, Indexed(var_smoothing=x)) for x in (0, 1)], pd.DataFrame(X))


class Subclass(Pipeline):
    pass


class Locked(Step):
    def __init__(self, habit="", random_state=0):
        super().__init__(habit, random_state)
        self.lock = threading.Lock()


@pytest.mark.parametrize(
    "models",
    [
        [Subclass(model.steps) for model in pair(Step())],
        pair(Step(), verbose=True),
        pair(Locked()),
        [pair(Step(random_state=seed))[0] for seed in (0, None)],
        [pair(Step(), Step())[0], pair(StandardScaler(), Step())[1]],
        [pair(FunctionTransformer(f), Step())[0] for f in (lambda X: X, lambda X: X**2)],
        [pair(StandardScaler().set_output(transform=x), Step())[0] for x in ("default", "pandas")],
    ],
)
def test_steps_that_cannot_be_shown_equal_are_fitted_alone(models):
    assert assert_as_alone(lambda: board(models)) == 1


def test_a_kernel_is_fitted_alone():
    models = [
        make_pipeline(KernelCenterer(), Step(), SVC(C=C, kernel="precomputed")) for C in (1, 2)
    ]
    assert assert_as_alone(lambda: board(models, X @ X.T)) == 1


@pytest.mark.parametrize(("prefix", "share"), [("", 0.5), ("estimator_m0__", 1)])
def test_a_step_is_shared_only_with_the_same_fit_parameters(prefix, share):
    params = {f"{prefix}step__sample_weight": WEIGHTS}
    assert assert_as_alone(lambda: board(pair(Step()), params=params)) == share


@pytest.mark.parametrize(("second", "share"), [(True, 0.5), (False, 1)])
def test_routed_weights_reach_the_steps_that_ask(second, share):
    with config_context(enable_metadata_routing=True):
        models = [
            make_pipeline(
                Step().set_fit_request(sample_weight=wants),
                DecisionTreeClassifier(max_depth=depth)
                .set_fit_request(sample_weight=depth == 2)
                .set_score_request(sample_weight=True),
            )
            for wants, depth in ((True, 2), (second, 3))
        ]
        assert assert_as_alone(lambda: board(models, params={"sample_weight": WEIGHTS})) == share


class Validated(GaussianNB):
    def fit(self, X, y, X_val=None):
        return super().fit(X + X_val.mean(), y)


def test_a_validation_set_is_transformed_as_it_is_alone():
    with config_context(enable_metadata_routing=True):
        ends = (Validated(var_smoothing=x).set_fit_request(X_val=True) for x in (0, 1))
        models = [make_pipeline(StandardScaler(), end) for end in ends]
        assert_as_alone(lambda: board(models, params={"X_val": X[:9] + 5}, scoring="neg_log_loss"))


def test_the_cache_keeps_each_model_apart(tmp_path):
    models = [*pair(Step()), make_pipeline(Step(), LogisticRegression(C=0.01))]
    board(models[:2], memory=tmp_path)
    CALLS.clear()
    record = board(models, memory=tmp_path).record
    assert CALLS["fit"] == 1 + 3  # one check of the two old models, and the new one's folds
    np.testing.assert_array_equal(
        record.scores["accuracy"], board(models).record.scores["accuracy"]
    )


def test_the_progress_counts_each_fit():
    with patch.object(Runner, "_show", autospec=True) as show:
        board(pair(Step()))
    assert {call.args[1] for call in show.call_args_list} - {0} == {1, 2, 3, 4, 5, 6}


def test_workers_give_the_same_answer():
    models = pair(RBFSampler(), StandardScaler())
    one, two = (board(models, scoring="neg_log_loss", n_jobs=n).record for n in (1, 2))
    np.testing.assert_array_equal(one.scores["neg_log_loss"], two.scores["neg_log_loss"])


@pytest.mark.parametrize(
    ("sizes", "n_workers", "expected"),
    [
        ([12] * 5, 1, [1] * 5),
        ([12] * 5, 2, [1, 1, 1, 1, 2]),
        ([12], 4, [4]),
        ([2] * 3, 16, [2] * 3),
        ([1, 1, 1, 100], 2, [1, 1, 1, 3]),
    ],
)
def test_batches_are_cut_until_they_fill_the_workers(sizes, n_workers, expected):
    assert batches.count_pieces(sizes, n_workers) == expected


@pytest.mark.parametrize("array", [X, X.T, X[::-2, 1:4], X.T[:2], np.broadcast_to(X[0], (3, 6))])
def test_a_copy_lies_in_memory_as_its_original_does(array):
    copy = pickle.loads(snapshot(array))
    np.testing.assert_array_equal(copy, array)
    assert copy.strides == array.strides
    assert not np.shares_memory(copy, array)


def test_what_cannot_be_pickled_has_no_copy_and_no_fingerprint():
    assert snapshot(iter(x for x in y)) is fingerprint(threading.Lock()) is None


def test_a_default_target_encoder_is_seeded_and_shared():
    models = pair(Step("rounds"), TargetEncoder(), Step())
    first, second = (board(models, scoring="neg_log_loss").record.scores for _ in range(2))
    np.testing.assert_equal(first, second)
    assert CALLS["fit"] == 2 * 2 * 3
