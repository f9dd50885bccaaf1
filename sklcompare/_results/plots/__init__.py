"""Plots, in the manner of scikit-learn's Displays.

These are the Displays that the settings share. Users draw one with ``from_result``, and HTML
reports embed them. Their base class is in `_report/display.py`.

- `posterior.py`: the posterior of one difference, and its probabilities against the ROPE.
- `slices.py`: the intervals of segments, labels or metrics, and the figure of all a pair's plots.
- `leaderboard.py`: the best rows of a leaderboard.
- `curves.py`: the models' ROC, precision-recall and calibration curves.

The sizes, offsets and limits in these modules are judgements of what reads well.
"""
