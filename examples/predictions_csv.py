"""Compare two models' predictions on a held-out set, from a CSV with columns truth, new and old.

The default file holds simulated predictions.
"""

import sys
from pathlib import Path

import pandas as pd

from sklcompare import compare_predictions

path = sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("predictions.csv")
# Only an empty cell is missing: "None" and "NA" can be labels.
table = pd.read_csv(path, keep_default_na=False, na_values=[""])
print(
    compare_predictions(
        table["truth"], table["new"], table["old"], scoring="f1_macro", names=("new", "old")
    )
)
