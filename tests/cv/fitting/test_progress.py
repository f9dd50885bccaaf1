"""The bar that shows by default, only to someone who is watching."""

import io
import sys
from functools import partial

import numpy as np
import pytest
import tqdm.auto

from sklcompare import RacingGridSearchCV, compare_predictions
from sklcompare._report import progress

from ...helpers import TARGET, TREE, X, compare, y


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


def cross_validate(**options):
    return compare(cv=3, n_repeats=1, **options)


def race(**options):
    search = RacingGridSearchCV(TREE, {"max_depth": [1, 2]}, random_state=0, **options)
    return search.fit(X, y).best_params_


def bootstrap(**options):
    noise = np.random.default_rng(0).normal(size=(2, len(y)))
    scoring = "neg_median_absolute_error"
    return compare_predictions(
        TARGET, *(TARGET + noise), scoring=scoring, n_resamples=60, random_state=0, **options
    )


def shown(work, monkeypatch, stream=Terminal, seconds=1e-9, **options):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "SECONDS_UNSHOWN", seconds)
    monkeypatch.setattr(tqdm.auto, "tqdm", partial(tqdm.std.tqdm, mininterval=0))
    assert work(**options) == work(verbose=0)
    return sys.stderr.getvalue()


@pytest.mark.parametrize(
    ("work", "text"),
    [
        (cross_validate, "halves (72 more fits)"),
        (race, "Fitting"),
        (bootstrap, "60/60"),
    ],
)
def test_only_long_work_that_is_watched_shows_a_bar(work, text, monkeypatch):
    assert text in shown(work, monkeypatch)
    assert text in shown(work, monkeypatch, Notebook)
    assert text in shown(work, monkeypatch, io.StringIO, seconds=600, verbose=1)
    assert not shown(work, monkeypatch, io.StringIO)
    assert not shown(work, monkeypatch, seconds=600)
    assert not shown(work, monkeypatch, verbose=0)
    monkeypatch.setattr(progress, "find_spec", lambda name: None)
    assert not shown(work, monkeypatch)
