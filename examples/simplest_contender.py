"""Of the candidates shown to be about as good as a grid search's winner, take the simplest."""

from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from sklcompare import compare_search, refit_simplest

X, y = load_digits(return_X_y=True)
tree = DecisionTreeClassifier(random_state=0)
grid = {"max_depth": [4, 6, 8, 10, 12, 16]}
cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0)

search = GridSearchCV(tree, grid, cv=cv, refit=refit_simplest("max_depth", rope=0.01, n_folds=5))
print("The simplest that is shown to be as good:", search.fit(X, y).best_estimator_)

board = compare_search(search, rope=0.01)
print(board)
print("The quickest to fit:", board.pick("fit_time").name)
