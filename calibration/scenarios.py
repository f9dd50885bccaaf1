"""The scenarios: a kind of data, a learner, and any options of the comparator."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from .worlds import classes, grouped, real, regression


@dataclass(frozen=True)
class Scenario:
    title: str
    world: Callable
    learner: BaseEstimator
    options: dict = field(default_factory=dict)


def rows(n_rows, world=classes, **shape):
    return partial(world, n_rows=n_rows, **shape)


CENTROID, TREE, LOGISTIC = NearestCentroid(), DecisionTreeClassifier(), LogisticRegression()
RARE = rows(300, shares=(0.9, 0.1), distance=2)

SCENARIOS = {
    "centroid-50": Scenario("Nearest centroid, 50 rows", rows(50), CENTROID),
    "centroid": Scenario("Nearest centroid", rows(200), CENTROID),
    "centroid-1000": Scenario("Nearest centroid, 1,000 rows", rows(1000), CENTROID),
    "neighbour": Scenario("1-NN", rows(200), KNeighborsClassifier(1)),
    "tree-50": Scenario("Tree, 50 rows", rows(50), TREE),
    "tree": Scenario("Tree", rows(200), TREE),
    "stump": Scenario("Stump", rows(200), DecisionTreeClassifier(max_depth=1)),
    "random": Scenario("Randomised tree", rows(200), ExtraTreeClassifier()),
    "selection": Scenario(
        "5 of 100 features selected, 100 rows",
        rows(100, n_features=100),
        make_pipeline(SelectKBest(k=5), CENTROID),
    ),
    "rare": Scenario("10% positives, accuracy, 300 rows", RARE, LOGISTIC),
    "rare-f1": Scenario("10% positives, F1, 300 rows", RARE, LOGISTIC, {"scoring": "f1"}),
    "classes": Scenario("5 classes", rows(200, shares=[0.2] * 5, distance=2.5), CENTROID),
    **{
        f"groups-{n}": Scenario(f"{n} groups", partial(grouped, n_groups=n), CENTROID)
        for n in (10, 20, 30, 50)
    },
    "regression": Scenario("Ridge regression", rows(200, regression), Ridge()),
    "digits": Scenario("Digits, tree", rows(200, real, name="digits"), TREE),
    "cancer": Scenario("Breast cancer, logistic", rows(200, real, name="breast_cancer"), LOGISTIC),
}
DESIGNS = {
    "10x10": ("10 x 10 folds", {"cv": 10, "n_repeats": 10}),
    "1x5": ("one 5-fold", {"n_repeats": 1}),
    "shuffle": ("25 shuffle splits", {"cv": ShuffleSplit(25, test_size=0.2)}),
}
SCENARIOS |= {
    f"{base}-{key}": replace(
        SCENARIOS[base], title=f"{SCENARIOS[base].title}, {design}", options=options
    )
    for base in ("centroid", "tree")
    for key, (design, options) in DESIGNS.items()
}
