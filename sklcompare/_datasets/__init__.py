"""Models compared over many data sets, by their ranks and by signed-rank tests.

See "Many data sets" in docs/methods.md. The modules, in the order of the flow:

- `compare`: `compare_datasets`, which takes the user's scores or results.
- `frames` and `table`: read them into `DatasetScores`, and refuse tables that would be misread.
- `ranks`: the statistics, on plain arrays.
- `pairs`: each pair's test, interval and verdict.
- `benchmark`: the ranking, with its contenders and diagnostics, which users hold.
- `wording`, `pair_wording` and `diagram`: the reports and the critical difference diagram.
"""
