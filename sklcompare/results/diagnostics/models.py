"""Doubts about the models of a cross-validation, and about their fits."""

from collections.abc import Iterator

import numpy as np

from ..._text import listed, shown
from ...evaluation.record import CVRecord
from .base import Diagnostic
from .shared import identical_predictions


def of_models(record: CVRecord) -> Iterator[Diagnostic]:
    if record.design.frozen_search_step:
        yield _frozen_step("the search")
    if not (record.run and record.splits):
        return
    models = record.run.models
    if names := [model.shown_name for model in models if model.was_fitted]:
        yield Diagnostic(
            "already_fitted",
            f"{listed(names)} came fitted, but cross-validation refits copies, so all that was "
            "learned is discarded; compare fitted models with compare_fitted, or clone them to "
            "compare the recipes.",
            unsafe=len(names) == len(models),
        )
    if names := [model.shown_name for model in models if model.tunes_across_groups]:
        yield Diagnostic(
            "groups_not_routed",
            f"Inside {listed(names)}, a nested cross-validation splits the groups, which favours "
            "settings that memorise them; give it cv=GroupKFold() and turn on metadata routing.",
            unsafe=True,
        )
    if names := [model.shown_name for model in models if model.has_frozen_step]:
        yield _frozen_step(listed(names))
    if warned := [model for model in models if model.n_warned]:
        counts = [
            f"{shown(model.shown_name, 60)} warned in {model.n_warned} of {len(record.splits)} fits"
            for model in warned
        ]
        first = shown(warned[0].first_warning.rstrip(".:"), 160)
        yield Diagnostic(
            "fit_warnings",
            f"{listed(counts)} ({first}); fix the cause, or a model may not be at its best.",
        )
    predicted = record.run.predictions
    values = predicted if isinstance(predicted, np.ndarray) else predicted.codes
    if all(np.array_equal(values[0], other) for other in values[1:]):
        yield identical_predictions()


def _frozen_step(where: str) -> Diagnostic:
    return Diagnostic(
        "frozen_step",
        f"A frozen step inside {where} is never refitted, so it may have seen the test rows; "
        "unfreeze it, unless it was fitted on other data.",
        unsafe=True,
    )
