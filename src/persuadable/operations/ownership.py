"""Which state an output directory belongs to."""

import os
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from persuadable.config.demo import DEMO_DATASET
from persuadable.errors import StateError
from persuadable.operations.output import OutputDirectory
from persuadable.store.migrations import check_format_version
from persuadable.store.state import FORMAT_VERSION, read_column
from persuadable.warehouse.files import write_atomically

GATED_TABLES = (
    "uplift_scores",
    "uplift_propensity",
    "uplift_contacts",
    "uplift_decisions",
    "uplift_first_experiment",
)


class Owner(BaseModel):
    """The content of `owner.json`, beside the backup of the state."""

    format_version: int = FORMAT_VERSION
    state_id: str | None
    target: str
    dialect: str
    # Relative to the output directory, so that both can move together. None if in memory.
    warehouse: str | None
    schema_name: str

    @classmethod
    def from_build(cls, output: OutputDirectory, target: str, schema_name: str) -> Self:
        state_ids = read_column(output.warehouse, "identities", "state_id")
        storage_path = output.warehouse.get_storage_path()
        return cls(
            state_id=state_ids[0] if state_ids else None,
            target=target,
            dialect=output.warehouse.dialect,
            warehouse=os.path.relpath(storage_path, output.path.resolve())
            if storage_path
            else None,
            schema_name=schema_name,
        )

    def is_same_location(self, other: Owner) -> bool:
        return (self.warehouse, self.schema_name) == (other.warehouse, other.schema_name)


def _get_owner_path(output: OutputDirectory) -> Path:
    return output.state_path / "owner.json"


def read_owner(output: OutputDirectory) -> Owner | None:
    if not (path := _get_owner_path(output)).exists():
        return None
    try:
        owner = Owner.model_validate_json(path.read_bytes())
    except ValidationError:
        raise StateError(f"{path} is corrupt. Delete it, and the next build rewrites it.") from None
    check_format_version(str(path), owner.format_version)
    return owner


def write_owner(output: OutputDirectory, owner: Owner) -> None:
    if read_owner(output) != owner:
        with write_atomically(_get_owner_path(output)) as draft:
            # The backup holds the erasure key, which readers of the exported files must not get.
            output.state_path.chmod(0o700)
            draft.write_text(owner.model_dump_json(indent=2))


def check_ownership(output: OutputDirectory, build: Owner) -> None:
    """Refuses a build that would replace what another state published."""
    if (owner := read_owner(output)) is None:
        return _check_releases_are_known(output)
    warehouse = (output.path / owner.warehouse).resolve() if owner.warehouse else None
    has_moved = (owner.target, owner.schema_name) == (build.target, build.schema_name) and not (
        warehouse and warehouse.exists()
    )
    # The first Spark build copies the state from the DuckDB file.
    has_changed_warehouse = owner.dialect != build.dialect and owner.state_id in read_column(
        output.warehouse, "identities", "state_id"
    )
    if owner.is_same_location(build) or has_moved or has_changed_warehouse:
        return None
    raise StateError(
        f'{output.path} belongs to the state of target "{owner.target}", in schema '
        f'"{owner.schema_name}" of {warehouse or "an in-memory database"}. This build has another '
        f'state (target "{build.target}", schema "{build.schema_name}"), so nothing was written. '
        "Give it its own uplift_output_dir. To move the state and the directory to this target "
        "instead, build once with uplift_take_over_output: true."
    )


def _check_releases_are_known(output: OutputDirectory) -> None:
    """For a directory without `owner.json`, whose files name their release."""
    if any(output.state_path.glob("identities/*")):
        return
    local = output.warehouse.local
    published = {
        release_id
        for path in output.list_table_files(*GATED_TABLES)
        if path.parent == output.path
        for release_id in local.read_arrow(
            f"{local.select_parquet(path)} where dataset <> '{DEMO_DATASET}'", limit=1
        )["release_id"].to_pylist()
    }
    known = set(read_column(output.warehouse, "releases", "release_id"))
    if published and not published & known:
        raise StateError(
            f"{output.path} holds release {min(published)}, which this warehouse and schema did "
            "not publish, and no backup of its state. Nothing was written. Use the warehouse that "
            "published it, or another uplift_output_dir. To replace it without its erasures and "
            "sent lists, build once with uplift_take_over_output: true."
        )
