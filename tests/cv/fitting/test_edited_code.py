"""The cache notices edits to classes that have no file, as in a notebook."""

import sys
from itertools import count
from types import ModuleType

import pytest
from sklearn.naive_bayes import GaussianNB

from tests.helpers import X, compare, y

CELL = """
from functools import wraps
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.metaestimators import available_if

def logged(method):
    @wraps(method)
    def call(*args):
        return method(*args)
    return call

def is_odd(X):
    return X[:, 0] > 101

class Base(ClassifierMixin, BaseEstimator):
    @staticmethod
    def is_rare(X, limit=102):
        return X[:, 0] > limit

class Model(Base):
    LIMIT = 103
    fits = []

    def fit(self, X, y):
        self.fits.append(len(y))
        self.model_ = GaussianNB().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    @property
    def limit(self):
        return 104

    @logged
    def is_far(self, X):
        return X[:, 0] > 105

    @available_if(lambda self: True)
    def predict(self, X):
        flips = is_odd(X) | self.is_rare(X) | self.is_far(X) | (X[:, 0] > 106)
        flips |= [value > min(self.LIMIT, self.limit, 107) for value in X[:, 0]]
        return self.model_.predict(X) ^ flips
"""
# One row is far out, and the first split, which the cache checks, does not test it.
DATA = X.copy()
DATA[-1, 0] = 100
SPLITS = [(range(40, 80), range(40)), (range(40), range(40, 80)), (range(80), range(80, 120))]


@pytest.fixture
def run_cell(tmp_path, monkeypatch):
    """Run a cell under a new file name, and return its model's fold scores and number of fits."""
    notebook, numbers = ModuleType("notebook_without_a_file"), count()
    monkeypatch.setitem(sys.modules, notebook.__name__, notebook)

    def run(cell, memory=tmp_path):
        exec(compile(cell, f"<cell {next(numbers)}>", "exec"), vars(notebook))
        cv = [(list(train), list(test)) for train, test in SPLITS]
        result = compare(notebook.Model(), X=DATA, y=y, cv=cv, memory=memory)
        return result.record.scores["accuracy"][0].tolist(), len(notebook.Model.fits)

    return run


@pytest.mark.parametrize("limit", range(101, 108))
def test_an_edit_for_rows_outside_the_checked_split_gives_new_fits(run_cell, limit):
    edited = CELL.replace(str(limit), "99")
    old, new, uncached = run_cell(CELL), run_cell(edited), run_cell(edited, None)
    assert new == uncached
    assert old[0][0] == new[0][0]
    assert old[0] != new[0]


def test_a_cell_that_is_only_run_again_keeps_its_fits(run_cell):
    scores, n_fits = run_cell(CELL)
    assert n_fits == 3
    assert run_cell("# A comment moves every line.\n" + CELL) == (scores, 1)


class Counted(GaussianNB):
    n_fits = 0

    def fit(self, X, y):
        Counted.n_fits += 1
        return super().fit(X, y)


def test_a_counter_on_a_class_with_a_file_is_no_edit(tmp_path):
    for n_fits in (5, 1):
        before = Counted.n_fits
        compare(Counted(), n_repeats=1, ttest_method="corrected", memory=tmp_path)
        assert Counted.n_fits - before == n_fits
