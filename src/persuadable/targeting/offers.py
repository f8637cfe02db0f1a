"""Offers as matrices, with a row for each customer and a column for each arm."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

MATRIX_COLUMNS = (
    "raw_uplift",
    "uplift",
    "is_supported",
    "benefit",
    "value",
    "cost",
    "harm_cost",
    "profit",
)


@dataclass(frozen=True)
class Offers:
    """Customers are in descending order of raw benefit, which breaks ties in calibrated profit."""

    customers: pa.Table
    hash_key: np.ndarray
    is_eligible: np.ndarray
    raw_uplift: np.ndarray
    uplift: np.ndarray
    is_supported: np.ndarray
    # The uplift in the direction that is better, or 0 where it is not supported.
    benefit: np.ndarray
    # Of one unit of benefit.
    value: np.ndarray
    cost: np.ndarray
    harm_cost: np.ndarray
    profit: np.ndarray
    # Each cell's index in the source table.
    row_index: np.ndarray

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        """`table` has one row for every customer and arm."""
        arm, hash_key = table["arm_number"].to_numpy(), table["hash_key"].to_numpy()
        customer = table["customer_id"].combine_chunks().dictionary_encode().indices.to_numpy()
        row_index = np.empty((customer.max() + 1, arm.max() + 1), int)
        row_index[customer, arm] = np.arange(len(arm))
        max_raw_benefit = table["raw_benefit"].to_numpy()[row_index].max(axis=1)
        row_index = row_index[np.lexsort((hash_key[row_index[:, 0]], -max_raw_benefit))]
        first_rows = row_index[:, 0]
        customers = table.select(["customer_id", "hash_key", "ineligible_reason"]).take(first_rows)
        return cls(
            customers=customers,
            hash_key=hash_key[first_rows],
            is_eligible=customers["ineligible_reason"].is_null().to_numpy(),
            row_index=row_index,
            **{name: table[name].to_numpy()[row_index] for name in MATRIX_COLUMNS},
        )

    @property
    def arm_count(self) -> int:
        return self.cost.shape[1]

    @property
    def is_targetable(self) -> np.ndarray:
        return self.is_eligible[:, None] & self.is_supported

    @property
    def feasible_profit(self) -> np.ndarray:
        """`profit` where the customer is eligible and the benefit is positive, and else -inf."""
        return np.where(self.is_eligible[:, None] & (self.benefit > 0), self.profit, -np.inf)
