"""Of the candidates that a grid search cannot tell from its winner, take the simplest."""

from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from sklcompare import compare_search

X, y = load_digits(return_X_y=True)
tree = DecisionTreeClassifier(random_state=0)
grid = {"max_depth": [4, 6, 8, 10, 12, 16]}
cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0)

search = GridSearchCV(tree, grid, cv=cv).fit(X, y)
board = compare_search(search, rope=0.01)
print(board)
print("\nSimplest contender:", min(board.contenders, key=lambda row: row.params["max_depth"]).name)


def simplest_contender(cv_results):
    contenders = compare_search(cv_results, n_folds=5, rope=0.01).contenders
    return min(contenders, key=lambda row: row.params["max_depth"]).index


search.set_params(refit=simplest_contender).fit(X, y)
print("Refitted:", search.best_estimator_)
