"""Test two models' predictions on a held-out set, from a CSV with columns truth, new and old.

The default file holds simulated predictions.
"""

import sys
from pathlib import Path

import pandas as pd

from sklcompare import fscore_permutation_test

path = sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("predictions.csv")
# Only an empty cell is missing: "None" and "NA" can be labels.
table = pd.read_csv(path, keep_default_na=False, na_values=[""])
print(
    fscore_permutation_test(
        table["truth"], table["new"], table["old"], names=("new", "old"), random_state=0
    )
)
