"""A propensity model with the identity calibrator, and weekly histograms of its scores."""

import json
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
from scipy.special import logit

from persuadable.ml.encoding import Encoding
from persuadable.ml.predictors import Blend
from persuadable.propensity.calibration import INITIAL_EFFECTIVE_FROM, Calibrator
from persuadable.propensity.model import PlattScaling, PropensityModel
from persuadable.store.choice import SelectedModel

TRAINED_UNTIL = datetime(2025, 1, 6)
# 175 buyers a week are expected among 2,000 customers.
PROBABILITIES, CUSTOMER_COUNTS = np.array([0.025, 0.15]), np.array([1_000, 1_000])
INITIAL_CALIBRATOR = Calibrator("propensity-1", INITIAL_EFFECTIVE_FROM, 1, 0)
SELECTED = SelectedModel(
    dataset="shop",
    campaign="propensity",
    model_version="propensity-1",
    data=json.dumps({"train": [str(TRAINED_UNTIL)]}),
    evaluation=json.dumps({"cutoffs": [{"score": "propensity", "reference_share": 0.1}]}),
    served_fit=PropensityModel(
        encoding=Encoding([]),
        predictor=Blend(),
        calibrator=PlattScaling(slope=1, intercept=0),
        cutoff=0,
        reference_share=0.1,
    ).model_dump_json(),
)


def get_week_start(week):
    return TRAINED_UNTIL + timedelta(weeks=week)


def build_histogram(buyer_counts):
    """`buyer_counts` has one pair per week, from week 1. None marks an open outcome window."""
    return pa.Table.from_pylist(
        [
            {
                "as_of": get_week_start(week),
                "period": f"W{week:02}",
                "raw_score": logit(PROBABILITIES[index]),
                "customer_count": int(CUSTOMER_COUNTS[index]),
                "buyer_count": None if counts is None else int(counts[index]),
            }
            for week, counts in enumerate(buyer_counts, start=1)
            for index in (1, 0)
        ]
    )
