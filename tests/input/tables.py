"""Fold scores of three models, and what else the tests of tables share."""

import numpy as np
import pandas as pd

RNG = np.random.default_rng(0)
WIDE = pd.DataFrame(RNG.normal(0.8, 0.03, (10, 3)).round(4), columns=["knn", "svm", "tree"])
LONG = WIDE.rename_axis("fold").reset_index().melt("fold", var_name="model", value_name="auc")
SUMMED_UP = pd.concat([WIDE, pd.DataFrame({"Mean": WIDE.mean(), "Std": WIDE.std()}).T.round(4)])


def suspicion(result):
    """Return the message of the `suspect_name` that withholds a result."""
    assert "suspect_name" in result.withheld
    return next(found.message for found in result.diagnostics if found.code == "suspect_name")
