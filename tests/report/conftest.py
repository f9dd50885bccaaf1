import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from sklcompare import compare_scores
from tests.helpers import AWKWARD, BAYES, TARGET, X3, X, compare, quietly, y3


@pytest.fixture(scope="session")
def results():
    """One result of each kind that a report words or draws differently."""
    noise = np.random.default_rng(0).normal(0.8, 0.01, (6, 10))
    labels = np.array(AWKWARD)[np.r_[y3, y3 + 3]]
    with quietly():
        return {
            "inconclusive": compare(scoring=["accuracy", "f1"], rope=0.01),
            "equivalent": compare(rope=0.4),
            "identical": compare(BAYES, BAYES),
            "regression": compare(
                Ridge(), KNeighborsRegressor(), X, TARGET, scoring="neg_mean_squared_error"
            ),
            "constant": compare_scores({"a": [1, 2], "b": [0, 1]}, n_folds=2).compare("b", "a"),
            "awkward": compare(X=np.r_[X3, X3 + 1], y=labels, names=(AWKWARD[0], AWKWARD[2])),
            "long names": compare(names=("x" * 300 + "1", "x" * 300 + "2")),
            "gate": compare(scoring=["accuracy", "neg_log_loss"], rope={"neg_log_loss": 0.1}),
            "board": compare_scores(dict(zip(AWKWARD, noise, strict=True)), n_folds=5, rope=0.01),
        }
