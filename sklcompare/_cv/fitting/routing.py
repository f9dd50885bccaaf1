"""Which of `groups` and the fit parameters go to each estimator, scorer and splitter.

`prepare` and the racing searches call `route` once, before any fit, and the `Routes` travel in the
`Workload`. The values still cover all the rows; each fit cuts them to its own. See "Weights" in
docs/cross_validation.md.
"""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sklearn import get_config
from sklearn.dummy import DummyRegressor
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object

from ..._input.default_scoring import own_score
from ..._input.estimators import is_search, steps_of
from ..._input.scorers import Scorer, entry_of, parts_of
from ..._text import listed
from ...exceptions import notify

_CALLS_SCORE = type(check_scoring(DummyRegressor()))


class Routes(NamedTuple):
    """The keyword arguments of each model's ``fit``, each scorer, and the splitter's ``split``."""

    fit: list[dict[str, Any]]  # for each model
    score: dict[str, dict[str, Any]]  # for each metric
    split: dict[str, Any]


def part_by_model(
    params: Mapping[str, Any], keys: Sequence[str], estimators: Sequence[Any]
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return the shared parameters, and each model's own: those named ``estimator_<key>__*``."""
    shared = dict(params)
    own = []
    for prefix in (f"estimator_{key}__" for key in keys):
        names = [name for name in params if name.startswith(prefix)]
        own.append({name.removeprefix(prefix): params[name] for name in names})
        shared = {name: value for name, value in shared.items() if name not in names}
    # A prefix that is left over is a misspelt model, unless a model has a step of that name.
    for name in shared:
        step, is_nested, _ = name.partition("__")
        is_for_a_model = is_nested and step.startswith("estimator_")
        if is_for_a_model and not any(step in model.get_params() for model in estimators):
            prefixes = listed([f"estimator_{key}__" for key in keys])
            raise ValueError(
                f"The fit parameter {name} names no model. Their prefixes are {prefixes}."
            )
    return shared, own


def route(
    estimators: Sequence[Any],
    scorers: Mapping[str, Any],
    default_scoring: bool,
    cv: Any,
    groups: Any,
    params: Mapping[str, Any],
    own_params: Sequence[Mapping[str, Any]],
) -> Routes:
    """Return the arguments that each estimator, scorer and splitter is to get.

    Without metadata routing, `params` go to every model's ``fit``, and ``sample_weight`` to the
    scorers too, as in ``GridSearchCV``. With it, each of them and `groups` goes to whatever
    requests it.
    `own_params` holds what goes to one model's ``fit`` alone, in place of any shared value.
    """
    if not get_config()["enable_metadata_routing"]:
        fit = [
            _with_weights_in_last_step(estimator, params)
            | _with_weights_in_last_step(estimator, own)
            for estimator, own in zip(estimators, own_params, strict=True)
        ]
        weights = params.get("sample_weight")
        score = {
            metric: {"sample_weight": weights}
            if weights is not None and takes_weights(metric, scorer, estimators)
            else {}
            for metric, scorer in scorers.items()
        }
        return Routes(fit, score, {})

    router = MetadataRouter(owner="the comparison")
    offered = {**params, **({} if groups is None else {"groups": groups})}

    def requested(consumer: Any, method: str) -> dict[str, Any]:
        """Return what a consumer's method requests, and enrol it for the validation below."""
        mapping = MethodMapping().add(caller="fit", callee=method)
        router.add(**{f"{method}{id(consumer)}": consumer}, method_mapping=mapping)
        return requested_arguments(consumer, method, offered)

    fit = [
        requested(estimator, "fit") | dict(own)
        for estimator, own in zip(estimators, own_params, strict=True)
    ]
    if default_scoring:
        # As in cross_validate, the default score follows the estimators' own request.
        first, *others = (
            _score_weights(e, offered) if requested(e, "score") else None for e in estimators
        )
        if any(other is not first for other in others):
            raise ValueError(
                "The models' score methods request different sample weights, so their scores "
                "cannot be compared. Give them the same set_score_request, or pass scoring."
            )
        shared = {} if first is None else {"sample_weight": first}
        score = dict.fromkeys(scorers, shared)
    else:
        score = {metric: requested(scorer, "score") for metric, scorer in scorers.items()}
    split = requested(cv, "split") if hasattr(cv, "split") else {}
    # Groups need no taker, since the splits always use them.
    router.validate_metadata(method="fit", params=params)
    return Routes(fit, score, split)


def calls_score(scorer: Scorer) -> bool:
    """Tell whether a scorer does nothing but call the model's own ``score``."""
    return scorer is own_score or isinstance(scorer, _CALLS_SCORE)


def takes_weights(metric: str, scorer: Scorer, estimators: Sequence[Any]) -> bool:
    """Tell whether a scorer is to get the fit's weights, and warn if it cannot take them."""
    parts = parts_of(scorer)
    if parts.function is entry_of:
        return takes_weights(metric, scorer.args[0], estimators)  # type: ignore[attr-defined]
    if parts.keywords.get("sample_weight") is not None:
        return False  # it has weights of its own
    signatures = [parts.parameters]
    if calls_score(scorer):
        methods = (getattr(type(steps_of(x)[-1]), "score", own_score) for x in estimators)
        signatures = [inspect.signature(method).parameters for method in methods]
    if all("sample_weight" in parameters for parameters in signatures):
        return True
    notify(
        f"The scoring {metric!r} does not support sample_weight, so the fits are weighted and its "
        "scores are not. Give its function a sample_weight parameter."
    )
    return False


def _with_weights_in_last_step(estimator: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters with ``sample_weight`` addressed to a pipeline's last step.

    Without routing, a Pipeline takes it only under the name of a step.
    """
    name = "sample_weight"
    path, step = "", estimator
    while is_search(step) or (isinstance(step, Pipeline) and step.steps):
        if is_search(step):  # which passes its parameters on as they are
            step = step.estimator
        else:
            path, step = f"{path}{step.steps[-1][0]}__", step.steps[-1][1]
    others = {key: value for key, value in params.items() if key != name}
    return ({path + name: params[name]} if name in params else {}) | others


def requested_arguments(consumer: Any, method: str, offered: Mapping[str, Any]) -> dict[str, Any]:
    """Return what to call a method with. A router, such as a Pipeline, gets aliases unresolved."""
    router = MetadataRouter(owner="the comparison")
    router.add(consumer=consumer, method_mapping=MethodMapping().add(caller="fit", callee=method))
    return dict(router.route_params(caller="fit", params=offered)["consumer"][method])


def _score_weights(consumer: Any, offered: Mapping[str, Any]) -> Any:
    """Follow any routers down to the score method, and return the weights that reach it."""
    routing = get_routing_for_object(consumer)
    if not isinstance(routing, MetadataRouter):
        return requested_arguments(routing, "score", offered).get("sample_weight")
    found = (
        _score_weights(child.router, offered)
        for _, child in routing
        if any(pair.caller == pair.callee == "score" for pair in child.mapping)
    )
    return next((weights for weights in found if weights is not None), None)
