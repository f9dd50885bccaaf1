"""From estimates to verdicts, gates, contenders and diagnostics, all as plain values.

A setting's `Evidence` estimates differences. This package judges them under the user's options, and
`_results` holds and reports the answer. The rules are those of docs/decision.md.

- `options.py`: the question, which is the ROPE, the level and the accepted codes.
- `ttest.py`, `ttest_wording.py`: one estimate's probabilities and verdict, and their words.
- `pair.py`, `ranking.py`: the answers about two models and about many.
- `decision.py`: the verdict, the gates and what is withheld, as one value.
- `slices.py`, `adjustments.py`: the tests of segments and labels, and adjusted p-values.
- `checks.py`, `catalogue.py`, `diagnostics.py`: the checks that settings share, every diagnostic's
code and sentence, and the step from findings to a withheld answer.
- `planning.py`: how many rows an answer takes.
"""
