"""Shared by the tests and the doctests."""

import itertools

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

matplotlib.use("agg")


def pytest_collection(session):
    """In pyproject.toml, this filter would import the package before coverage has started."""
    session.config.addinivalue_line("filterwarnings", "error::sklcompare.ComparisonWarning")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(autouse=True)
def seed_what_is_unseeded(monkeypatch):
    """Unseeded calls still differ from each other, but alike in every run of a test."""
    default_rng, seeds = np.random.default_rng, itertools.count()
    monkeypatch.setattr(
        np.random,
        "default_rng",
        lambda seed=None: default_rng(next(seeds) if seed is None else seed),
    )
    np.random.seed(0)  # noqa: NPY002
