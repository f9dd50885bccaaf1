"""Exit non-zero unless the candidate is shown to be at most 0.01 worse than the current model."""

import sys
import warnings

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklcompare import ComparisonWarning, ModelComparator

# An unsafe answer must not open the gate.
warnings.simplefilter("error", ComparisonWarning)

X, y = load_breast_cancer(return_X_y=True)
candidate, current = make_pipeline(StandardScaler(), LogisticRegression()), GaussianNB()
comparator = ModelComparator(
    candidate, current, names=("candidate", "current"), rope=0.01, random_state=0
)
result = comparator.fit(X, y).result_
print(result.to_markdown())
sys.exit(0 if result.ttest.a_not_worse else 1)
