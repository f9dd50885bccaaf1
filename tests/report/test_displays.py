import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import sklcompare as skc

# Which scripts have a font depends on the machine.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:Glyph")


def test_every_result_draws_and_leaves_the_style_alone(results):
    before = dict(mpl.rcParams)
    for result in results.values():
        result.to_html()
        assert not plt.get_fignums()
        result.plot().canvas.draw()
        plt.close()
    assert dict(mpl.rcParams) == before


def test_the_posteriors_regions_hold_its_probabilities(results):
    test = results["inconclusive"].ttest
    _, ax = plt.subplots()
    display = skc.PosteriorDisplay.from_result(test, ax=ax)
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    outlines = [region.get_paths()[0].vertices.T for region in ax.collections]
    areas = np.array([abs(np.trapezoid(y, x)) for x, y in outlines])
    expected = test.prob_b_better, test.prob_equivalent, test.prob_a_better
    assert areas / areas.sum() == pytest.approx(expected, abs=0.003)


def test_the_rope_curves(results):
    test = results["inconclusive"].ttest
    ropes, prob_a = skc.RopeDisplay.from_result(test).ax_.lines[0].get_data()
    assert prob_a == pytest.approx(stats.t.sf(ropes, test.df, test.mean_difference, test.scale))


def test_fold_scores_and_fscores(results):
    result = results["inconclusive"]
    lines = skc.FoldScoresDisplay.from_result(result).ax_.lines
    np.testing.assert_array_equal([x.get_ydata() for x in lines], result.record.scores["accuracy"])
    drawn = skc.FScoreDisplay.from_result(result).ax_.lines[1].get_xdata()
    assert list(drawn) == [row.score_b for row in result.fscore_test.per_label.values()]


@pytest.mark.parametrize(("sign", "level"), [(1, 0.95), (-1, 0.6)])
def test_a_contenders_interval_reaches_the_band(sign, level):
    rng = np.random.default_rng(0)
    scores = {n: sign * rng.normal(0.8 - 0.004 * n, 0.01, 25) for n in range(15)}
    options = {"greater_is_better": sign > 0, "confidence_level": level}
    board = skc.compare_scores(scores, n_folds=5, rope=0.01, **options)
    display, edge = skc.LeaderboardDisplay.from_result(board), -0.01
    assert sign * display.gap_ax_.patches[0].get_x() == pytest.approx(edge)
    reaches = [max(sign * line.get_xdata()) >= edge for line in display.gap_bars_]
    assert reaches == [row.contender for row in board.rows]
    assert 1 < sum(reaches) < 15


def legend_colours(display):
    legend = display.ax_.get_legend()
    return {
        text.get_text().partition(":")[0]: handle.get_color()
        for text, handle in zip(legend.texts, legend.legend_handles, strict=True)
    }


def test_marks_have_the_colour_of_their_winners_legend():
    gaps = np.repeat([2, -2], 40) + np.resize([-1, 1], 80)
    result = skc.compare_per_example(gaps, 0 * gaps, segments=np.arange(80) // 40)
    display = skc.SliceDisplay.from_result(result)
    colours = legend_colours(display)
    assert [x.get_color() for x in display.markers_] == [colours["A better"], colours["A worse"]]
    for winner, scores in {"A": ([2, 3], [1, 2]), "B": ([1, 2], [2, 3])}.items():
        table, accept = dict(zip("AB", scores, strict=True)), ["constant_difference"]
        pair = skc.compare_scores(table, n_folds=2, accept=accept).compare("A", "B")
        point = skc.PosteriorDisplay.from_result(pair)
        assert point.regions_[0].get_color() == legend_colours(point)[f"{winner} better"]


def test_names_are_neither_maths_nor_dropped():
    names = r"$\nonsense$", "_private"
    test = skc.correlated_ttest([1, 2, 4], [1, 1, 1], n_folds=3, names=names)
    display = skc.RopeDisplay.from_result(test)
    display.figure_.canvas.draw()
    legend = [text.get_text() for text in display.ax_.get_legend().texts]
    assert legend[::2] == [f"{name} better" for name in names]


def test_the_wrong_result_is_refused(results):
    with pytest.raises(ValueError, match="no class predictions"):
        skc.FScoreDisplay.from_result(results["regression"])
    with pytest.raises(TypeError, match="must be a Comparison or a TTestResult"):
        skc.PosteriorDisplay.from_result(results["board"])


def test_displays_keep_their_data_and_redraw_in_another_style(results):
    pair, board = results["inconclusive"], results["board"]
    for kind, result, artists in [
        (skc.PosteriorDisplay, pair, "regions_"),
        (skc.RopeDisplay, pair, "lines_"),
        (skc.FoldScoresDisplay, pair, "lines_"),
        (skc.FScoreDisplay, pair, "lines_"),
        (skc.LeaderboardDisplay, board, "markers_"),
    ]:
        display, (_, ax) = kind.from_result(result), plt.subplots()
        assert display.plot(ax, alpha=0.3, lw=4) is display
        assert display.ax_ is ax
        styles = {(x.axes, x.get_alpha(), np.max(x.get_lw())) for x in getattr(display, artists)}
        assert styles == {(ax, 0.3, 4)}
        assert ax.get_legend()


def test_the_rope_plot_marks_what_a_winner_needs(results):
    result = results["inconclusive"].retest(confidence_level=0.8)
    assert set(skc.RopeDisplay.from_result(result).threshold_.get_ydata()) == {0.9}


@pytest.mark.parametrize("sign", [1, -1])
def test_hopeless_rows_do_not_squash_the_contenders(sign):
    rng = np.random.default_rng(0)
    means = {"a" * 40: 0.9, "b": 0.899, "c": 0.89, "hopeless": 0.1}
    scores = {name: sign * rng.normal(mean, 0.005, 25) for name, mean in means.items()}
    board = skc.compare_scores(scores, n_folds=5, rope=0.001, greater_is_better=sign > 0)
    display = skc.LeaderboardDisplay.from_result(board)
    assert np.ptp(display.ax_.get_xlim()) < 0.05
    assert display.markers_[3].get_marker() == "<"
    assert float(display.ax_.texts[0].get_text()) == pytest.approx(sign * 0.1, abs=0.005)
    display.figure_.canvas.draw()
    legend = display.ax_.get_legend()
    assert all(display.figure_.bbox.contains(*x) for x in legend.get_window_extent().corners())
    assert np.ptp(display.gap_ax_.get_xlim()) < 0.1
    assert display.gap_ax_.get_xlabel().startswith("Gap to the leader\n95% interval")


def test_a_metrics_marker_lies_on_its_bar_and_a_smaller_loss_is_to_the_right():
    truth = np.random.default_rng(0).normal(size=50)
    scoring = ["r2", "neg_mean_absolute_error"]
    result = skc.compare_predictions(truth, 0.9 * truth, 0.2 * truth, scoring=scoring)
    display = skc.MetricsDisplay.from_result(result)
    for bar, marker in zip(display.bars_, display.markers_, strict=True):
        assert 0 < bar.get_xdata()[0] < marker.get_xdata()[0] < bar.get_xdata()[1]


def test_a_board_of_several_models_has_room_for_its_gaps():
    grades = np.random.default_rng(0).integers(2, size=(2, 50))
    one, two = (skc.rank_per_example(dict(zip(x, grades, strict=False))) for x in ("a", "ab"))
    assert two.plot().get_figwidth() > one.plot().get_figwidth()
    plt.close("all")
