"""The learners. Each is in the module or subpackage named after its `uplift_learner` value."""

import importlib
from typing import Any

from persuadable.uplift.base_learner import CrossFitLearner


def create_learner(name: str, estimator: Any = None) -> CrossFitLearner:
    """`estimator` is ignored by a learner that has no parameter of that name."""
    module = importlib.import_module(f"{__name__}.{name}")
    (learner,) = (
        value()
        for value in vars(module).values()
        if isinstance(value, type) and getattr(value, "name", None) == name
    )
    if "estimator" in learner.get_params():
        learner.set_params(estimator=estimator)
    return learner
