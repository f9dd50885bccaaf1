from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def demsar():
    """The AUCs of table 6 in Demšar, JMLR 7 (2006)."""
    path = Path(__file__).parents[3] / "shared" / "cases" / "demsar2006.csv"
    if not path.exists():
        pytest.skip("The published data lives outside the repository, in ../shared/cases.")
    return pd.read_csv(path)


@pytest.fixture
def table():
    """Twelve data sets, on which "best" beats "poor" every time and "close" by a little."""
    best = [0.91, 0.72, 0.85, 0.64, 0.99, 0.78, 0.83, 0.69, 0.95, 0.88, 0.74, 0.81]
    behind = [0.01, -0.02, 0.005, 0, 0.015, -0.01, 0.02, 0.004, -0.003, 0.012, 0.008, -0.006]
    return pd.DataFrame(
        {
            "poor": [round(score - 0.05 - 0.003 * row, 3) for row, score in enumerate(best)],
            "best": best,
            "close": [round(score - gap, 3) for score, gap in zip(best, behind, strict=True)],
        },
        index=pd.Index([f"task {letter}" for letter in "abcdefghijkl"], name="dataset"),
    )
