"""Compare two systems from a CSV of per-example grades, with columns topic, new and old.

The default file holds simulated grades from 1 to 5, in which the new system is better on
average and worse on one topic.
"""

import sys
from pathlib import Path

import pandas as pd

from sklcompare import compare_per_example

path = sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("grades.csv")
table = pd.read_csv(path)
print(
    compare_per_example(
        table["new"], table["old"], names=("new", "old"), rope=0.1, segments=table["topic"]
    )
)
