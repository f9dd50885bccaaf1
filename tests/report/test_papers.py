"""The tables and the methods go into a paper as they are, and files are written safely."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sklcompare as skc
from tests.helpers import BAYES, TREE, X, noisy_copies, quietly, y

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=400)
GOOD, FAIR, POOR, BAD = noisy_copies(TRUTH, 2, [0.1, 0.2, 0.3, 0.4])
SITE = RNG.choice(["Addenbrooke's Hospital, Cambridge", "St Thomas' Hospital, London"], size=400)
METRICS = ["accuracy", "sensitivity", "specificity", "ppv", "npv", "f1_macro"]


@pytest.fixture(scope="module")
def pair():
    names = "HistGradientBoostingClassifier", "LogisticRegressionWithInteractions"
    return skc.compare_predictions(TRUTH, GOOD, POOR, scoring=METRICS, segments=SITE, names=names)


@pytest.fixture(scope="module")
def board():
    names = [f"meta-llama/Meta-Llama-3.1-{size}B-Instruct" for size in (405, 70, 8, 1)]
    models = dict(zip(names, [GOOD, FAIR, POOR, BAD], strict=True))
    return skc.rank_predictions(TRUTH, models, scoring=METRICS, segments=SITE, baseline=names[1])


def test_the_scores_take_a_caption_and_digits(pair):
    before = str(pair)
    latex = pair.to_latex("scores", caption="Two models & 100%", digits=4)
    assert r"\caption{Two models \& 100\%}" in latex
    assert "Scores on 400 held-out rows." in latex
    (row,) = (line for line in latex.splitlines() if line.startswith("accuracy"))
    own = pair.model_scores[pair.names[0]]["accuracy"]
    assert f"{np.mean(GOOD == TRUTH):.4f}" in row
    assert f"({own.low:.4f} to {own.high:.4f})" in row
    assert latex.count(r"\textless{}0.001") == sum(x.pvalue < 0.001 for x in pair.ttests.values())
    assert str(pair) == before
    with pytest.raises(ValueError, match="digits must be from 0"):
        pair.to_latex(digits=-1)


def test_the_parts_cover_every_metric(pair, board):
    for latex in pair.to_latex("segments"), board.to_latex("segments"), board.to_latex("baseline"):
        captions = " ".join(re.findall(r"\\caption{.*", latex))
        assert all(x in captions for x in ("accuracy", "specificity", "PPV", "macro F1"))
    with pytest.raises(ValueError, match="no segments"):
        skc.compare_predictions(TRUTH, GOOD, POOR).to_latex("segments")


def test_the_methods_of_a_board_name_every_metric(board):
    assert "accuracy, sensitivity, specificity, PPV, NPV and macro F1" in board.methods()
    scoring = ["accuracy", "neg_log_loss"]
    by_folds = skc.compare_estimators(
        [BAYES, TREE], X, y, scoring=scoring, ttest_method="corrected"
    )
    assert "we also scored log loss" in by_folds.methods()


def test_tables_and_methods_disclose_what_was_done():
    grades = {"a": 1.0 * (GOOD == TRUTH), "b": 1.0 * (POOR == TRUTH), "c": 1.0 * (BAD == TRUTH)}
    by_dataset = pd.DataFrame(grades).groupby(np.arange(400) % 10).mean()
    by_dataset.iloc[0, 0] = grades["c"][:25] = np.nan
    chances = {"a": RNG.random(400) / 2 + TRUTH / 3, "b": RNG.random(400) / 2 + TRUTH / 4}
    with quietly():
        filled = skc.rank_per_example(grades, missing=0, segments=SITE, baseline="b")
        withheld = filled.retest(rope=1)
        dropped = skc.compare_datasets(by_dataset, missing="drop")
        weighted = skc.rank_predictions(
            TRUTH, chances, scoring="recall", threshold=0.4, sample_weight=1 + TRUTH, segments=SITE
        )
    every_part = ["scores", "segments", "baseline"]
    for result, fact, parts in [
        (filled, "scored as 0: 25 of c", every_part),
        (withheld, "No verdict is given, because the margin is so wide", every_part),
        (withheld.retest(accept=["wide_rope"]), "overrode a warning that the margin", every_part),
        (filled.compare("a", "b"), "picked from 3 models", ["scores", "segments"]),
        (filled.compare("a", "b", adjust=False), "leaderboard of 3", ["scores", "segments"]),
        (weighted, "at least 0.4", ["scores", "segments"]),
        (weighted, "weighted", ["scores", "segments"]),
        (dropped, "left out 1 data set", ["scores", "ranks", "pairs"]),
    ]:
        for text in result.methods(), *map(result.to_latex, parts):
            assert fact in text


def test_blocks_are_claimed_only_for_the_comparisons_that_had_them():
    rng = np.random.default_rng(1)
    noise, drift = rng.normal(size=(3, 600)), 2 * np.sin(np.arange(600) / 25)
    with quietly():
        board = skc.rank_per_example({"a": 11 + noise[0], "b": 10 + noise[1], "c": 9 + drift})
    assert "correlated in 1 of the 2 comparisons" in board.methods()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
def test_nothing_overruns_the_page(pair, board, results, tmp_path):
    reports = [pair, board, *results.values()]
    body = "\\clearpage\n".join([*(x.to_latex() for x in reports), pair.to_latex(digits=8)])
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert not re.findall(rb"(?:Overfull|Float too large).*", log)


@pytest.mark.parametrize(
    ("name", "call"),
    [("a.html", "to_html"), ("a.JSON", "to_dict"), ("a.md", "to_markdown"), ("a.tex", "to_latex")],
)
def test_save_refuses_the_suffix_of_a_report(pair, tmp_path, name, call):
    with pytest.raises(ValueError, match=call):
        pair.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_every_format_takes_a_path(pair, tmp_path):
    path = tmp_path / "report.tex"
    assert pair.to_markdown(path) == path.read_text(encoding="utf-8") == pair.to_markdown()
    assert pair.to_latex("scores", path) == path.read_text() == pair.to_latex("scores")
    assert pair.to_latex(str(path)) == path.read_text() == pair.to_latex()


def test_a_read_only_file_stays(pair, tmp_path):
    (path := tmp_path / "result").write_text("old")
    path.chmod(0o444)
    for write in pair.save, pair.to_markdown:
        with pytest.raises(PermissionError, match="read-only"):
            write(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_written_through(pair, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as threads:
        received = threads.submit(pipe.read_bytes)
        pair.save(pipe)
    (tmp_path / "copy").write_bytes(received.result())
    assert pipe.is_fifo()
    assert skc.load(tmp_path / "copy") == pair


def test_an_error_names_the_users_path(pair, tmp_path, monkeypatch):
    def refuse(draft, target):
        raise PermissionError(13, "Permission denied", str(draft), None, str(target))

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError) as caught:
        pair.save(tmp_path / "result")
    assert caught.value.filename == str(tmp_path / "result")
    assert ".tmp" not in str(caught.value)


def test_the_methods_come_escaped_and_alone(pair, board):
    benchmark = skc.compare_datasets(pd.DataFrame(RNG.random((8, 2)), columns=["a≥", "b"]))
    for result in (pair, board, benchmark):
        latex = result.to_latex("methods")
        assert latex.count("%") == latex.count(r"\%") == result.methods().count("%") > 0
        assert len(latex.split()) == len(result.methods().split()) + 2  # its environment
    assert r"a$\geq$" in benchmark.to_latex("ranks")
