"""Runs the library from scores to a list and its profit, without dbt."""

import functools
import pickle

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from model_training import UPLIFT_CATALOG, add_population_columns, to_training_set

from persuadable.config.campaigns import Campaign
from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.encoding import Encoding
from persuadable.store.registry import ModelVersion, serialize_evaluation
from persuadable.targeting import parts, policies
from persuadable.targeting.lists import allocate_part
from persuadable.uplift.evidence import ModelEvidence
from persuadable.uplift.fitting import fit_served_model, predict_propensity
from persuadable.uplift.learners import create_learner
from persuadable.uplift.scoring import create_scorer


def map_parts(connection, query, function):
    # Spark pickles the function.
    function = pickle.loads(pickle.dumps(function))
    rows = connection.sql(query).to_arrow_table()
    part_ids = pc.unique(rows["part"]).to_pylist()
    return pa.concat_tables(function(rows.filter(pc.field("part") == part)) for part in part_ids)


def run_targeting(offers, evidence, value, **settings):
    """Returns the allocations and the policies' values."""
    settings, offers_sql = Campaign(**settings), "select * from offer_rows"
    offers = offers.assign(campaign_number=0, value=float(value), harm_cost=0.0)
    with duckdb.connect() as connection:
        connection.register("offer_rows", pa.Table.from_pandas(offers, preserve_index=False))
        size = parts.AudienceSize(*connection.sql(parts.build_size_query(offers_sql)).fetchall()[0])
        allocations = map_parts(
            connection,
            parts.build_funded_parts_query(offers_sql, size, settings),
            functools.partial(allocate_part, [settings], parts.count_funded_parts(size, settings)),
        )
        connection.register("allocation_rows", allocations)
        chosen_sql = policies.build_chosen_offers_query(offers_sql, "select * from allocation_rows")
        query = parts.build_random_parts_query(chosen_sql, size)
        tallies = map_parts(
            connection, query, functools.partial(policies.tally_part, evidence, value)
        )
    values = policies.evaluate_policies(tallies, evidence, value)
    return allocations.to_pandas(), pd.DataFrame(values).set_index("policy")


def fit_version(rows, learner="auto"):
    """The served fit and its evidence. `rows` is as from `simulate_experiment`."""
    table = to_training_set(rows)
    arms = sorted(set(table["arm"].to_pylist()) - {"control"})
    encoding = Encoding.from_table(table, UPLIFT_CATALOG)
    dataset = ExperimentDataset.from_table(table, encoding, arms)
    model, evidence = fit_served_model(
        create_learner(learner, None),
        dataset,
        encoding,
        arms,
        True,
        predict_propensity(dataset, True),
    )
    fields = dict.fromkeys(ModelVersion.__dataclass_fields__) | {
        "data": f'{{"customer_count": {len(rows)}}}',
        "evaluation": serialize_evaluation({"evidence": evidence}),
        "served_fit": model.model_dump_json(),
    }
    return ModelVersion(**fields)


def score_customers(version, customers):
    """New customers' scores, one row per customer and arm."""
    table = pa.Table.from_pandas(
        customers.assign(
            customer_id=customers.index.astype(str),
            hash_key=np.random.default_rng(0).integers(2**48, size=len(customers)),
            is_active=True,
        )
    )
    table = table.append_column("fold", pa.nulls(len(table), pa.int64()))
    table = add_population_columns(table)
    return create_scorer(Campaign(), version, table)(table).to_pandas(
        types_mapper={pa.int64(): pd.Int64Dtype()}.get
    )


def build_list(version, customers, value, cost, **settings):
    """The contacts, with `customers`' columns, and the list's row of the policies."""
    scores = score_customers(version, customers)
    benefit = scores.uplift * scores.is_supported
    offers = scores.assign(
        arm_number=scores.arm.rank(method="dense").astype(int) - 1,
        raw_benefit=scores.raw_uplift,
        benefit=benefit,
        cost=float(cost),
        profit=value * benefit - cost,
    )
    evidence = ModelEvidence.from_version(version, 1)
    allocations, values = run_targeting(offers, evidence, value, **settings)
    policy = values.loc["uplift"]
    contacts = allocations[(allocations.arm_number >= 0) & (policy.contacts > 0)]
    rows = customers.loc[contacts.customer_id.astype(int)]
    return rows.assign(arm_number=contacts.arm_number.to_numpy()), policy
