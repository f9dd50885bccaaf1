"""Is logistic regression really better than a random forest on the breast cancer data?"""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklcompare import ModelComparator

X, y = load_breast_cancer(return_X_y=True)
logistic = make_pipeline(StandardScaler(), LogisticRegression())
forest = RandomForestClassifier()
comparator = ModelComparator(logistic, forest, rope=0.01, n_jobs=2, random_state=0)
print(comparator.fit(X, y).result_)
