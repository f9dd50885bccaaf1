import base64
import dataclasses
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import sklearn
from markdown_it import MarkdownIt
from matplotlib import font_manager
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklcompare import TTestResult, compare_scores
from tests.helpers import AWKWARD, GROUPS, X, compare, quietly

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
    assert (data["withheld"], data["ttest"]["statistic"]) == (["constant_difference"], None)


def test_frames(results):
    frame = results["inconclusive"].to_frame()
    assert list(frame) == [field.name for field in dataclasses.fields(TTestResult) if field.repr]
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


def test_what_the_report_itself_writes_is_ascii(results):
    for kind in results.keys() - {"awkward", "board"}:
        result = results[kind]
        assert (str(result) + result.to_markdown() + result.to_latex()).isascii(), kind
    assert "Rüschendorf" in MarkdownIt().render(results["inconclusive"].to_markdown())


def test_github_finds_nothing_to_link():
    names = "C=1.0 #1", "@champion GH-2"
    page = MarkdownIt().enable("table").render(compare(names=names).to_markdown())
    assert not re.search(r"#1|@champion|GH-2", page)
    assert all(name in page.replace("\N{ZERO WIDTH SPACE}", "") for name in names)


def test_a_sanitiser_that_keeps_only_text_leaves_no_debris(results):
    for result in results.values():
        text = unescape(re.sub("<[^>]*>", "", result._repr_html_()))
        assert not re.search("font|Difference in|Bars:", text)
        source = re.search(r'<img src="data:image/svg\+xml;base64,(.*?)"', result._repr_html_())[1]
        assert ElementTree.fromstring(base64.b64decode(source)).tag.endswith("}svg")


def test_a_bare_test_shows_its_table_in_a_notebook(results):
    result = results["inconclusive"]
    assert f"{result.ttest.pvalue:.3f}" in cells(result.ttest._repr_html_())
    assert f"{result.fscore_test.overall.score_b:.3f}" in cells(result.fscore_test._repr_html_())


def test_reports_from_threads_leave_the_style_alone(results):
    before, result = dict(mpl.rcParams), results["inconclusive"]
    with ThreadPoolExecutor(4) as threads:
        pages = set(threads.map(lambda _: result.to_html(), range(4)))
    assert pages == {result.to_html()}
    assert dict(mpl.rcParams) == before


def test_a_font_that_was_removed_is_passed_over(monkeypatch):
    gone = font_manager.FontEntry(fname="removed.ttf", name="Gone Sans")
    fonts = font_manager.fontManager
    monkeypatch.setattr(fonts, "ttflist", [gone, *fonts.ttflist])
    assert "<svg" in compare(names=("ჯ", "ზ")).to_html()


def test_metrics_are_flat_finite_and_named_as_trackers_need(results):
    names = "f1@0.5 (macro)", "f1@0.5 [macro]", "精度", "2nd"
    odd = compare(scoring=dict(zip(names, ["f1", "accuracy", "recall", "jaccard"], strict=True)))
    for result in [*results.values(), odd]:
        for key, value in result.to_metrics().items():
            assert re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,249}", key)
            assert type(value) is float
            assert np.isfinite(value)
    means = [value for key, value in odd.to_metrics().items() if key.endswith("mean_a")]
    assert means == [test.mean_a for test in odd.ttests.values()]
    result, board = results["gate"], results["board"]
    logged, loss = result.to_metrics(), result.ttests["neg_log_loss"]
    assert (logged["neg_log_loss_low"], logged["neg_log_loss_high"]) == loss.interval()
    assert (logged["a_not_worse"], logged["n_rows"]) == (result.a_not_worse, 120)
    assert board.to_metrics()["n_contenders"] == len(board.contenders)
    assert board.to_metrics()["runner_up_mean_b"] == board.rows[1].mean_score


def test_data_gain_the_interval_the_sizes_the_seed_and_the_versions():
    result = compare(groups=GROUPS, random_state=7, confidence_level=0.9)
    data, frame = result.to_dict(), result.to_frame()
    assert [data[key] for key in ("n_rows", "n_groups", "n_splits", "seed")] == [120, 60, 10, 7]
    assert data["versions"]["scikit-learn"] == sklearn.__version__
    assert (data["ttest"]["low"], data["ttest"]["high"]) == result.ttest.interval(0.9)
    assert tuple(frame.loc["accuracy", ["low", "high"]]) == result.ttest.interval(0.9)


def test_methods_are_prose_and_the_recipes_are_folded_away():
    steps = make_column_transformer((StandardScaler(), make_column_selector()))
    model = make_pipeline(steps, LogisticRegression(C=0.5))
    cv = RepeatedKFold(n_splits=3, n_repeats=4)
    result = compare(model, X=pd.DataFrame(X).rename(columns=str), cv=cv)
    text = result.methods()
    assert "(built on StandardScaler), then LogisticRegression with C=0.5." in text
    assert "RepeatedKFold with n_splits=3 and n_repeats=4" in text
    assert not re.search(r"\w\(|object", text)
    for source in ("Nadeau and Bengio 2003", "Bouckaert and Frank", "Corani and Benavoli 2015"):
        assert source in text
    folded = result.to_markdown().partition("<details>")[2]
    assert "Pipeline(steps=" in folded
    assert "0x" not in folded
