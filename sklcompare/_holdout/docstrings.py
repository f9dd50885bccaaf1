"""The parameters that the held-out functions share, for `fill_docstring` to put in."""

TEXTS = {
    "y_true": """
        y_true : array-like of shape (n_rows,) or (n_rows, n_outputs)
            The true labels or numbers. Multilabel indicators may be sparse.
        """,
    "X_and_y": """
        X : array-like of shape (n_rows, n_features), or whatever the models take
            The held-out rows. No model may have been trained or tuned on them. Each call of a model
            gets a copy, with a frame's columns in the order that the model was fitted on.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
            Their true labels or numbers.
        """,
    "scoring_of_predictions": """
        scoring : str, scorer, list or dict, optional
            The metrics: scikit-learn's scorer names, "sensitivity", "specificity", "ppv", "npv",
            or scorers from ``make_scorer``. Of several, the first is the main metric, which gives
            the answer. By default it is accuracy, or R² for a target with fractions.
        """,
    "scoring_of_fitted": """
        scoring : str, callable, list or dict, optional
            The metrics: scikit-learn's scorer names, "sensitivity", "specificity", "ppv", "npv",
            scorers from ``make_scorer``, or functions ``scorer(estimator, X, y)``. Of several, the
            first is the main metric, which gives the answer. By default it is the metric that a
            search among the models was tuned for, or else accuracy for classifiers and R² for
            regressors. Where neither suits the target, it is each model's own ``score``.
        """,
    "pos_label_of_predictions": """
        pos_label : label, optional
            The label that a binary metric scores, and that one-dimensional scores or
            probabilities belong to. By default it is 1 for the labels 0/1, -1/1 and bools.
        """,
    "threshold_of_predictions": """
        threshold : float or dict of {name: float}, optional
            For two labels: a row is predicted positive if its probability of the positive label
            is at least this, so probabilities alone serve every metric. Decision scores are cut
            where there are no probabilities. A bare array that leaves 0 to 1 is taken for such
            scores, but refused with a threshold between 0 and 1, which suggests a slip. It governs
            the metrics of labels, the tests of each label and the diagnostics. A dict goes by the
            models' names, and a model that it leaves out gives its own labels.
            Choose it beforehand: one that was tuned on these rows flatters the model.
        """,
    "classes": """
        classes : array-like of shape (n_classes,), optional
            The labels of the columns of two-dimensional scores or probabilities, such as a
            model's ``classes_``. By default they are those of `y_true`, sorted. A data frame
            whose columns are the labels is read by name.
        """,
    "names": """
        names : pair of str, default=("A", "B")
            What the report calls A and B.
        """,
    "row_options": """
        groups : array-like of shape (n_rows,), optional
            Each row's group, such as its patient, document or day. The rows of one group count
            as one piece of evidence. By default the rows are independent.
        sample_weight : array-like of shape (n_rows,), optional
            Each row's weight in the scores. Weights are importances, not counts: a row is one
            row of evidence whatever it weighs. Rows of weight 0 are dropped.
        """,
    "segments_of_pair": """
        segments : array-like of shape (n_rows,), or a frame or dict of such columns, optional
            Each row's segment, such as its country; there may be up to 1,000. Every metric is
            also tested within each segment, and a segment that shows a model worse on a metric
            that the gate reads closes that model's gate. Where there is a data frame `X`, the name
            of a column, or a list of names, stands for those columns.
        """,
    "segments_of_ranking": """
        segments : array-like of shape (n_rows,), or a frame or dict of such columns, optional
            Each row's segment, such as its country; there may be up to 1,000. The leaderboard's
            ``segments`` then holds the contenders within each, and a row that a segment shows
            worse than the leader is not good enough. Where there is a data frame `X`, the name of a
            column, or a list of names, stands for those columns.
        """,
    "time_ordered": """
        time_ordered : bool, optional
            Whether neighbouring rows, or groups in order of appearance, may be dependent. True
            joins them into at most 10 blocks, each one piece of evidence, so sort them by time.
            False takes them for independent. By default the interval is widened if they turn
            out to be dependent, in the order of any dates in the index.
        """,
    "bootstrap_options": """
        n_resamples : int, default=999
            The number of draws of the bootstrap, from 2 to a million. Only metrics that have no
            jackknife in closed form, such as your own functions, take the bootstrap.
        n_jobs : int, optional
            The number of workers for the bootstrap, as in joblib: -1 uses every processor. The
            result does not depend on it.
        random_state : int, RandomState or Generator, optional
            Seeds the bootstrap. Pass an int for the same result on every call.
        verbose : int, optional
            By default a bootstrap that has lasted a few seconds shows a progress bar, on a
            terminal or in a notebook, if tqdm is installed. 0 is always silent, and above 0 the
            bar always shows.
        """,
}
