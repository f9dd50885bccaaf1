"""What users hold: the pair and the leaderboard, with their reports and shared Displays.

A setting subclasses `Pair` and `Leaderboard`. Their fields come from `_decision`, and their reports
are lists of blocks that `_report` renders.

- `result.py`: what every result inherits: the formats, saving and ``retest``.
- `pair.py`, `leaderboard.py`: the results about two models, and about many. `rows.py` and
`baseline.py` hold a leaderboard's rows, and their comparisons with a baseline.
- `pair_report.py`, `leaderboard_report.py`: the parts of their reports that all settings share.
- `wording.py`, `gate_wording.py`, `slices_wording.py`: the sentences and tables of diagnostics, of
the gate, and of segments and labels.
- `scores_wording.py`, `baseline_wording.py`: those of each model's own score, and of a baseline.
- `columns.py`: the numbers of a test, for data frames and trackers.
- `plots/`: the Displays.
"""
