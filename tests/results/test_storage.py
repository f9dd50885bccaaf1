import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

import sklcompare
from sklcompare import compare_estimators, compare_scores, compare_search, load
from tests.helpers import (
    AWKWARD,
    BAYES,
    GROUPS,
    TARGET,
    TREE,
    X3,
    X,
    assert_holds,
    compare,
    quietly,
    y,
    y3,
)

RELEASED = Path(__file__).parent / "saved"
RESULTS = {
    "strings": lambda: compare(X=X3, y=np.array(AWKWARD)[y3], names=AWKWARD[3:5]),
    "bools": lambda: compare(y=y == 1, fscore_beta=np.inf, scoring=["f1", "roc_auc"]),
    "dates": lambda: compare(groups=pd.to_datetime(GROUPS, unit="D", utc=True)),
    "shuffled": lambda: compare(cv=ShuffleSplit(3)),
    "regression": lambda: compare(Ridge(), Ridge(100), X, TARGET),
    "multilabel": lambda: compare(KNeighborsClassifier(), TREE, X, np.c_[y, TARGET > 0]),
    "estimators": lambda: compare_estimators([BAYES, TREE], X3, y3, rope=0.01, random_state=0),
    "constant": lambda: compare_scores({"a": [1, 2], "b": [0, 1]}, n_folds=2),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_round_trip(make, tmp_path, monkeypatch):
    with quietly():
        result = make()
    result.save(tmp_path / "result")
    with monkeypatch.context() as patch:
        patch.setattr(sklcompare.results.comparison, "compare_fscores", None)
        loaded = load(tmp_path / "result")
    assert loaded == result
    assert loaded.to_markdown() == result.to_markdown()
    assert json.dumps(loaded.to_dict()) == json.dumps(result.to_dict())
    for name in ("y", "predictions", "fit_times", "scores"):
        np.testing.assert_equal(getattr(loaded.record, name), getattr(result.record, name))
    np.testing.assert_equal(list(loaded.record.splits or ()), list(result.record.splits or ()))
    with quietly():
        ours, theirs = (r.compare(0, 1) if hasattr(r, "rows") else r for r in (loaded, result))
        assert ours.retest(fscore_beta=2, rope=0.1) == theirs.retest(fscore_beta=2, rope=0.1)


def test_parameters_beyond_json_are_kept_as_text(tmp_path):
    search = GridSearchCV(Pipeline([("model", BAYES)]), {"model": [BAYES, TREE]}).fit(X, y)
    compare_search(search).save(tmp_path / "board.npz")
    params = {row.index: row.params for row in load(tmp_path / "board.npz").rows}
    assert params[0] == {"model": "GaussianNB()"}


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    (path := tmp_path / "result.npz").write_bytes(b"old")
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        compare().save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def header(**fields):
    text = json.dumps({"format": "sklcompare", "version": 1} | fields)
    return {"header": np.frombuffer(text.encode(), np.uint8)}


class Payload:
    def __reduce__(self):
        return pytest.fail, ("Loading ran code.",)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.arange(3)}, "not a file that sklcompare saved"),
        (header(format="other"), "not a file that sklcompare saved"),
        (header(result={"Popen": {"args": "true"}}), "damaged"),
        (header(version=3), "version 3.* Upgrade"),
        ({"header": np.array([Payload()])}, "damaged"),
    ],
)
def test_foreign_files(arrays, cause, tmp_path):
    np.savez(tmp_path / "file.npz", **arrays)
    with pytest.raises(ValueError, match=cause):
        load(tmp_path / "file.npz")


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_truncated_files(share, tmp_path):
    whole = (RELEASED / "v1_comparison.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ValueError, match="truncated"):
        load(tmp_path / "cut.npz")


@pytest.mark.parametrize("kind", ["comparison", "leaderboard", "search"])
def test_files_of_format_1_still_open(kind):
    """The files and what they held when saved. Never regenerate either."""
    result = load(RELEASED / f"v1_{kind}.npz")
    assert_holds(result.to_dict(), json.loads((RELEASED / f"v1_{kind}.json").read_text()))
    pair = result if kind == "comparison" else result.compare(0, 1)
    assert pair.retest(rope=1.0, fscore_beta=2).verdict == "equivalent"
    assert "sklcompare 0.1.0" in result.to_html()
