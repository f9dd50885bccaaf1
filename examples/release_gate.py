"""Exit non-zero unless a fitted candidate is shown not to be worse than the model in production."""

from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from sklcompare import compare_fitted

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X / 16, y, test_size=0.5, random_state=0)
production = LogisticRegression(max_iter=1000).fit(X_train[:300], y_train[:300])
retrained = LogisticRegression(max_iter=1000).fit(X_train, y_train)

result = compare_fitted(
    retrained,
    production,
    X_test,
    y_test,
    names=("retrained", "production"),
    scoring=["f1_macro", "neg_log_loss"],
    rope={"f1_macro": 0.005, "neg_log_loss": 0.01},
    segments=["bold" if ink > 20 else "faint" for ink in X_test.sum(axis=1)],
)
print(result.to_markdown())
result.assert_not_worse()
