"""Chooses and randomises every campaign's list within one part of the audience."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.config.campaigns import Campaign
from persuadable.targeting.offers import Offers
from persuadable.targeting.ownership import Claim, assign_others, assign_targets
from persuadable.targeting.randomisation import (
    ALLOCATION_SCHEMA,
    HASH_MODULUS,
    compute_target_scale,
    draw_list,
)


def _divide_limits(campaign: Campaign, part: int, funded_count: int) -> tuple[float, float]:
    budget, max_contacts = campaign.limits if part < funded_count else (0, 0)
    # The remainder of the division goes to the last funded parts.
    return budget / funded_count, np.floor((max_contacts + part % funded_count) / funded_count)


def _assign_owners(
    rows: pa.Table, campaigns: Mapping[int, Campaign], limits: Mapping[int, tuple[float, float]]
) -> np.ndarray:
    """The number of the campaign that has each row's customer."""
    encoded = rows["customer_id"].combine_chunks().dictionary_encode()
    customer, customer_count = encoded.indices.to_numpy(), len(encoded.dictionary)
    hash_key = np.zeros(customer_count, int)
    hash_key[customer] = rows["hash_key"].to_numpy()
    # In order of the hash key, so that the result does not depend on the order of the rows.
    customer, hash_key = np.argsort(np.argsort(hash_key))[customer], np.sort(hash_key)
    claims, preference = [], np.zeros((customer_count, len(campaigns)), np.int8)
    for index, (number, campaign) in enumerate(campaigns.items()):
        mask = rows["campaign_number"].to_numpy() == number
        offers = Offers.from_table(rows.filter(mask))
        customers = customer[mask][offers.row_index[:, 0]]
        claim = Claim(customers, offers.feasible_profit, offers.cost, *limits[number])
        claims.append(claim.scale_limits(compute_target_scale(campaign)))
        preference[customers, index] = 1 + offers.is_eligible
    owner = assign_targets(claims, customer_count)
    # The others are there to be explored, which only a campaign with targets does.
    preference += (preference == 2) & np.isin(np.arange(len(claims)), owner)
    owner = assign_others(owner, preference, hash_key // HASH_MODULUS)
    return np.array(list(campaigns))[owner][customer]


def allocate_part(
    campaigns: Sequence[Campaign], funded_part_count: int, rows: pa.Table
) -> pa.Table:
    """Maps one part of `build_funded_parts_query` to a row of ALLOCATION_SCHEMA per customer."""
    numbers, part = pc.unique(rows["campaign_number"]).to_pylist(), rows["part"][0].as_py()
    present = {campaign.number: campaign for campaign in campaigns if campaign.number in numbers}
    limits = {n: _divide_limits(each, part, funded_part_count) for n, each in present.items()}
    if len(present) > 1:
        owner = _assign_owners(rows, present, limits)
        rows = rows.filter(rows["campaign_number"].to_numpy() == owner)
    tables = [ALLOCATION_SCHEMA.empty_table()]
    for number, campaign in present.items():
        if own_rows := rows.filter(pc.field("campaign_number") == number):
            tables.append(draw_list(Offers.from_table(own_rows), campaign, *limits[number]))
    return pa.concat_tables(tables)
