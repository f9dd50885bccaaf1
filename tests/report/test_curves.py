"""The curves, against scikit-learn's and against the scores in the table."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from sklcompare import (
    CurvesDisplay,
    ModelComparator,
    Runs,
    compare_estimators,
    compare_fitted,
    compare_predictions,
    compare_scores,
    load,
    rank_predictions,
)
from sklcompare._metrics import ranking

pytestmark = pytest.mark.filterwarnings("ignore::sklcompare.ComparisonWarning")

KINDS = ["roc", "precision_recall", "calibration"]
AREAS = ["roc_auc", "average_precision"]
X, Y = make_classification(203, weights=[0.7], flip_y=0.2, random_state=0)


def draw(n_rows, decimals=12, n_models=2):
    rng = np.random.default_rng(0)
    y = 1 * (rng.random(n_rows) < 0.3)
    return y, *expit(y - 1 + rng.normal(size=(n_models, n_rows))).round(decimals)


def points(result, kind, name):
    display = CurvesDisplay.from_result(result, kind=kind)
    plt.close(display.figure_)
    return display.to_frame().query("model == @name")


def areas(result, name):
    roc, steps = (points(result, kind, name) for kind in KINDS[:2])
    return np.trapezoid(roc.y, roc.x), np.diff(steps.x) @ steps.y[1:]


def scores_of(result, name):
    return [result.model_scores[name][metric].value for metric in AREAS]


@pytest.mark.parametrize("n_rows", [150, 5000])
@pytest.mark.parametrize("decimals", [1, 12])
@pytest.mark.parametrize("weighted", [False, True])
def test_held_out_points_are_those_of_scikit_learn(n_rows, decimals, weighted):
    y, a, b = draw(n_rows, decimals)
    weights = {"sample_weight": np.arange(n_rows) % 4 / 3 if weighted else None}
    result = compare_predictions(y, a, b, scoring="roc_auc", **weights)
    fpr, tpr, edges = metrics.roc_curve(y, a, drop_intermediate=False, **weights)
    precision, recall, cuts = metrics.precision_recall_curve(y, a, **weights)
    for kind, x, height, at in [
        ("roc", fpr, tpr, edges),
        ("precision_recall", recall, precision, [*cuts, np.inf]),
    ]:
        found = points(result, kind, "A")
        places = [list(at).index(threshold) for threshold in found.threshold]
        assert 5 < len(found) <= 200
        assert np.c_[found.x, found.y] == approx(np.c_[x[places], height[places]])
    expected = [
        f(y, a, **weights) for f in (metrics.roc_auc_score, metrics.average_precision_score)
    ]
    assert areas(result, "A") == approx(expected, abs=1e-12 if n_rows < 200 else 2e-3)
    curves = result.evidence.curves(0)
    assert [curves.roc.area, curves.precision_recall.area] == approx(expected, abs=1e-12)


@pytest.mark.parametrize("decimals", [1, 12])
def test_calibration_has_quantile_bins_and_wilson_intervals(decimals):
    y, a, b = draw(1000, decimals)
    result = compare_predictions(y, a, b, scoring="neg_brier_score", confidence_level=0.9)
    found = points(result, "calibration", "B")
    share, mean = calibration_curve(y, b, n_bins=10, strategy="quantile")
    assert np.c_[found.x, found.y] == approx(np.c_[mean, share])
    lowest = y[b <= np.quantile(b, 0.1)]
    interval = binomtest(lowest.sum(), len(lowest)).proportion_ci(0.9, "wilson")
    assert found[["low", "high"]].iloc[0].tolist() == approx(list(interval))


def test_copies_in_groups_or_runs_do_not_narrow_the_calibration_bars():
    y, a, b = draw(400)
    groups = np.arange(400).repeat(5)
    plain, grouped, runs = (
        points(result, "calibration", "A").drop(columns="model").to_numpy()
        for result in (
            compare_predictions(y, a, b, scoring="roc_auc"),
            compare_predictions(y[groups], a[groups], b[groups], scoring="roc_auc", groups=groups),
            compare_predictions(y, Runs([a, a.copy()]), b, scoring="roc_auc"),
        )
    )
    assert grouped == approx(plain, abs=0.003)
    assert runs == approx(plain)


def test_calibration_follows_the_weights():
    y, a, b = draw(400)
    weights = 1 + 2 * y
    result = compare_predictions(y, a, b, scoring="roc_auc", sample_weight=weights)
    top = a > np.quantile(a, 0.9)
    expected = [np.average(x[top], weights=weights[top]) for x in (a, y)]
    assert points(result, "calibration", "A")[["x", "y"]].iloc[-1].tolist() == approx(expected)


def test_runs_are_averaged_as_their_scores_are():
    y, a, b, c = draw(80, 1, 3)
    result = compare_predictions(y, Runs([a, b]), c, scoring=AREAS)
    assert areas(result, "A") == approx(scores_of(result, "A"), abs=1e-12)


def test_the_curves_and_the_auc_share_one_sort(monkeypatch):
    sorts, sort = [], ranking.sort_scores
    monkeypatch.setattr(ranking, "sort_scores", lambda x: sorts.append(1) or sort(x))
    compare_predictions(*draw(300), scoring="roc_auc")
    assert len(sorts) == 2


@pytest.mark.parametrize("cv", [5, ShuffleSplit(4, random_state=0)])
@pytest.mark.parametrize("weighted", [False, True])
def test_cross_validated_areas_are_the_scores(cv, weighted):
    models = {"smooth": LogisticRegression(), "margins": LinearSVC()}
    models |= {} if weighted else {"ties": KNeighborsClassifier(4)}
    params = {"params": {"sample_weight": np.arange(203) % 3}} if weighted else {}
    board = compare_estimators(models, X, Y, scoring=AREAS, cv=cv, random_state=0, **params)
    for name in models:
        assert areas(board, name) == approx(scores_of(board, name), abs=1e-12)
    assert "threshold" not in points(board, "roc", "smooth")
    legend = CurvesDisplay.from_result(board, kind="calibration").ax_.get_legend()
    assert "margins: no probabilities" in [text.get_text() for text in legend.texts]


def test_cross_validated_calibration_pools_the_rows_of_the_positive_label():
    y, cv = np.where(Y, "ill", "well"), KFold(4, shuffle=True, random_state=0)
    models = LogisticRegression(), KNeighborsClassifier()
    result = ModelComparator(*models, cv=cv, pos_label="ill").fit(X, y).result_
    risk = cross_val_predict(models[0], X, y, cv=cv, method="predict_proba")[:, 0]
    share, mean = calibration_curve(Y, risk, n_bins=10, strategy="quantile")
    found = points(result, "calibration", result.names[0])
    assert np.c_[found.x, found.y] == approx(np.c_[mean, share])
    assert areas(result, result.names[0])[0] > 0.7
    assert ">Curves</summary>" in result.to_html()


def test_folds_of_one_row_have_only_calibration():
    models = LogisticRegression(), KNeighborsClassifier()
    result = ModelComparator(*models, cv=LeaveOneOut()).fit(X[:40], Y[:40]).result_
    assert points(result, "calibration", result.names[0]).y.mean() == approx(Y[:40].mean())
    with pytest.raises(ValueError, match="folds that hold both labels"):
        CurvesDisplay.from_result(result, kind="roc")


def test_a_fitted_models_thresholds_are_the_probabilities_that_threshold_cuts():
    a, b = LogisticRegression().fit(X, Y), LinearSVC().fit(X, Y)
    result = compare_fitted(a, b, X, Y, scoring="roc_auc", names=("A", "B"))
    point = points(result, "roc", "A").iloc[20]
    at = compare_fitted(
        a,
        b,
        X,
        Y,
        scoring=["sensitivity", "specificity"],
        threshold={"LogisticRegression": point.threshold},
    )
    assert [test.mean_a for test in at.ttests.values()] == approx([point.y, 1 - point.x])


@pytest.mark.parametrize("kind", KINDS)
def test_a_board_draws_six_models_and_its_pairs_and_files_agree(kind, tmp_path):
    y, *risks = draw(300, n_models=8)
    models = dict(zip("abcdefgh", risks, strict=True)) | {"$old_$": risks[0][::-1]}
    board = rank_predictions(y, models, scoring="roc_auc", baseline="$old_$")
    display = CurvesDisplay.from_result(board, kind=kind, lw=3)
    assert list(display.curves) == [*(row.name for row in board.rows[:5]), "$old_$"]
    assert [line.get_linewidth() for line in display.lines_] == [3] * 6
    expected = points(board, kind, "$old_$").to_numpy().tolist()
    assert display.lines_[-1].get_xydata().tolist() == [line[1:3] for line in expected]
    for result in (board, board.compare("a", "$old_$")):
        result.save(tmp_path / "result")
        assert points(load(tmp_path / "result"), kind, "$old_$").to_numpy().tolist() == expected


def test_only_the_html_report_has_the_curves_and_only_where_there_are_scores():
    y, a, b = draw(100)
    result = compare_predictions(y, a, b, scoring="f1", threshold=0.3)
    folded = result.to_html().partition(">Curves</summary>")[2].partition("</details>")[0]
    assert folded.count("<svg") == 3
    assert f"A (AUC = {metrics.roc_auc_score(y, a):.3f})" in folded
    assert "Curves" not in str(result) + result.to_markdown() + result.to_latex()
    assert "Curves" not in compare_predictions(y, a > 0.3, b > 0.3).to_html()


def test_what_is_lacking_is_named():
    y, a, b = draw(100)
    models = LogisticRegression(), KNeighborsClassifier()
    lacking = {
        "such as 'roc_auc'": compare_predictions(y, a > 0.3, b > 0.3),
        "only decision scores": compare_predictions(y, 9 * a, 9 * b, scoring="roc_auc"),
        "scores alone": compare_scores({"a": [0.9, 0.8, 0.7], "b": [0.7, 0.8, 0.6]}, n_folds=3),
        "two labels": ModelComparator(*models, cv=KFold(3)).fit(X, np.arange(203) % 3).result_,
        "keep_probabilities=False": compare_estimators(models, X, Y, keep_probabilities=False),
    }
    for message, result in lacking.items():
        with pytest.raises(ValueError, match=message):
            CurvesDisplay.from_result(result, kind="calibration")
    with pytest.raises(ValueError, match="kind"):
        CurvesDisplay.from_result(result, kind="pr")
