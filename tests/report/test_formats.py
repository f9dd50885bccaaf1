import dataclasses
import json
import re
import sys
from html import unescape

import numpy as np
import pytest
import sklearn
from markdown_it import MarkdownIt
from sklearn.dummy import DummyClassifier

from sklcompare import TTestResult, compare_scores
from tests.helpers import AWKWARD, GROUPS, compare, quietly

AS_SHOWN = [text.replace("\n", r"\n") for text in AWKWARD]


def cells(html):
    found = re.findall(r"<t[hd][ >](?:[^>]*\">)?(.*?)</t[hd]>", html.replace("<wbr>", ""))
    return [unescape(cell) for cell in found]


def test_formats_agree_and_users_text_stays_text(results):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for kind, result in results.items():
        html, from_markdown = result.to_html(), parser.render(result.to_markdown())
        assert cells(html) == cells(from_markdown), kind
        assert all(cell.replace("±", "+/-") in str(result) for cell in cells(html)), kind
        assert "<script" not in html + from_markdown
        if kind in ("awkward", "board"):
            assert set(AS_SHOWN) <= set(cells(html))


def test_latex_escapes(results):
    latex = results["awkward"].to_latex()
    for expected in (r"50\%\_\&\$x\$", r"a\textbar{}b", r"\textless{}script", r"\toprule"):
        assert expected in latex
    assert r"\unicodetext{模型}{(U+6A21 U+578B)}" in latex


def test_html_is_self_contained_and_scoped(results, tmp_path):
    for result in results.values():
        html = result.to_html()
        assert "<svg" in html
        assert not re.search(r"\b(id|src|href)=|url\(|<style", html)
    page = results["board"].to_html(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == page


def test_large_results_stay_small_and_say_what_is_left_out():
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.01, (10_000, 10))
    board = compare_scores(dict(enumerate(rng.normal(0.8, 0.02, (10_000, 1)) + noise)), n_folds=5)
    models = DummyClassifier(strategy="uniform"), DummyClassifier(strategy="stratified")
    with quietly():
        labels = np.arange(5000) % 1000
        result = compare(*models, rng.normal(size=(5000, 1)), labels, n_resamples=9)
    for report, left_out in [(board, "9,980 lower rows"), (result, "980 labels")]:
        assert len(report.to_html().encode()) < 150_000
        assert f"Left out: {left_out}" in report.to_html()
        assert len(str(report).splitlines()) < 70
    assert f"{len(board.contenders) - 1:,} of the 9,999 other models cannot be ruled" in str(board)


def test_without_the_extras(results, monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("matplotlib", "pandas"))]:
        monkeypatch.setitem(sys.modules, name, None)
    result = results["inconclusive"]
    assert "<table" in result.to_html()
    assert "<svg" not in result.to_html()
    for method, extra in [(result.plot, "plot"), (result.to_frame, "frame")]:
        with pytest.raises(ImportError, match=rf"\[{extra}\] extra"):
            method()


def test_to_dict_is_strict_json(results):
    for result in results.values():
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    data = results["constant"].to_dict()
    assert list(data)[:7] == [
        "names",
        "metric",
        "verdict",
        "ttest",
        "ttests",
        "fscore_test",
        "diagnostics",
    ]
    assert (data["verdict"], data["ttest"]["statistic"]) == ("b_better", None)


def test_frames(results):
    frame = results["inconclusive"].to_frame()
    assert list(frame) == [field.name for field in dataclasses.fields(TTestResult)]
    assert frame.loc["f1", "pvalue"] == results["inconclusive"].ttests["f1"].pvalue
    board = results["board"]
    rows = board.to_frame()[["index", "name", "contender"]].to_numpy().tolist()
    assert rows == [[row.index, row.name, row.contender] for row in board.rows]


def test_a_neg_metric_is_explained(results):
    assert "Lower is better" in results["regression"].to_markdown()
    unknown = compare(scoring=lambda model, X, y: model.score(X, y) - 1)
    assert "Higher is better" in unknown.to_markdown()


def test_methods_tell_what_was_run(results):
    text = compare(groups=GROUPS, cv=4, n_repeats=3, rope=0.02, random_state=7).methods()
    for fact in ("3 repeats of 4 folds", "60 groups", "accuracy", "2017) of 0.02", "Yeh"):
        assert fact in text
    assert "random_state=7" in text
    assert f"scikit-learn {sklearn.__version__}" in text
    assert "Yeh" not in results["regression"].methods()


def test_an_unseeded_run_reports_the_seed_that_repeats_it():
    result = compare(random_state=None)
    seed = re.search(r"seed was random_state=(\d+)", result.methods())[1]
    assert compare(random_state=int(seed)) == result
