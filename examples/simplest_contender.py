"""Of the candidates shown to be about as good as a grid search's winner, take the simplest."""

from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from sklcompare import compare_search

X, y = load_digits(return_X_y=True)
tree = DecisionTreeClassifier(random_state=0)
grid = {"max_depth": [4, 6, 8, 10, 12, 16]}
cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0)

search = GridSearchCV(tree, grid, cv=cv).fit(X, y)
print(compare_search(search, rope=0.01))


def simplest_contender(cv_results):
    board = compare_search(cv_results, n_folds=5, rope=0.01)
    # Shown not to trail by more than the ROPE. The leader always is.
    as_good = [row for row in board.rows if row.ttest.b_not_worse]
    return min(as_good, key=lambda row: row.params["max_depth"]).index


search.set_params(refit=simplest_contender).fit(X, y)
print("\nThe simplest that is shown to be as good:", search.best_estimator_)
