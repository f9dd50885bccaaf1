"""The entries that the docstrings of this package share, for `fill_docstring`."""

TEXTS = {
    "split_scores": """
        x, y : array-like of shape (n_splits,)
            Two models' scores on the same splits of one data set, in the same order. Higher is
            better.
        """,
    "mean_scores": """
        x, y : array-like of shape (n_datasets,)
            Two models' scores, one for each data set, in the same order. Higher is better.
        """,
    "fold_scores": """
        x, y : array-like of shape (n_datasets, n_splits)
            Two models' scores on the same splits, with a row of at least three for each data set.
            Higher is better.
        """,
    "dataset_scores": """
        x, y : array-like of shape (n_datasets,) or (n_datasets, n_splits)
            Two models' scores, where higher is better. The sign and signed-rank tests take one
            score for each data set, and the hierarchical test a row of fold scores.
        """,
    "optional_rope": """
        rope : float, default=0
            The region of practical equivalence (ROPE): the largest difference that does not
            matter, in the units of the scores.
        """,
    "required_rope": """
        rope : float
            The region of practical equivalence (ROPE): the largest difference that does not
            matter, in the units of the scores. It may be 0.
        """,
    "runs": """
        runs : int, default=1
            The number of repeats of cross-validation, so that each has ``n_splits / runs`` folds.
        """,
    "names": """
        names : pair of str, optional
            What plots call the two models; by default "x" and "y".
        """,
    "other_names": """
        names : pair of str, optional
            What the plot calls the two models; by default the posterior's own `names`, or else
            "x" and "y".
        """,
    "nsamples": """
        nsamples : int, default=50000
            The number of draws from the posterior.
        """,
    "nsamples_per_chain": """
        nsamples : int, default=50000
            The number of draws from the posterior. The hierarchical test multiplies it by `chains`.
        """,
    "random_state": """
        random_state : int, RandomState or Generator, optional
            Seeds the draws. ``numpy.random.seed`` has no effect on them.
        """,
    "sample_keywords": """
        **kwargs : dict
            Further keywords of the test's `sample` method, such as `random_state`.
        """,
    # What is returned
    "figure": """
        matplotlib Figure
            A new figure that holds the plot.
        """,
    "probabilities": """
        tuple of float
            The posterior probabilities that `x` is better by more than the ROPE, that the
            difference lies inside it, and that `y` is better by more than it. With a ROPE of 0
            the middle one is left out.
        """,
    "masses": """
        ndarray of shape (nsamples, 3)
            Each draw's masses below the ROPE (`x` is better), inside it and above it (`y` is
            better). A row adds up to 1.
        """,
}
