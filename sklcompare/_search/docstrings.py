"""The parameters and attributes that the two racing searches share.

Their docstrings are filled from `TEXTS` by `fill_docstring`.
"""

TEXTS = {
    "estimator": """
        estimator : estimator
            The model to tune. It is cloned for each fit, and must have a ``score`` method unless
            `scoring` is given.
        """,
    "racing_parameters": """
        scoring : str, callable, list or dict, optional
            The metrics, of which higher must be better: the name of a scikit-learn scorer, a
            callable ``scorer(model, X, y)``, a list of names, or a dict of {metric: name or
            callable}. "sensitivity", "specificity", "ppv" and "npv" are names too. By default it
            is the estimator's own ``score``.
        n_jobs : int, optional
            The number of joblib workers; -1 means one for each core.
        refit : bool, str or callable, default=True
            Whether to fit the winner on all the data. With several metrics, it must name the one
            to race on. The only function that it takes is that of :func:`refit_simplest`. The race
            then runs on that function's metric, and the ``best_*`` attributes describe its pick.
        cv : int, splitter or iterable, optional
            The splits; by default 5 folds. A number means **shuffled**, repeated folds,
            stratified for classifiers, with any groups whole, so rows in time order need
            ``times`` in `fit`; it then means forward chaining. Other splits are raced in their
            given order. A backtest is run in full, and so saves no fits.
        n_repeats : int, optional
            How often the folds are drawn, where `cv` is a number; by default 5.
        tolerance : float, optional
            Also drop the candidates that are unlikely to win by more than this, in the score's
            units. It saves fits, at the price of wins that are too small to matter. A negative
            one keeps the candidates that may trail by up to so much. By default it is 0, but with
            :func:`refit_simplest` it keeps each candidate that may yet be shown to be good enough.
        verbose : int, optional
            By default a race that has lasted a few seconds shows a progress bar, on a terminal or
            in a notebook, if tqdm is installed. 0 is always silent. Above 0, the progress is always
            shown, and `race_` is printed at the end.
        pre_dispatch : int or str, default="2*n_jobs"
            How many fits joblib hands out ahead of the workers: a number, or an expression in
            ``n_jobs``.
        error_score : float or "raise", default=nan
            What a failed split shows in `cv_results_`. Its candidate leaves the race whatever the
            number is. With "raise", the error ends the search.
        return_train_score : bool, default=False
            Whether `cv_results_` also holds the scores on the training rows.
        accept : collection of str, default=()
            The codes of unsafe diagnostics that you have looked into, such as
            ``["duplicate_rows"]``. `fit` neither refuses nor warns of those.
        memory : path or joblib.Memory, optional
            Where to keep each fit's scores, so that a search can be resumed or widened. It needs
            an integer `random_state`, and a folder that you trust, since it holds pickles.
        """,
    "racing_attributes": """
        cv_results_ : dict of {str: array-like}
            The columns that scikit-learn's searches give, with an entry for each candidate, and
            also ``n_splits_run``. A split that was not run has NaN. On the raced metric, a
            dropped candidate's mean is that of the leader that dropped it, less the gap between
            them then. On any other metric its mean is NaN, and it ties for the last rank.
        best_estimator_ : estimator
            The winner, fitted on all the data. It is absent with ``refit=False``.
        best_params_ : dict
            The parameters of the winner: the candidate with the best mean among those that ran
            every split.
        best_score_ : float
            The winner's mean score. It is optimistic, since the winner was chosen by it;
            `expected_score_` allows for that.
        best_index_ : int
            The winner's position in `cv_results_`.
        race_ : Race
            What the race did. It can be printed and plotted.
        n_splits_ : int
            The number of splits that a survivor runs, counting every repeat.
        scorer_ : callable or dict of {metric: callable}
            The scorer, or each metric's where `scoring` is a list or a dict.
        multimetric_ : bool
            Whether the metrics were named by a list or a dict, be it `scoring` itself or what
            that returns.
        refit_time_ : float
            The seconds that fitting `best_estimator_` took. It is absent with ``refit=False``.
        """,
}
