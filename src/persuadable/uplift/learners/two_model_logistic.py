"""The T-learner with linear models."""

from persuadable.ml.estimators import FitFunction, fit_linear
from persuadable.uplift.learners.two_model import TLearner


class LinearTLearner(TLearner):
    """Uses logistic regression for a binary outcome, and ridge regression otherwise."""

    name = "two_model_logistic"

    def get_default_fit_function(self) -> FitFunction:
        return fit_linear
