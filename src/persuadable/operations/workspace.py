"""Where one target keeps its state, its models and its output directories."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from persuadable.logs import log_info
from persuadable.operations.output import OutputDirectory
from persuadable.operations.ownership import Owner, check_ownership, read_owner, write_owner
from persuadable.store.backup import back_up_state, delete_erased_rows, restore_state
from persuadable.store.migrations import create_tables, migrate_state
from persuadable.store.state import ALL_DATASETS, append_rows, read_column
from persuadable.warehouse.protocol import Warehouse


@dataclass(frozen=True)
class ModelRelation:
    """One of the package's models, as dbt's graph places it."""

    name: str
    database: str
    schema: str
    identifier: str


@dataclass(frozen=True)
class Deployment:
    target_name: str
    # Where the package's sources are: the stored state and the loaded inputs.
    state_database: str
    state_schema: str
    project_directory: str
    output_directory: str
    models: list[ModelRelation]


class Workspace:
    def __init__(self, warehouse: Warehouse, deployment: Deployment) -> None:
        self._deployment = deployment
        self.warehouse = warehouse.use_schema(deployment.state_database, deployment.state_schema)
        self.project_directory = Path(deployment.project_directory)
        self.output = self._open_output(Path(deployment.output_directory))

    def _open_output(self, path: Path) -> OutputDirectory:
        return OutputDirectory(self.warehouse, path, {m.name for m in self._deployment.models})

    def _list_model_schemas(self) -> list[Warehouse]:
        schemas = {(model.database, model.schema) for model in self._deployment.models}
        return [self.warehouse.use_schema(*schema) for schema in sorted(schemas)]

    def list_tables(self, *names: str) -> Iterator[tuple[Warehouse, str]]:
        """The models in `names`, or all, that exist as tables, each with its schema's warehouse."""
        models = [model for model in self._deployment.models if not names or model.name in names]
        for schema in sorted({(model.database, model.schema) for model in models}):
            warehouse = self.warehouse.use_schema(*schema)
            identifiers = {m.identifier.lower() for m in models if (m.database, m.schema) == schema}
            for table in sorted(warehouse.list_tables()):
                if table.lower() in identifiers:
                    yield warehouse, table

    def locate_model(self, name: str) -> tuple[Warehouse, str]:
        """The warehouse of the model's schema, and its name there."""
        (model,) = (model for model in self._deployment.models if model.name == name)
        return self.warehouse.use_schema(model.database, model.schema), model.identifier

    def _describe_build(self, output: OutputDirectory) -> Owner:
        return Owner.from_build(output, self._deployment.target_name, self._deployment.state_schema)

    def check_ownership(self) -> None:
        check_ownership(self.output, self._describe_build(self.output))

    def list_outputs(self) -> list[OutputDirectory]:
        """The configured output directory, and any other that this state still owns."""
        outputs = {self.output.path.resolve(): self.output}
        for relative_path in read_column(self.warehouse, "output_directories", "path"):
            output = self._open_output((self.project_directory / relative_path).resolve())
            owner = read_owner(output)
            if owner and owner.is_same_location(self._describe_build(output)):
                outputs.setdefault(output.path, output)
        # A confirmation or erasure without the usual vars must not create the default directory.
        return [output for output in outputs.values() if output.path.exists()] or [self.output]

    def prepare_state(self, take_over_output: bool) -> None:
        """Creates, restores or migrates the state. Every command begins with it."""
        create_tables(self.warehouse, self._list_model_schemas())
        if not take_over_output:
            self.check_ownership()
        self._restore_state()
        migrate_state(self.warehouse, self._list_model_schemas())
        for output in self.list_outputs():
            output.recover()
        self._back_up_state()

    @contextmanager
    def update_state(self) -> Iterator[None]:
        """Backs up the changes on exit.

        A narrow selection may have skipped `prepare_state`, so this restores first too: a backup
        would otherwise delete what an outdated warehouse lacks.
        """
        self.check_ownership()
        self._restore_state()
        yield
        self._back_up_state()

    def _restore_state(self) -> None:
        for output in self.list_outputs():
            row_counts: Counter[str] = Counter()
            for batch in restore_state(self.warehouse, output.state_path):
                row_counts[batch.table] += batch.row_count
            if row_counts:
                delete_erased_rows(self.warehouse)
                tables = ("models", "releases", "sendings", "erasures")
                counts = ", ".join(f"{table}: {row_counts[table]:,}" for table in tables)
                log_info(f"Restored the stored state from {output.state_path} ({counts}).")

    def _back_up_state(self) -> None:
        for output in self.list_outputs():
            path = os.path.relpath(output.path.resolve(), self.project_directory)
            if path not in read_column(self.warehouse, "output_directories", "path"):
                row = pa.table({"path": [path]})
                append_rows(self.warehouse, "output_directories", ALL_DATASETS, row)
            write_owner(output, self._describe_build(output))
            back_up_state(self.warehouse, output.state_path)
