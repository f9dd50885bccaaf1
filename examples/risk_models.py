"""Compare two risk models as a clinical paper would, from one cross-validation.

Does a blood panel add to age, sex, BMI and blood pressure, in predicting whose diabetes will
progress most within a year? Discrimination, calibration, the accuracy at a threshold and the
subgroups all come from the same fits.
"""

from pathlib import Path
from tempfile import mkdtemp

import matplotlib.pyplot as plt
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklcompare import CurvesDisplay, ModelComparator

# Both are fixed before any result is seen: the risk at which a patient is referred, and the least
# difference in AUC that would matter.
THRESHOLD, MARGIN = 0.3, 0.01

X, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
y = np.where(progression > 200, "rapid", "slow")


def risk_model(columns):
    return make_pipeline(make_column_transformer((StandardScaler(), columns)), LogisticRegression())


comparator = ModelComparator(
    risk_model(list(X.columns)),
    risk_model(["age", "sex", "bmi", "bp"]),
    names=("Extended", "Basic"),
    scoring=["roc_auc", "neg_brier_score"],
    pos_label="rapid",
    rope=MARGIN,
    random_state=0,
)
result = comparator.fit(X, y).result_
print(result, end="\n\n")

# Nothing below fits a model.
at_threshold = result.retest(
    scoring=["sensitivity", "specificity", "ppv", "npv"], threshold=THRESHOLD, rope=0
)
print(at_threshold.to_frame("scores").round(2).to_string(index=False), end="\n\n")
print(at_threshold.to_frame("confusion").to_string(index=False), end="\n\n")

by_age = result.retest(segments=np.where(X["age"] < 50, "under 50", "50 and over"))
subgroups = by_age.to_frame("segments").loc["roc_auc"]
print(
    subgroups[["n_rows", "mean_a", "mean_b", "mean_difference", "low", "high"]].round(3), end="\n\n"
)
print(at_threshold.methods(), end="\n\n")

figure, axes = plt.subplots(1, 3, figsize=(14, 5), layout="constrained")
for kind, ax in zip(["roc", "precision_recall", "calibration"], axes, strict=True):
    CurvesDisplay.from_result(result, kind=kind, ax=ax)
path = Path(mkdtemp()) / "curves.png"
figure.savefig(path)
print(f"The curves are in {path}")
