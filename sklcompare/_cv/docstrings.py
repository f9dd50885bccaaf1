"""The parameters that `ModelComparator`, `compare_estimators` and `compare_search` share.

Their docstrings are filled from `TEXTS` by `fill_docstring`, beside the package-wide entries.
"""

TEXTS = {
    "data": """
        X : array-like, data frame, sparse matrix or list
            The features, in any form that the estimators take. They are only ever cut by rows,
            except that a precomputed kernel is also cut to the columns of the training rows.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs), optional
            The target, unless the models need none. Models and scorers get it as it is.
        groups : array-like of shape (n_rows,), optional
            Each row's group, such as its patient. A group stays on one side of every split.
        times : array-like of shape (n_rows,), optional
            Each row's date or number in time, in any order, for a backtest. `cv` then splits the
            distinct sorted times instead of the rows, so with hourly times its sizes count hours,
            and it must train on the past only. Text must be written like "2024-01-31 10:00". It
            cannot be combined with `groups` or `n_repeats`.
        """,
    "scoring": """
        scoring : str, callable, list or dict, optional
            The metrics: a name, a callable ``scorer(model, X, y)``, a list of names, or a dict of
            {metric: name or callable}. The names are those of scikit-learn's scorers, and
            "sensitivity", "specificity", "ppv" and "npv". The first is the main metric, which gives
            the answer. By default it is the metric that a search among the models is tuned for, or
            else accuracy or R². Where neither suits the target, it is each model's own ``score``.
        """,
    "cv": """
        cv : int, splitter or iterable, default=5
            The splits, which all the models share. A number means shuffled folds, stratified for
            classifiers, with any groups whole; with `times`, it means forward chaining. An
            iterable gives (train, test) row positions.
        n_repeats : int, optional
            How often the folds are drawn, where `cv` is a number; by default 5.
        """,
    "rope_of_ranking": """
        rope : float or dict of {metric: float or None}, default=0.0
            The region of practical equivalence (ROPE): trailing the leader by up to this much,
            in the metric's units, does not matter. A float belongs to the main metric, and a
            dict gives each metric its own, or None to one that is only reported.
        """,
    "running": """
        memory : path or joblib.Memory, optional
            Where to keep each finished fit's scores and outputs, so that a rerun resumes.
            It needs an integer `random_state`, and a folder that you trust, since it holds
            pickles. By default nothing is kept.
        n_jobs : int, optional
            The number of joblib workers; -1 means one for each core. The result does not depend
            on it.
        random_state : int, RandomState or Generator, optional
            Seeds the splits, the F-score test, and every ``random_state`` that is None inside
            the estimators. By default a new seed is drawn, which the report states.
        verbose : int, optional
            By default a run that has lasted a few seconds shows a progress bar, on a terminal or in
            a notebook, if tqdm is installed. 0 is always silent. Above 0, the finished fits and the
            time left are always shown.
        """,
    "keep_probabilities": """
        keep_probabilities : bool, default=True
            Whether to keep the classifiers' out-of-fold probabilities and decision scores, so that
            ``retest`` can take another metric or a threshold, and curves can be drawn. False keeps
            only what ``predict`` gives, which spares memory and models that are slow to predict.
            So does a run in which they would exceed 50,000,000 numbers.
        """,
    "ttest_method": """
        ttest_method : {"auto", "corrected", "half_sample"}, default="auto"
            How the variance of a difference is found. The ROPE and the confidence level change
            neither the fits that this takes nor the posterior.

            - "auto" is the corrected t-test, checked on disjoint halves of the data. With ``k``
              folds, of which at most 10 count, that takes ``12 * k`` more fits a model, each on
              half of the rows. Where the difference is overwhelming, or there can be no halves,
              the variance is tripled instead. Splits that train on the past only get a test of
              blocks of time.
            - "corrected" is the published test alone. It is quick, but unstable models mislead
              it.
            - "half_sample" always measures the variance on halves, for ``20 * k`` more fits a
              model, and raises where it cannot.
        """,
}
