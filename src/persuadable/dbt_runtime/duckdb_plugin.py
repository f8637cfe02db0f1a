"""A dbt-duckdb plugin that reports a warehouse that cannot be opened as one message."""

from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.exceptions import DbtRuntimeError

RESERVED_NAMES = ("main", "system", "temp")


class Plugin(BasePlugin):
    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        if creds.database.lower() in RESERVED_NAMES:
            raise DbtRuntimeError(
                f'DuckDB reserves the database name "{creds.database}", so the warehouse cannot be '
                f"{creds.path}. Set UPLIFT_DATABASE to a file with another name."
            )
        try:
            # Held until dbt has connected, so that no other process takes the lock in between.
            self._lock_holder = duckdb.connect(creds.path, config=config)
        except duckdb.IOException as error:
            if "lock" not in str(error):
                raise
            raise DbtRuntimeError(
                f"Another build or a BI tool is using {creds.path}, so nothing was changed. Wait "
                f"for it to end, or point the tool at uplift.duckdb in the output directory. "
                f"{error}"
            ) from None

    def configure_connection(self, conn: Any) -> None:
        self._lock_holder.close()
