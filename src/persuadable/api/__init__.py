"""The names that `persuadable` exports."""

from persuadable.api.plots import plot_qini_curves as plot_qini_curves
from persuadable.api.published import PublishedModel as PublishedModel
from persuadable.api.published import load_model as load_model
from persuadable.stats.qini import QiniCurve as QiniCurve
from persuadable.stats.qini import compute_qini_curve as compute_qini_curve
from persuadable.uplift.learners.auto import AutoLearner as AutoLearner
from persuadable.uplift.learners.class_transformation import (
    ClassTransformationLearner as ClassTransformationLearner,
)
from persuadable.uplift.learners.dr_learner import DRLearner as DRLearner
from persuadable.uplift.learners.r_learner import RLearner as RLearner
from persuadable.uplift.learners.single_model import SLearner as SLearner
from persuadable.uplift.learners.two_model import TLearner as TLearner
from persuadable.uplift.learners.two_model_logistic import LinearTLearner as LinearTLearner
from persuadable.uplift.learners.uplift_forest import UpliftForestLearner as UpliftForestLearner
from persuadable.uplift.learners.x_learner import XLearner as XLearner
