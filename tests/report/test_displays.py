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


def test_a_contenders_interval_reaches_the_band():
    rng = np.random.default_rng(0)
    scores = {n: rng.normal(0.8 - 0.004 * n, 0.01, 25) for n in range(15)}
    board = skc.compare_scores(scores, n_folds=5, rope=0.01)
    intervals = skc.LeaderboardDisplay.from_result(board).ax_.lines[:30:2]
    reaches = [max(line.get_xdata()) >= board.leader.mean_score - 0.01 for line in intervals]
    assert reaches == [row.contender for row in board.rows]
    assert 1 < sum(reaches) < 15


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
