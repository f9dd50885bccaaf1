"""Peak memory over all processes. Run as a script, this is the process that is watched."""

import json
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress

import numpy as np
import psutil
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import KFold, cross_validate
from sklearn.naive_bayes import GaussianNB

from sklcompare import ModelComparator

from .measuring import Row


def large_x():
    (ours, scores), (theirs, expected) = map(watch, ["comparator", "cross_validate"])
    np.testing.assert_allclose(scores, expected)
    baseline = f"`cross_validate`: {theirs / 1e6:,.0f} MB"
    work = "500 MB `X`, `n_jobs=2`, peak PSS"
    yield Row(work, f"{ours / 1e6:,.0f} MB", baseline, ours / theirs, "<=", 1.2)


def kept_outputs():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10**6, 2))
    y = X[:, 0] + rng.normal(size=len(X)) > 0

    def run(keep):
        models = GaussianNB(), GaussianNB(var_smoothing=0.01)
        tracemalloc.start()
        result = ModelComparator(*models, random_state=0, keep_probabilities=keep).fit(X, y).result_
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak, result.record

    without, _ = run(keep=False)
    peak, record = run(keep=True)
    size = sum(x["predict_proba"].nbytes for x in (*record.run.outputs, *record.halves.outputs))
    work = "Peak memory that the outputs add, 1,000,000 rows"
    more, baseline = peak - without, f"their own size: {size / 1e6:,.0f} MB"
    yield Row(work, f"{more / 1e6:,.0f} MB", baseline, more / size, "<=", 1.5)


def watch(way):
    child, peak = psutil.Popen([sys.executable, "-m", __name__, way], stdout=subprocess.PIPE), 0
    while child.poll() is None:
        with suppress(psutil.Error):
            family = [child, *child.children(recursive=True)]
            peak = max(peak, sum(process.memory_full_info().pss for process in family))
        time.sleep(0.02)
    return peak, json.load(child.stdout)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    X = rng.normal(size=(625_000, 100))
    y = X[:, 0] + rng.normal(size=len(X)) > 0
    models, cv = (RidgeClassifier(), GaussianNB()), KFold(5, shuffle=True, random_state=0)
    if sys.argv[1] == "comparator":
        result = ModelComparator(*models, cv=cv, n_jobs=2).fit(X, y).result_
        scores = result.record.scores["accuracy"]
    else:
        scores = [cross_validate(model, X, y, cv=cv, n_jobs=2)["test_score"] for model in models]
    print(json.dumps(np.array(scores).tolist()))
