"""Builds the inputs of the readout and the balance checks from a DataFrame of assignments.

In a build, SQL models compute these aggregates.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from persuadable.checks.results import CheckThreshold
from persuadable.config.settings import Settings
from persuadable.experiment.arms import ArmLabel, resolve_arms
from persuadable.experiment.balance import BinCounts
from persuadable.experiment.metrics import OutcomeSources, resolve_metrics
from persuadable.experiment.ramp import HourTotals
from persuadable.experiment.totals import ArmTotals
from persuadable.experiment.verdict import ExperimentPlan
from persuadable.stats.estimates import BUCKETS
from persuadable.stats.features import FeatureSpec
from persuadable.stats.sums import SUM_COLUMNS

RANDOMISATION_THRESHOLDS = [
    CheckThreshold("sample_ratio", warn_at=0.01, fail_at=0.001),
    CheckThreshold("covariate_balance", warn_at=None, fail_at=0.001),
    CheckThreshold("outcome_leak", warn_at=30, fail_at=None),
]


def make_plan(experiment_id="test", planned_size=None, outcome_count=0, **overrides):
    defaults = {
        "open_count": 0,
        "is_planned": bool(planned_size),
        "is_final": False,
        "days_left": None,
    }
    return ExperimentPlan(experiment_id, planned_size, outcome_count, **(defaults | overrides))


def simulate_assignments(size=8_000, seed=0, treated_share=0.5, effect=0.2):
    """`loyalty` predicts the outcomes. `effect` applies where `responsiveness` is positive."""
    random = np.random.default_rng(seed)
    features = ["loyalty", "responsiveness", "noise"]
    rows = pd.DataFrame(random.normal(size=(size, 3)), columns=features)
    is_treated = random.random(size) < treated_share
    rate = 0.25 + 0.15 * (rows.loyalty > 0) + is_treated * effect * (rows.responsiveness > 0)
    converted = (random.random(size) < rate).astype(int)
    orders = converted * (1 + (rows.noise > 1))
    return rows.assign(
        arm=np.where(is_treated, "email", "control"),
        converted=converted,
        orders=orders,
        revenue=orders * np.exp(3 + rows.loyalty / 2),
    )


def _sum_probabilities(rows):
    p = rows.probability
    return {
        "unit_count": len(rows),
        "p_sum": p.sum(),
        "p_variance_sum": (p * (1 - p)).sum(),
        "weight_sum": (1 / p).sum(),
        "weight_square_sum": (p**-2).sum(),
        "odds_sum": (p / (1 - p)).sum(),
    }


class ExperimentAggregator:
    """`spec` holds keys of `uplift_experiment`."""

    def __init__(self, rows, features=(), contact_cost=None, coupon_cost=0, **spec):
        self.features = features
        self.has_own_probability = "probability" in rows
        self.settings = Settings(
            experiment={"ref": "rows", **spec}, contact_cost=contact_cost, coupon_cost=coupon_cost
        )
        defaults = {
            "experiment_id": "test",
            "probability": 0.5,
            "cluster_id": np.arange(len(rows)),
            "hash_key": np.random.default_rng(0).integers(2**48, size=len(rows)),
            "raw_customer_id": "",
            "content_rank": 0,
            "is_from_log": False,
            "is_in_plan": True,
            "compared_arm": "",
        }
        self.rows = rows.reset_index(drop=True).assign(
            is_control=lambda rows: rows.arm == "control",
            **{name: value for name, value in defaults.items() if name not in rows},
        )

    @property
    def metrics(self):
        sources = OutcomeSources(
            experiment_has_converted="converted" in self.rows,
            experiment_has_revenue="revenue" in self.rows,
            is_experiment_joinable=False,
            has_purchase=False,
            has_revenue=False,
        )
        names = [name for metric in self.settings.experiment.metrics for name in metric.inputs]
        columns = {name: name for name in names if name in self.rows}
        features = [FeatureSpec(name, name, "number", "experiment") for name in self.features]
        sample = pa.Table.from_pandas(self.rows)
        return resolve_metrics(self.settings, sources, columns, features, sample)

    @property
    def plans(self):
        return [make_plan(experiment_id) for experiment_id in self.rows.experiment_id.unique()]

    @property
    def arm_totals(self):
        groups = dict(list(self.rows.groupby(["experiment_id", "arm"])))
        labels = [ArmLabel(*key, is_from_log=False) for key in groups]
        totals = []
        for arm in resolve_arms(labels, self.settings):
            rows = groups.get((arm.experiment_id, arm.arm), self.rows.head(0))
            totals.append(
                ArmTotals(
                    experiment_id=arm.experiment_id,
                    arm=arm.arm,
                    is_control=arm.is_control,
                    planned_share=arm.planned_share,
                    is_training=True,
                    has_own_probability=self.has_own_probability,
                    customer_count=len(rows),
                    **_sum_probabilities(rows.drop_duplicates("cluster_id")),
                )
            )
        return totals

    @property
    def hour_totals(self):
        if "assigned_hour" not in self.rows:
            return []
        keys = ["experiment_id", "arm", "assigned_hour"]
        return [
            HourTotals(**dict(zip(keys, values, strict=True)), **_sum_probabilities(rows))
            for values, rows in self.rows.groupby(keys)
        ]

    def assign_bins(self, feature):
        """Deciles numbered from 1, or one bin for each value if there are at most 10."""
        values = self.rows[feature]
        if values.nunique() <= 10:
            return values.rank(method="dense").astype(int)
        return pd.qcut(values, 10, labels=False) + 1

    @property
    def bin_counts(self):
        return [
            BinCounts(
                experiment_id=experiment_id,
                arm=arm,
                feature=feature,
                kind="number",
                bin=bin_number,
                label=f"bin {bin_number}",
                value_sum=(rows[feature] / rows.probability).sum(),
                value_square_sum=(rows[feature] ** 2 / rows.probability).sum(),
                outcome_count=rows.converted.count(),
                buyer_count=rows.converted.sum(),
                **_sum_probabilities(rows),
            )
            for feature in self.features
            for (experiment_id, arm, bin_number), rows in self.rows.groupby(
                ["experiment_id", "arm", self.assign_bins(feature)]
            )
        ]

    def sum_metric(self, metric, **keys):
        """The fields of `Sums` by experiment, arm and `keys`, which are columns."""
        rows, weight = self.rows, 1 / self.rows.probability
        value = rows[metric.numerator]
        covariate = rows[metric.covariate] - metric.covariate_centre if metric.covariate else 0
        group_keys = ["experiment_id", "arm", "is_control", "compared_arm", "metric", *keys]
        customers = rows.assign(
            **keys,
            metric=metric.metric,
            customer_count=1,
            largest=value,
            y=value * weight,
            c=value.clip(upper=metric.cap) * weight,
            d=(rows[metric.denominator] if metric.denominator else 1) * weight,
            x=covariate * weight,
            w=weight,
        )[value.notna()]
        totals = dict.fromkeys(["customer_count", *"ycdxw"], "sum") | {"largest": "max"}
        units = customers.groupby([*group_keys, "cluster_id"]).agg(totals)
        units = units.assign(
            unit_count=1,
            nonzero_count=units.y != 0,
            full_count=units.y == units.w,
            **{name: units[name[0]] * units[name[1]] for name in SUM_COLUMNS if len(name) == 2},
        )
        totals = dict.fromkeys(SUM_COLUMNS, "sum") | {"largest": "max"}
        return units.groupby(group_keys).agg(totals).reset_index()

    def sum_metrics(self, **keys):
        sums = pd.concat(self.sum_metric(metric, **keys) for metric in self.metrics)
        return pa.Table.from_pandas(sums, preserve_index=False)

    @property
    def bucket_sums(self):
        bucket = self.rows.groupby("cluster_id").hash_key.transform("min") % BUCKETS
        return self.sum_metrics(bucket=bucket, is_in_plan=self.rows.is_in_plan)
