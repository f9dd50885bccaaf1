"""Is a tuned model better than a baseline? The search reruns inside every split."""

from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor

from sklcompare import ModelComparator

X, y = load_diabetes(return_X_y=True)
tuned = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [5, 15, 45]}, cv=3)
comparator = ModelComparator(
    tuned,
    LinearRegression(),
    names=("tuned k-NN", "linear"),
    scoring="neg_mean_absolute_error",
    rope=0.02,
    relative_rope=True,
    random_state=0,
)
print(comparator.fit(X, y).result_)
