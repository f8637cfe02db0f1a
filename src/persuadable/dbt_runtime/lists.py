"""Runs the choice and the valuation of the lists over the parts of the audience."""

import functools
from collections.abc import Callable, Sequence

import pyarrow as pa

from persuadable.dbt_runtime.campaigns import CampaignReader
from persuadable.records import to_table
from persuadable.store.choice import SelectedModel
from persuadable.targeting import incumbents, parts, policies
from persuadable.targeting.lists import allocate_part
from persuadable.targeting.randomisation import ALLOCATION_SCHEMA
from persuadable.uplift.evidence import ModelEvidence
from persuadable.uplift.training import SelectedUpliftModel
from persuadable.warehouse.protocol import Query, Stream, Warehouse

type Tally = Callable[[ModelEvidence, float, pa.Table], pa.Table]


def _select_offers(reader: CampaignReader, scores: Query) -> str:
    return parts.build_offers_query(reader.warehouse.to_sql(reader.select(scores)))


def _tally_offers(
    reader: CampaignReader, selected: SelectedModel, offers: str, tally: Tally
) -> tuple[pa.Table, ModelEvidence, float]:
    """The tallies of every part, the evidence, and the mean value of one unit of benefit."""
    assert selected.version is not None
    warehouse = reader.warehouse
    evidence = ModelEvidence.from_version(selected.version, reader.settings.outcome_sign)
    size = warehouse.read_record(parts.build_size_query(offers), parts.AudienceSize)
    value = size.mean_value or 1
    tallies = warehouse.map_parts(
        parts.build_random_parts_query(offers, size),
        functools.partial(tally, evidence, value),
        policies.TALLY_SCHEMA,
    )
    return warehouse.read_arrow(tallies), evidence, value


def _can_pay(reader: CampaignReader, scores: Query, models: Query) -> bool:
    selected, offers = reader.read_record(models, SelectedModel), _select_offers(reader, scores)
    return selected.version is not None and not policies.explain_unproven_list(
        *_tally_offers(reader, selected, offers, policies.tally_everyone)
    )


def allocate_lists(
    warehouse: Warehouse, readers: Sequence[CampaignReader], scores: Query, models: Query
) -> Stream:
    """Beside other campaigns, one whose list the evidence does not support takes no customer."""
    if not readers:
        return ALLOCATION_SCHEMA.empty_table()
    campaigns = [
        reader.settings
        if len(readers) == 1 or _can_pay(reader, scores, models)
        else reader.settings.model_copy(update={"max_contacts": 0})
        for reader in readers
    ]
    numbers = ", ".join(str(campaign.number) for campaign in campaigns)
    offers = parts.build_offers_query(warehouse.filter(scores, f"campaign_number in ({numbers})"))
    size = warehouse.read_record(parts.build_size_query(offers), parts.AudienceSize)
    query, funded_count = parts.build_random_parts_query(offers, size), size.part_count
    if len(campaigns) == 1:
        query = parts.build_funded_parts_query(offers, size, campaigns[0])
        funded_count = parts.count_funded_parts(size, campaigns[0])
    allocate = functools.partial(allocate_part, campaigns, funded_count)
    return warehouse.map_parts(query, allocate, ALLOCATION_SCHEMA)


def evaluate_lists(
    reader: CampaignReader, scores: Query, allocations: Query, models: Query
) -> pa.Table:
    values = []
    if reader.settings.has_list and reader.settings.has_economics:
        selected = reader.read_record(models, SelectedUpliftModel)
        if selected.version:
            own_allocations = reader.warehouse.to_sql(reader.select(allocations))
            offers = policies.build_chosen_offers_query(
                _select_offers(reader, scores), own_allocations
            )
            tallies, evidence, value = _tally_offers(reader, selected, offers, policies.tally_part)
            costs = incumbents.compute_band_costs(evidence, selected.arms, reader.settings)
            values = policies.evaluate_policies(tallies, evidence, value, costs)
    return to_table(values, policies.PolicyValue)
