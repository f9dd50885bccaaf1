import base64
import dataclasses
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import sklearn
from markdown_it import MarkdownIt
from matplotlib import font_manager
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklcompare as skc
from sklcompare import TTestResult, compare_scores
from tests.helpers import AWKWARD, BAYES, GROUPS, TREE, X, compare, noisy_copies, quietly, tables, y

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
        assert ("<svg" in html) != bool(result.withheld)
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
    assert f"of the 9,999 other models, {len(board.contenders) - 1:,} are undecided" in str(board)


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
        if result.withheld:  # it has no picture
            continue
        source = re.search(r'<img src="data:image/svg\+xml;base64,(.*?)"', result._repr_html_())[1]
        assert ElementTree.fromstring(base64.b64decode(source)).tag.endswith("}svg")


def test_a_bare_test_shows_its_table_in_a_notebook(results):
    result = results["inconclusive"]
    assert f"{result.ttest.mean_a:.2f}" in cells(result.ttest._repr_html_())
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


def test_a_title_heads_the_page_and_stays_text(results):
    result, title = results["inconclusive"], "Release <b>4</b> & *more*"
    page = result.to_html(title=title)
    assert page.count("Release &lt;b&gt;4&lt;/b&gt; &amp; *more*") == 2
    assert result.to_markdown(title=title).startswith(
        "## Release &lt;b&gt;4&lt;/b&gt; &amp; \\*more"
    )


def test_a_failed_page_leaves_the_old_one(results, tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError("No space left on device")

    (path := tmp_path / "report.html").write_text("old")
    monkeypatch.setattr(Path, "replace", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        results["inconclusive"].to_html(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_name_cannot_reverse_the_text_beside_it():
    new, old = [1] * 30 + [0] * 10, [0] * 40
    names, segments = ("a\u202eb", "c\u2067"), ["x\u202e", "y"] * 20
    result = skc.compare_per_example(new, old, names=names, segments=segments)
    for text in (str(result), result.to_html(), result.to_markdown(), result.methods()):
        assert not re.search("[\u202e\u2067]", text)
        assert "u202e" in text


def test_a_url_as_a_name_is_no_link_and_shows_no_backslash():
    names = "https://example.org/_a_/b~c", "www.example.org/*x*"
    markdown = skc.compare_per_example([1, 0, 1] * 9, [0, 0, 1] * 9, names=names).to_markdown()
    assert not re.search(r"://|www\.", markdown)  # which is how GitHub finds one
    page = MarkdownIt().render(markdown)
    assert all(name in page for name in names)


@pytest.mark.parametrize(("main", "is_folded"), [("roc_auc", True), ("f1", False)])
def test_the_labels_fold_away_where_the_main_metric_uses_none(main, is_folded):
    scoring = list(dict.fromkeys([main, "roc_auc", "f1"]))
    fitted = [clone(model).fit(X[:60], y[:60]) for model in (BAYES, TREE)]
    held_out = skc.compare_fitted(*fitted, X[60:], y[60:], scoring=scoring)
    for result in (compare(scoring=scoring), held_out):
        assert ("<summary>Per-label F1" in result.to_markdown()) == is_folded
        assert ("Per-label F1" in str(result)) != is_folded
        assert "<summary>Models</summary>" in result.to_markdown()


def test_latex_gives_one_table_alone(results):
    for result in (results["inconclusive"], results["board"]):
        latex = result.to_latex("scores", label="tab:main")
        assert (latex.count(r"\begin{table}"), latex.count(r"\label{tab:main}")) == (1, 1)
        assert "standard deviation over" in latex
        assert not re.search(r"gate|Choose|Prefer|Undecided|paragraph", latex)
    with pytest.raises(ValueError, match="part must be one of 'scores'"):
        result.to_latex("ranks")


def test_no_printed_interval_leaves_the_metrics_range():
    truth, new, old = [1, 1, 0, 0, 0, 0], [6, 5, 4, 3, 2, 1], [6, 1, 5, 4, 3, 2]
    result = skc.compare_predictions(truth, new, old, scoring="average_precision")
    assert result.ttest.high > 1
    assert float(tables(result)[0]["95% interval"]["average precision"].split()[-1]) == 1


def test_frames_hold_no_column_that_misleads(results):
    board = results["board"].to_frame()
    assert {"good_enough", "fit_time", "low", "high", "pvalue"} <= set(board)
    assert not [x for x in board if re.search("verdict|not_worse|mean_a|prob_", x)]
    result = skc.compare_predictions(
        y, *noisy_copies(y, 2, [0.1, 0.3]), scoring=["f1", "accuracy"], segments=X[:, 0] > 0
    )
    assert not {"n_folds", "n_splits", "test_train_ratio", "borderline"} & set(result.to_frame())
    segments = result.to_frame("segments")
    assert list(segments.index) == [(m, side) for m in result.ttests for side in (False, True)]
    by_accuracy = result.retest(metric="accuracy").segments[True]
    assert segments.loc[("accuracy", True), "adjusted_pvalue"] == by_accuracy.adjusted_pvalue
    assert result.to_frame("labels")["low"].tolist() == [
        x.ttest.low for x in result.per_label.values()
    ]


def test_with_several_metrics_the_figure_shows_each_against_its_margin(results):
    result = results["inconclusive"]
    ax = result.plot().axes[1]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["accuracy", "F1"]
    low, high = ax.lines[0].get_xdata()
    margin = ax.patches[0].get_width() / 2
    test = result.ttest
    assert (low / margin, high / margin) == pytest.approx((test.low / 0.01, test.high / 0.01))
