"""Fitted models, their predictions or their grades, compared on a held-out set.

A system is one of the things compared. It has one training run, or several if it came as `Runs`.
The modules, in the order in which data flows through them:

- `compare` and `per_example`: the public functions. `runs` holds `Runs`, and `docstrings` the
  descriptions of their shared parameters.
- `inputs`: reads their arguments, through `layout` (groups, weights and segments), `outputs` (each
  run's predictions) and `truth` (the target). `long_examples` reads a long table of scores.
  `thresholds` makes labels of a run's scores.
- `held_out_set`: puts the truth and the outputs in the form that each metric takes.
  `log_probabilities` reads that kind of output for it.
- `closed_rows`: whether a metric's closed form suits the rows, and the arrays that it takes.
- `scoring`: draws any bootstrap, and reduces all that to plain arrays.
- `scored`: holds those arrays, and estimates any difference from them through `_metrics`.
- `curves`: the scores that are kept for the curves, and the curves from them.
- `evidence`: the estimates of one pair, which need the rows no more.
- `checks`: finds reasons for doubt, which `_decision` turns into diagnostics. `duplicates` finds
  the rows that are copies.
- `comparison` and `leaderboard`: the results. `wording` writes their reports.
"""
