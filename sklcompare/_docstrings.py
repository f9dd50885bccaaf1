"""The parameters that several public docstrings share, so that each is described once.

`help()` shows every docstring whole. In the source, a line ``%(rope)s`` stands for the entry of
that name, and `fill_docstring` puts it in when the module is imported.
"""

import re
from collections.abc import Callable
from textwrap import dedent, indent
from typing import TypeVar

Documented = TypeVar("Documented", bound=Callable[..., object])

PLACEHOLDER = re.compile(r"^( *)%\((\w+)\)s$", re.MULTILINE)

SHARED = {
    # The question
    "rope": """
        rope : float or dict of {metric: float or None}, default=0.0
            The region of practical equivalence (ROPE): the largest difference that does not
            matter, in the metric's units, such as 0.01 of accuracy. A float belongs to the main
            metric. A dict gives each metric its own. The gate reads every scored metric, unless the
            dict gives it None.
        """,
    "one_rope": """
        rope : float, default=0.0
            The region of practical equivalence (ROPE): the largest difference that does not
            matter, in the units of the scores, such as 0.01 of accuracy.
        """,
    "relative_rope": """
        relative_rope : bool, default=False
            Whether `rope` is a fraction of B's absolute score, so that 0.05 means 5% of it.
        """,
    "relative_rope_of_leader": """
        relative_rope : bool, default=False
            Whether `rope` is a fraction of the leader's absolute score, so that 0.05 means 5%.
        """,
    "confidence_level": """
        confidence_level : float, default=0.95
            The level of the intervals that give the verdict and the gate.
        """,
    "confidence_level_of_ranking": """
        confidence_level : float, default=0.95
            The level of the intervals, and the confidence that the truly best model is among
            the contenders.
        """,
    "alternative": """
        alternative : {"two-sided", "greater", "less"}, default="two-sided"
            What the p-values test about A minus B. It changes neither the interval nor the
            verdict.
        """,
    "greater_is_better": """
        greater_is_better : bool, optional
            Pass False for a loss. Left out, higher is better for scores with no name, and for those
            named as a scikit-learn scorer or a common gain, such as "accuracy" or "correct". Scores
            with any other name, or that look like losses, get no verdict until you say which it is.
        """,
    "baseline": """
        baseline : str, int or LeaderboardRow, optional
            The model to compare each other one with, such as the one in production or the full
            model of an ablation: its name, or its position in the input. The report then leads
            with those ``comparisons``. It changes neither the scores nor the ranking.
        """,
    "accept": """
        accept : collection of str, default=()
            The codes of unsafe diagnostics that you have looked into, such as
            ``["duplicate_rows"]``. Any other unsafe diagnostic withholds the answer.
        """,
    "pos_label": """
        pos_label : label, optional
            The positive label of a binary metric, such as "yes" for "f1" on "yes" and "no". By
            default it is 1, or True.
        """,
    "threshold": """
        threshold : float or dict of {name: float}, optional
            For two labels: a row is predicted positive if its probability of the positive label
            is at least this. Only a model without probabilities is cut on its decision score. It
            governs the metrics of labels, the tests of each label and the diagnostics. A dict
            goes by the models' names, and a model that it leaves out keeps its own ``predict``.
            Choose it beforehand: one that was tuned on these rows flatters the model.
        """,
    # The splits behind scores that already exist
    "n_folds": """
        n_folds : int, optional
            The number of folds **per repeat**: 5, not 25, for five repeats of five folds.
        """,
    "test_train_ratio": """
        test_train_ratio : float, optional
            The number of test rows over the number of training rows, for splits that are not
            folds. Give either this or `n_folds`.
        """,
    # The F-score test of a cross-validation
    "fscore_beta": """
        fscore_beta : float, default=1.0
            The weight of recall in the per-label F-score test: 0 tests precision, 1 tests F1, and
            ``inf`` tests recall.
        """,
    "fscore_labels": """
        fscore_labels : array-like, optional
            The labels that the F-score test covers; by default all. Those of a multilabel target
            are its columns' names if it is a data frame, and else their numbers.
        """,
    "fscore_average": """
        fscore_average : {"macro", "micro", "weighted"} or None, default="macro"
            How the F-score test averages the labels. None tests no average.
        """,
    "fscore_n_resamples": """
        n_resamples : int, default=9999
            The number of random swaps in the F-score test, where it cannot be exact.
        """,
    # Displays
    "ax": """
        ax : matplotlib Axes, optional
            The axes to draw on. By default a new figure is made.
        """,
    "style": """
        **style : dict
            Keywords of matplotlib, such as ``color``, for the artists that show the data.
        """,
    "axes_and_figure": """
        ax_ : matplotlib Axes
            The axes that were drawn on.
        figure_ : matplotlib Figure
            The figure that holds them.
        """,
}


def fill_docstring(**own: str) -> Callable[[Documented], Documented]:
    """Return a decorator that fills a docstring from `SHARED`, and from a package's `own` texts."""
    texts = SHARED | own

    def entry(placeholder: re.Match[str]) -> str:
        margin, name = placeholder.groups()
        return indent(dedent(texts[name]).strip(), margin)

    def fill(documented: Documented) -> Documented:
        if documented.__doc__:  # python -OO drops it
            documented.__doc__ = PLACEHOLDER.sub(entry, documented.__doc__)
        return documented

    return fill
