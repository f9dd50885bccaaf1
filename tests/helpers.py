"""Small data and models that many tests share."""

import os
import re
import time
import uuid
import warnings
from html import unescape
from pathlib import Path

import numpy as np
from pytest import approx
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from sklcompare import ComparisonWarning, ModelComparator
from sklcompare._report import html

X, y = make_classification(120, 6, n_informative=4, class_sep=1.2, random_state=0)
X3, y3 = make_classification(150, 6, n_informative=4, n_classes=3, class_sep=1.5, random_state=0)
TARGET = X @ np.arange(6) + np.random.default_rng(0).normal(size=len(X))
GROUPS = np.arange(len(y)) // 2
BAYES, TREE = GaussianNB(), DecisionTreeClassifier(random_state=0)
AWKWARD = ["<script>alert(1)</script>", "a|b", "50%_&$x$", "two\nlines", "模型 Ωя", "_*[x]*_"]


def compare(a=BAYES, b=TREE, X=X, y=y, groups=None, params=None, random_state=0, **options):
    """Run the comparator, by default on two repeats."""
    if "cv" not in options:
        options.setdefault("n_repeats", 2)
    comparator = ModelComparator(a, b, random_state=random_state, **options)
    return comparator.fit(X, y, groups=groups, **params or {}).result_


def quietly():
    return warnings.catch_warnings(action="ignore", category=ComparisonWarning)


def codes(result):
    return [diagnostic.code for diagnostic in result.diagnostics]


def assert_holds(new, old, rel=0):
    """Every old value is still there."""
    if isinstance(old, dict):
        for key, value in old.items():
            # These are not stored but worked out again, and SciPy varies in its last digits.
            is_derived = key in ("low", "high", "comparisons", "model_scores", "expected_score")
            assert_holds(new[key], value, 1e-8 if is_derived else rel)
    elif isinstance(old, list):
        for found, value in zip(new, old, strict=True):
            assert_holds(found, value, rel)
    else:
        assert new == (approx(old, rel=rel, abs=rel / 1000) if isinstance(old, float) else old)


def words(result):
    return " ".join(str(result).split())


def tables(result):
    """Return the tables of scores, without that of the gate."""
    return [table for table in all_tables(result) if "passes" not in next(iter(table.values()))]


def all_tables(result):
    """Read a report's tables as a reader would: {row caption: {column heading: cell}}."""

    def cells(row):
        found = re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>", row)
        return [unescape(re.sub("<.*?>", "", cell)) for cell in found]

    read, without_pictures = [], html.render(result._blocks(), draw=lambda picture: "")
    for table in re.findall("<table.*?</table>", without_pictures, re.DOTALL):
        (_, *header), *rows = map(cells, re.findall("<tr>(.*?)</tr>", table))
        read.append({first: dict(zip(header, rest, strict=True)) for first, *rest in rows})
    return read


def as_printed(text):
    """Match any number that rounds to this text."""
    digits = text.strip("<>%")
    unit = 0.01 if text.endswith("%") else 1
    mantissa, _, exponent = digits.partition("e")
    last_place = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    slack = 1 if text[0] in "<>" else 0.501
    return approx(float(digits) * unit, abs=slack * last_place * unit, rel=0)


def noisy_copies(truth, n_labels, error_rates, seed=0):
    """Return one model's predictions for each error rate."""
    rng = np.random.default_rng(seed)
    shifts = [
        rng.integers(1, n_labels, len(truth)) * (rng.random(len(truth)) < rate)
        for rate in error_rates
    ]
    return [(truth + shift) % n_labels for shift in shifts]


class NeverFitted(GaussianNB):
    def fit(self, X, y, **params):
        raise AssertionError("Bad input must be refused before any fit.")


class Logged(GaussianNB):
    """Leaves a file for each call, which works across processes."""

    def __init__(self, folder=None, seconds=0.0, *, priors=None, var_smoothing=1e-9):
        super().__init__(priors=priors, var_smoothing=var_smoothing)
        self.folder, self.seconds = folder, seconds

    def _log(self, method):
        Path(self.folder, f"{method}.{os.getpid()}.{uuid.uuid4().hex}").touch()

    def fit(self, X, y, sample_weight=None):
        self._log("fit")
        time.sleep(self.seconds)
        return super().fit(X, y, sample_weight)

    def predict(self, X):
        self._log("predict")
        return super().predict(X)

    def predict_proba(self, X):
        self._log("predict_proba")
        return super().predict_proba(X)


def calls(folder, method="fit"):
    """Return the process id of each logged call."""
    return [int(path.name.split(".")[1]) for path in Path(folder).glob(f"{method}.*")]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
