"""An estimator that gives back prepared outputs, so that any scorer can score them."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

from .._validation import Array


class StandIn:
    """Call a scorer as ``scorer(StandIn(outputs, classes), None, y)``.

    `outputs` maps the names of prediction methods to what they return. `classes` holds the
    sorted labels, and is None for a regressor.
    """

    def __init__(self, outputs: Mapping[str, Any], classes: Array | None) -> None:
        self.outputs, self.classes_ = outputs, classes

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        if name not in vars(self).get("outputs", ()):
            raise AttributeError(name)

        def method(_: Any) -> Any:
            return deepcopy(self.outputs[name])  # a scorer may change its input in place

        method.__name__ = name  # by which scikit-learn tells what the output means
        return method

    def __sklearn_tags__(self) -> Any:
        target = TargetTags(required=True)
        if self.classes_ is None:
            return Tags("regressor", target, regressor_tags=RegressorTags())
        return Tags("classifier", target, classifier_tags=ClassifierTags())
