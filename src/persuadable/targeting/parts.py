"""Builds SQL that partitions the offers by customer, so that no process holds or sorts them all.

Large random parts have nearly the same distribution. Given an equal share of the budget and the
contact limit, each finds nearly the same profit threshold as the whole audience would.
"""

import math
from dataclasses import dataclass

from persuadable.config.settings import Settings
from persuadable.targeting.offers import MATRIX_COLUMNS

CUSTOMERS_PER_PART = 200_000
# A part can leave up to one contact's cost unspent, which must be negligible in its share.
MIN_CONTACTS_PER_PART = 100


@dataclass(frozen=True)
class AudienceSize:
    """The row of `build_size_query`."""

    # A customer counts once for each campaign.
    customer_count: int
    # The mean cost of the first arm, or None if there are no customers.
    mean_cost: float | None
    mean_value: float | None

    @property
    def part_count(self) -> int:
        return max(math.ceil(self.customer_count / CUSTOMERS_PER_PART), 1)

    def count_affordable_contacts(self, budget: float) -> float:
        return budget / self.mean_cost if self.mean_cost else math.inf


def build_offers_query(scores_sql: str) -> str:
    """The candidate scores that have a value and a cost."""
    return (
        "select campaign_number, customer_id, arm_number, hash_key, fold, ineligible_reason, "
        f"control_outcome, raw_benefit, {', '.join(MATRIX_COLUMNS)} "
        f"from ({scores_sql}) where profit is not null"
    )


def build_size_query(offers_sql: str) -> str:
    return (
        "select count(*) as customer_count, round(avg(cost), 6) as mean_cost, "
        f"round(avg(value), 6) as mean_value from ({offers_sql}) where arm_number = 0"
    )


def build_random_parts_query(offers_sql: str, size: AudienceSize) -> str:
    """Adds the column `part`."""
    return f"select *, hash_key % {size.part_count} as part from ({offers_sql})"


def count_funded_parts(size: AudienceSize, settings: Settings) -> int:
    """The number of parts, counted from part 0, that share the budget and the contact limit."""
    budget, max_contacts = settings.limits
    contact_count = min(size.count_affordable_contacts(budget), max_contacts)
    return int(min(max(contact_count / MIN_CONTACTS_PER_PART, 1), size.part_count))


def build_funded_parts_query(offers_sql: str, size: AudienceSize, settings: Settings) -> str:
    """Adds the column `part`.

    If the limits are too low to fund every part, the funded parts are filled with the
    highest-priority customers of each random part.
    """
    part_count, funded_count = size.part_count, count_funded_parts(size, settings)
    if funded_count == part_count:
        return build_random_parts_query(offers_sql, size)
    budget, max_contacts = settings.limits
    is_budget_binding = size.count_affordable_contacts(budget) < max_contacts
    priority = "profit / (cost + 1e-12)" if is_budget_binding else "profit"
    prioritised_sql = (
        f"select *, max(case when ineligible_reason is null then {priority} end) "
        f"over (partition by customer_id) as priority from ({offers_sql})"
    )
    rank = (
        f"dense_rank() over (partition by hash_key % {part_count} order by priority desc, hash_key)"
    )
    part = (
        f"case when {rank} <= {CUSTOMERS_PER_PART * funded_count // part_count} "
        f"then hash_key % {funded_count} else {funded_count} + hash_key % {part_count} end"
    )
    return f"select *, {part} as part from ({prioritised_sql})"
