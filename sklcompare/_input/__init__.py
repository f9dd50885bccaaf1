"""One reader for each kind of input: labels, frames, tables, dates, estimators and scorers.

The public functions of every setting pass the user's arguments through these modules before any
statistics are done. They return plain, checked values, or raise an error that names the argument.

- `validation`: options, and numbers in any container.
- `frames`: counting and taking rows, and what a pandas index says of them.
- `labels`: class labels and group ids, as integer codes.
- `segments`: which rows form each segment.
- `dates`: dates in any container or as text, as instants.
- `dependence`: dates and repeated ids, which show that rows are not independent.
- `copies`: rows of X that are identical, and whether they match by chance.
- `tables` and `long_tables`: scores in wide tables and in long ones.
- `reading`, `summaries` and `words`: what such a table's labels and values put in doubt.
- `estimators`: the parts, seeds and names of estimators and splitters.
- `isolation`: copies of the data, for models that may write into them.
- `feature_names`: the columns that a fitted model was fitted on, matched with those of X.
- `scorers` and `default_scoring`: the `scoring` argument, and what stands in for None.
- `clinical`: sensitivity, specificity and the predictive values, as scorers.
- `thresholds`: the `threshold` argument, and cutting scores at it.
"""
