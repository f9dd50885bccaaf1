"""What the best-looking of several models can be expected to score.

A leader was picked for its score, and so for its luck too. Both estimates here pick with one part
of the evidence, and score the pick with another that is independent of it. Higher is better in
both. See "The winner's score" in docs/methods.md.
"""

from collections.abc import Iterable

import numpy as np

from .._typing import Array
from .corrected import ROUNDING

# The draws of noise, each of which is also used negated. They come from a fixed seed.
N_DRAWS = 200
# More units than this are added up at random into this many, which keeps their covariances to about
# 1%, and the memory small for any number of models.
MAX_UNITS = 10_000


def by_leaving_folds_out(scores: Array) -> float:
    """Return the mean score, on each fold, of the model that leads on the repeat's other folds.

    `scores` has the shape (n_models, n_repeats, n_folds). Models that tie share the pick. In a
    race, NaN stands for a fold that a model did not run, and some model must have run them all.
    """
    on_others = scores.sum(axis=2, keepdims=True) - scores
    if np.isnan(on_others).any():
        on_others = _on_other_folds_run(scores)
    best = on_others.max(axis=0)
    # The subtraction rounds, by up to a share of the fold's own score too.
    is_picked = on_others >= best - ROUNDING * (abs(best) + abs(scores))
    return float(scores.mean(axis=0, where=is_picked).mean())


def _on_other_folds_run(scores: Array) -> Array:
    """Return each model's mean on the other folds of the repeat that it ran, for each fold.

    Folds differ in how hard they are, so each is first centred on the models that ran the whole
    repeat. It is -inf where a model did not run the fold, or ran no other.
    """
    has_run = ~np.isnan(scores)
    level = scores.mean(axis=0, where=has_run.all(axis=2, keepdims=True))
    centred = np.where(has_run, scores - level, 0)
    n_others = has_run.sum(axis=2, keepdims=True) - 1
    means = (centred.sum(axis=2, keepdims=True) - centred) / np.maximum(n_others, 1)
    return np.where(has_run & (n_others > 0), means, -np.inf)


def by_adding_noise(scores: Array, influences: Array, of_runs: Array) -> float:
    """Return the mean of ``scores - noise`` for the model that leads on ``scores + noise``.

    The two are independent if the noise has the covariance of the scores (Leiner et al. 2023).
    That is ``influences @ influences.T``, plus each model's own variance from its runs, whose root
    is in `of_runs`.
    """
    rng = np.random.default_rng(0)
    # The triangle of a QR decomposition is a root of the covariance, even where that is singular.
    root = np.asarray(np.linalg.qr(np.vstack([influences.T, np.diag(of_runs)]), mode="r"))
    # Its rows' signs are arbitrary, and would let rounding change the draws.
    root *= np.where(root.diagonal() < 0, -1, 1)[:, np.newaxis]
    noise = rng.standard_normal((N_DRAWS, len(scores))) @ root
    noise = np.vstack([noise, -noise])
    picked = (scores + noise).argmax(axis=1)
    return float((scores - noise)[np.arange(len(noise)), picked].mean())


def condensed(changes: Iterable[Array], n_units: int) -> Array:
    """Stack the models' centred changes, as shape (n_models, at most `MAX_UNITS`)."""
    if n_units <= MAX_UNITS:
        return np.array([x - x.mean() for x in changes])
    bins = np.random.default_rng(0).integers(MAX_UNITS, size=n_units)
    return np.array([np.bincount(bins, x - x.mean(), MAX_UNITS) for x in changes])
