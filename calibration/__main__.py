"""Run whatever has no kept result, and rewrite the manual's tables.

Name a study to run it alone, and after it any scenarios to run again.
"""

import sys

from . import cv, datasets, fscore, holdout, racing, scores

STUDIES = {
    "cv": cv.main,
    "fscore": fscore.main,
    "holdout": holdout.main,
    "datasets": datasets.main,
    "racing": racing.main,
    "scores": scores.main,
}

chosen, scenarios = sys.argv[1:2] or list(STUDIES), sys.argv[2:]
for name in chosen:
    if name not in STUDIES:
        sys.exit(f"Unknown: {name}. The studies are {', '.join(STUDIES)}.")
    STUDIES[name](scenarios)
