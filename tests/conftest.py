from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def benavoli():
    """The fold scores and printed p-values of Benavoli et al., JMLR 18 (2017)."""
    folder = Path(__file__).parents[2] / "shared" / "cases"
    if not folder.is_dir():
        pytest.skip("The published data lives outside the repository, in ../shared/cases.")
    return [pd.read_csv(folder / f"benavoli2017_{part}.csv") for part in ("scores", "pvalues")]
