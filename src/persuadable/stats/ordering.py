"""Sorts assignments, so that no result depends on the order of the input rows."""

import pyarrow as pa

SORT_KEYS = ("hash_key", "raw_customer_id", "content_rank", "experiment_id")


def sort_assignments(rows: pa.Table) -> pa.Table:
    """The order is pseudorandom, so any prefix of the result is a random sample."""
    return rows.sort_by([(key, "ascending") for key in SORT_KEYS])
