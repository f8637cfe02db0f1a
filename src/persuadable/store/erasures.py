"""The keyed hashes of erased ids: SHA-256 of the state's key followed by the id's MD5 digest."""

import hashlib
from collections.abc import Iterable

import pyarrow as pa

from persuadable.store.state import ALL_DATASETS, append_rows, get_table_name, read_column
from persuadable.warehouse.protocol import Warehouse


def hash_digest(key: str, md5_digest: str) -> str:
    return hashlib.sha256((key + md5_digest).encode()).hexdigest()


def record_erasures(warehouse: Warehouse, customer_ids: Iterable[str]) -> None:
    key = read_column(warehouse, "identities", "erasure_key")[0]
    hashes = {hash_digest(key, hashlib.md5(each.encode()).hexdigest()) for each in customer_ids}
    new_hashes = sorted(hashes - set(read_column(warehouse, "erasures", "id_hash")))
    append_rows(warehouse, "erasures", ALL_DATASETS, pa.table({"id_hash": new_hashes}))


def build_erased_condition(warehouse: Warehouse, query: str, id_expression: str) -> str | None:
    """SQL that is true for the rows of `query` with an erased id, or None if there is no such row.

    The SQL holds neither the ids nor the key, because dbt logs it. Each distinct id is hashed once.
    """
    if not read_column(warehouse, "erasures", "id_hash"):
        return None
    identities, erasures = (
        warehouse.qualify(get_table_name(n)) for n in ("identities", "erasures")
    )
    id_hash = warehouse.build_sha256("erasure_key || md5(id)")
    erased_ids = (
        f"select id from (select distinct {id_expression} as id from ({query})) "
        f"cross join {identities} where {id_hash} in (select id_hash from {erasures})"
    )
    if not warehouse.has_rows(erased_ids):
        return None
    return f"coalesce({id_expression} in ({erased_ids}), false)"
