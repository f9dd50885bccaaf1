"""A small version of the study."""

from calibration.holdout import run, run_segments
from calibration.holdout_scenarios import HARD, ORDINARY, SEGMENTED


def scenario(words):
    return next(found for found in ORDINARY + HARD + SEGMENTED if words in found.title)


def test_the_gate_holds_on_mostly_tied_grades():
    counts = {rate: count for rate, (count, _) in run(scenario("94% tied"), 100).items()}
    assert counts["gate_error"] <= 3 < counts["percentile_gate_error"]


def test_time_order_cures_most_false_alarms():
    with_blocks, without = (
        run(scenario(f"0.9, 100 rows, `time_ordered={flag}"), 50)["false_alarm"][0]
        for flag in (True, False)
    )
    assert with_blocks <= 8
    assert without >= 25


def test_small_segments_of_per_example_losses_seldom_close_the_gate():
    assert run_segments(scenario("per example, segments of 20"), 30)["gate_closed"][0] <= 2
