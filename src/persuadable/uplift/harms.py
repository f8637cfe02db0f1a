"""What a contact costs through the harms that it causes, such as unsubscribes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from persuadable.config.settings import Settings
from persuadable.ingest.columns import build_column_name

KEY_COLUMNS = ["experiment_id", "arm", "is_control", "probability"]


def map_harm_columns(settings: Settings) -> dict[str, float]:
    """The cost of one unit of each metric that has one, by the metric's column."""
    metrics = settings.experiment.metrics if settings.experiment else []
    return {build_column_name("metric", each.inputs[0]): each.cost for each in metrics if each.cost}


def estimate_harm_costs(rows: pd.DataFrame, costs: Mapping[str, float]) -> dict[str, float]:
    """By treated arm, the average effect on the harms, in money. A reduction counts as none."""
    totals = dict.fromkeys(rows.arm[~rows.is_control], 0.0)
    for column, cost in costs.items():
        known = rows.dropna(subset=column)
        for arm, treated in known[~known.is_control].groupby("arm"):
            control = known[known.is_control & known.experiment_id.isin(treated.experiment_id)]
            if len(control):
                means = [
                    np.average(r[column], weights=1 / r.probability) for r in (treated, control)
                ]
                totals[arm] += round(cost * max(means[0] - means[1], 0), 10)
    return totals
