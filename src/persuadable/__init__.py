"""Uplift modelling: the Python API, and the library behind the dbt project's Python models."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from persuadable.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "AutoLearner",
    "ClassTransformationLearner",
    "DRLearner",
    "LinearTLearner",
    "PublishedModel",
    "QiniCurve",
    "RLearner",
    "SLearner",
    "TLearner",
    "UpliftForestLearner",
    "XLearner",
    "compute_qini_curve",
    "load_model",
    "plot_qini_curves",
]


def __getattr__(name: str) -> Any:
    """Imports the API on first use, because a build that fits nothing must not import sklearn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("persuadable.api"), name)


def __dir__() -> list[str]:
    return __all__
