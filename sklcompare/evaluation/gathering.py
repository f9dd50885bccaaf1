"""Finished fits, which come split by split, gathered by model."""

from collections.abc import Sequence

import numpy as np

from .._labels import Encoded, code_type, join_labels
from .._validation import Array
from .descriptions import in_words, recipe, telling_names
from .fitting import Fit
from .hazards import has_frozen_step, is_fitted
from .record import ModelNotes, Run
from .setup import Setup
from .splits import Splits


def gather_scores(fits: Sequence[Fit], n_models: int) -> dict[str, Array]:
    if any(fit.scores.keys() != fits[0].scores.keys() for fit in fits):
        raise ValueError("scoring must return the same metrics for every model and split.")
    return {
        metric: np.reshape([fit.scores[metric] for fit in fits], (-1, n_models)).T.copy()
        for metric in fits[0].scores
    }


def gather_run(setup: Setup, splits: Splits, fits: Sequence[Fit], seed: int) -> Run:
    work, weights = setup.work, setup.weights
    by_model = [fits[model :: len(work.names)] for model in range(len(work.names))]
    if weights and fits[0].scores.keys() != setup.metrics.keys():
        # One weighted callable returned all the metrics.
        weights = dict.fromkeys(fits[0].scores, *weights.values())
    names, models = telling_names(work.names, work.estimators), []
    for model, estimator in enumerate(work.estimators):
        warned = [fit.warning for fit in by_model[model] if fit.warning]
        models.append(
            ModelNotes(
                shown_name=names[model],
                description=in_words(estimator),
                recipe=recipe(estimator),
                was_fitted=is_fitted(estimator),
                n_warned=len(warned),
                first_warning=warned[0] if warned else "",
                has_frozen_step=has_frozen_step(estimator),
                tunes_across_groups=setup.tunes_across_groups[model],
            )
        )
    return Run(
        y=setup.y,
        predictions=_gather_predictions(setup, splits, by_model),
        groups=setup.groups,
        weights=weights,
        scorer_names={key: name for key, name in setup.metrics.items() if isinstance(name, str)},
        models=tuple(models),
        seed=seed,
    )


def _gather_predictions(
    setup: Setup, splits: Splits, by_model: list[Sequence[Fit]]
) -> Encoded | Array:
    labels = None
    if isinstance(setup.y, Encoded):
        parts = (fit.predictions for fits in by_model for fit in fits)
        predicted = (x for part in parts if isinstance(part, Encoded) for x in part.values)
        labels = join_labels(setup.y.values, predicted)
    shape = len(by_model), splits.n_repeats, *setup.work.y.shape
    stored = np.zeros(shape, np.float64 if labels is None else code_type(len(labels)))
    for split, test in enumerate(splits.tests()):
        for model, fits in enumerate(by_model):
            part = fits[split].predictions
            values = part.codes_in(labels or ()) if isinstance(part, Encoded) else part
            stored[model, splits.repeat_of[split]][test] = values
    return stored if labels is None else Encoded(labels, stored)
