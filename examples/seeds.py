"""Compare two ways to train a forest, five seeds each, on one test set."""

from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split

from sklcompare import Runs, compare_fitted

X_train, X_test, y_train, y_test = train_test_split(
    *load_digits(return_X_y=True), test_size=0.5, random_state=0
)
ours, baseline = (
    Runs([forest(n_estimators=10, random_state=seed).fit(X_train, y_train) for seed in range(5)])
    for forest in (ExtraTreesClassifier, RandomForestClassifier)
)
print(compare_fitted(ours, baseline, X_test, y_test, scoring="f1_macro"))
