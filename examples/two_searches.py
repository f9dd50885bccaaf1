"""An ordinary script with a search for each family of models, and how to finish it."""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklcompare import compare_estimators, compare_search

X, y = load_breast_cancer(return_X_y=True)
linear = GridSearchCV(
    make_pipeline(StandardScaler(), LogisticRegression()),
    {"logisticregression__C": [0.001, 0.1, 1]},
    scoring="roc_auc",
).fit(X, y)
boosted = GridSearchCV(
    HistGradientBoostingClassifier(max_iter=15, random_state=0),
    {"max_depth": [1, 3]},
    scoring="roc_auc",
).fit(X, y)

board = compare_search({"linear": linear, "boosted": boosted}, rope=0.01)
print(board)
print(board.to_frame().groupby("search")["mean_score"].max())

# Five splits leave some undecided, so run the contenders on more, as the report shows.
contenders = {row.name: row.estimator for row in board.contenders}
print(compare_estimators(contenders, X, y, scoring="roc_auc", rope=0.01, random_state=0))
