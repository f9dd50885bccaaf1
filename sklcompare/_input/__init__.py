"""One reader for each kind of input: labels, frames, tables, dates, estimators and scorers."""
