"""The F-score permutation test of two models' predicted labels.

See "The F-score permutation test" in docs/methods.md. The modules, in the order of the flow:

- `compare`: `fscore_permutation_test`, which checks the user's arguments.
- `predictions`: the predictions, encoded and split into repeats.
- `result`: tests each repeat and merges them. Cross-validation enters here.
- `permutation`: tests one repeat, and chooses how each p-value is found.
- `counts`: true and false positives, and the F-scores that they give.
- `exact`: p-values in closed form.
- `swaps` and `resampling`: the other p-values, by enumeration or by sampling.
- `equal_scores`: the jackknife's p-values, for labels that the models predict at uneven rates.
- `wording` and `display`: the result as a table and as a plot.
"""
