"""Scores and their variances, on folds and on held-out rows.

The settings call these modules with scores or outputs that have been checked, and pass the
resulting estimates to `_decision`. Nothing here knows the ROPE or gives a verdict.

For every setting:

- `estimate`: the Student's t of a difference.
- `own_score`: the interval of one model's score.
- `winner`: what the model that was picked for its score can be expected to score.
- `evidence`: what a setting must offer for its models to be compared.
- `table`: what is known of each of scikit-learn's metrics, including its closed form.
- `curves`: a model's ROC, precision-recall and calibration curves.
- `confusion`: its counts by true and predicted label.
- `closed_scores`: scoring kept outputs by a closed form, in place of the scorer.
- `segment_scores`: the same for many segments at once.
- `stand_ins`: calling a scorer on outputs that were computed once.
- `probes`: learning how a scorer behaves, from made-up predictions.

For the scores of folds:

- `corrected`: the corrected t-test.
- `half_samples`: the check of its variance on halves of the data.
- `time_blocks`: the variance of a backtest.

For held-out rows:

- `units`: the rows, and the independent units that they form.
- `labels` (with `counts`), `means` and `ranking`: the closed forms, which give a metric's scores
  and the effect of deleting each unit.
- `jackknife`: from those effects to a scale and degrees of freedom.
- `bootstrap`: resampled scores, for any metric without a closed form.
- `held_out`: the finished estimate, which allows for the order of the rows and for several runs.
"""
