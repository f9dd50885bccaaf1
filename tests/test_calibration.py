"""A small version of the study: the two tests hold their level where common practice does not."""

from calibration.study import run_null


def test_equally_good_models_are_seldom_called_different():
    alarms = {test: count for test, (count, _) in run_null("neighbour", 80).items()}
    assert alarms["verdict"] <= 10
    assert alarms["fscore"] <= 10
    # Without the correction, or with stacked repeats, the two above would be these.
    assert alarms["plain_ttest"] >= 20
    assert alarms["stacked"] >= 20
