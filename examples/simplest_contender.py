"""Race a grid, take the simplest candidate that is as good as the best, and see what to expect."""

from sklearn.datasets import load_digits
from sklearn.tree import DecisionTreeClassifier

from sklcompare import RacingGridSearchCV, compare_search, refit_simplest

X, y = load_digits(return_X_y=True)
tree = DecisionTreeClassifier()
grid = {"max_depth": [4, 6, 8, 10, 12, 16], "min_samples_leaf": [1, 3, 10]}

simplest = refit_simplest("max_depth", rope=0.01)
search = RacingGridSearchCV(tree, grid, refit=simplest, random_state=0).fit(X, y)
print(search.best_params_, search.expected_score_)
print(compare_search(search, rope=0.01))
