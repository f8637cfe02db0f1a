"""Picklable batch functions that score customers with a stored model."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.config.campaigns import Campaign
from persuadable.logs import log_info
from persuadable.ml.cross_fitting import NO_FOLD
from persuadable.ml.support import SAMPLE_SIZE, SparseCells
from persuadable.store.registry import ModelVersion
from persuadable.uplift.model import UpliftModel

HOLDOUT_REASON = "in the global holdout"
HASH_KEY_LIMIT = 2**48

PREDICTION_SCHEMA = pa.schema(
    dict.fromkeys(["campaign", "customer_id"], pa.string())
    | dict.fromkeys(["hash_key", "fold"], pa.int64())
    | {"ineligible_reason": pa.string(), "customer_value": pa.float64(), "arm": pa.string()}
    | dict.fromkeys(["control_outcome", "raw_uplift", "uplift"], pa.float64())
    | dict.fromkeys(["is_above_cutoff", "is_supported"], pa.bool_())
)


def get_monitored_mask(customers: pa.Table) -> np.ndarray:
    """Score drift excludes dormant customers. Without an event log, `is_active` is null."""
    return customers["is_active"].fill_null(True).to_numpy()


def select_audience(customers: pa.Table, campaign: Campaign) -> pa.Table:
    if campaign.audience is None:
        return customers
    return customers.filter((customers["audience_mask"].to_numpy() >> campaign.number) & 1 == 1)


def apply_scorers(scorers: Sequence[Callable[[pa.Table], pa.Table]], batch: pa.Table) -> pa.Table:
    return pa.concat_tables(scorer(batch) for scorer in scorers)


def _score_batch(
    campaign: Campaign, model: UpliftModel, sparse_cells: list[SparseCells], customers: pa.Table
) -> pa.Table:
    if not (customers := select_audience(customers, campaign)):
        return PREDICTION_SCHEMA.empty_table()
    reason = customers[f"reason_{campaign.number}"]
    is_revenue = campaign.outcome == "revenue"
    descriptions = [
        pa.repeat(campaign.name, len(customers)),
        *customers.select(["customer_id", "hash_key", "fold"]).columns,
        pc.if_else(customers["is_in_holdout"], HOLDOUT_REASON, reason.cast(pa.string())),
        customers["customer_margin" if is_revenue else "customer_value_per_conversion"],
    ]
    features = model.encoding.transform(customers)
    fold = customers["fold"].fill_null(NO_FOLD).to_numpy()
    prediction = model.predict(features, fold)
    # The cut-off is a quantile of the full model's scores, so out-of-fold ones are not comparable.
    has_folds = fold.max(initial=NO_FOLD) != NO_FOLD
    full_scores = (model.predict(features) if has_folds else prediction).raw_uplift
    is_dormant = ~get_monitored_mask(customers)
    is_supported = dict.fromkeys(model.arms, np.ones(len(features), bool))
    for support, cells in zip(model.supports, sparse_cells, strict=True):
        mask = support.compute_mask(model.encoding, features, cells)
        is_supported |= dict.fromkeys(support.arms, mask)
    return pa.concat_tables(
        pa.table(
            [
                *descriptions,
                pa.repeat(arm, len(features)),
                prediction.control_outcome,
                prediction.raw_uplift[arm],
                prediction.uplift[arm],
                pa.array(full_scores[arm] > arm_model.cutoff, mask=is_dormant),
                is_supported[arm],
            ],
            schema=PREDICTION_SCHEMA,
        )
        for arm, arm_model in model.arms.items()
    )


def build_sample_condition(campaigns: Sequence[Campaign], counts: pa.Table) -> str:
    """Samples each audience at random. `counts` has `customer_count` by `audience_mask`."""
    conditions = []
    for campaign in campaigns:
        size = select_audience(counts, campaign)["customer_count"].to_numpy().sum()
        # With a margin, so that the sample is as good as sure to hold SAMPLE_SIZE rows.
        bound = math.ceil(HASH_KEY_LIMIT * min(1.2 * SAMPLE_SIZE / max(size, 1), 1))
        conditions.append(
            f"(hash_key < {bound} and ((audience_mask >> {campaign.number}) & 1) = 1)"
        )
    return " or ".join(conditions)


def create_scorer(
    campaign: Campaign, version: ModelVersion, sample: pa.Table
) -> Callable[[pa.Table], pa.Table]:
    """Maps customers to `PREDICTION_SCHEMA`, with one row per customer and treated arm.

    The input is the scoring population, and `sample` its rows that meet
    `build_sample_condition`.
    """
    log_info(f"Scoring with {version.model_version}")
    model = UpliftModel.model_validate_json(version.served_fit)
    sample = select_audience(sample, campaign).sort_by("hash_key")[:SAMPLE_SIZE]
    audience = model.encoding.transform(sample)
    sparse_cells = [each.find_sparse_cells(model.encoding, audience) for each in model.supports]
    return functools.partial(_score_batch, campaign, model, sparse_cells)
