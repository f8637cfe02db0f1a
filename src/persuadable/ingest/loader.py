"""Creates the relation `uplift_loaded_<input>` for each input."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from persuadable.config.campaigns import list_campaigns
from persuadable.config.inputs import (
    CustomersInput,
    EventsInput,
    ExperimentInput,
    Holdout,
    Input,
    SuppressionsInput,
)
from persuadable.config.settings import Settings
from persuadable.errors import ConfigurationError, ErrorList, InputError
from persuadable.hashing import compute_fingerprint, fingerprint_library, to_json
from persuadable.ingest.columns import (
    ColumnSpec,
    list_null_fields,
    resolve_attributes,
    resolve_event_features,
    resolve_exports,
    resolve_features,
    resolve_fields,
    resolve_inherited,
    resolve_metrics,
    resolve_scores,
)
from persuadable.ingest.copies import (
    Batch,
    CopyRecord,
    drop_copy_record,
    read_copy_record,
    write_copy_record,
)
from persuadable.ingest.opening import InputOpener, OpenInput, get_preset
from persuadable.ingest.parts import enable_row_skipping, partition_by_day
from persuadable.ingest.presets.paths import Export
from persuadable.ingest.query import build_empty_query, compile_query, is_row_wise, split_query
from persuadable.ingest.summary import JOIN_FIELDS, OUTCOME_FIELDS, LoadedInput, UserColumn
from persuadable.ingest.tables import RawTable
from persuadable.text import format_names

INPUT_TYPES: dict[str, type[Input]] = {
    "experiment": ExperimentInput,
    "customers": CustomersInput,
    "events": EventsInput,
    "suppressions": SuppressionsInput,
    "holdout": Holdout,
}
CONSENT_FIELDS = ("customer_id", "contactable")


@dataclass(frozen=True)
class _Columns:
    fields: Sequence[ColumnSpec]
    # Not reported: the experiment's scores, and its features in the customers input.
    extras: Sequence[ColumnSpec] = ()
    features: Sequence[ColumnSpec] = ()
    metrics: Sequence[ColumnSpec] = ()
    attributes: Sequence[ColumnSpec] = ()
    exports: Sequence[ColumnSpec] = ()
    # By alias, the campaigns that list a feature of the experiment.
    campaigns: Mapping[str, list[str]] = field(default_factory=dict)
    errors: ErrorList = field(default_factory=ErrorList)


def _try_resolve(
    errors: ErrorList, resolve: Callable[..., list[ColumnSpec]], *arguments: Any
) -> list[ColumnSpec]:
    with errors.collect():
        return resolve(*arguments)
    return []


def _merge_columns(groups: Iterable[Sequence[ColumnSpec]]) -> list[ColumnSpec]:
    return list({column.alias: column for group in groups for column in group}.values())


# Takes an input's settings and its raw table.
type _Resolver = Callable[[Any, RawTable], _Columns]


@dataclass(frozen=True)
class InputLoader(InputOpener):
    settings: Settings

    def load_all(self) -> dict[str, LoadedInput]:
        """An input that cannot be loaded at all raises an error, which has those of the others."""
        settings, errors = self.settings, ErrorList()
        inputs: dict[str, LoadedInput] = {}
        holdout = settings.holdout if settings.holdout and not settings.holdout.share else None
        loads: dict[str, Callable[[], LoadedInput]] = {
            "experiment": lambda: self._load(
                "experiment", settings.experiment, self._resolve_experiment
            ),
            "customers": lambda: self._load_customers(
                inputs["experiment"].features if "experiment" in inputs else []
            ),
            "events": lambda: self._load("events", settings.events, self._resolve_events),
            "suppressions": self.load_suppressions,
            "holdout": lambda: self._load_ids("holdout", holdout),
        }
        for name, load in loads.items():
            with errors.collect():
                inputs[name] = load()
        if errors.errors:
            errors.add_messages(message for each in inputs.values() for message in each.errors)
            errors.raise_if_any()
        return inputs

    def load_suppressions(self) -> LoadedInput:
        return self._load_ids("suppressions", self.settings.suppressions)

    def _load_ids(self, name: str, spec: Input | None) -> LoadedInput:
        if spec is None:
            return self._create_empty_relation(name)
        with self.open_input(name, spec) as source:
            return self._create_relation(source, spec, _Columns(resolve_fields(spec, source.table)))

    def load_contactable(self) -> LoadedInput:
        """Loads the customers without features, so that consent depends on no other input."""
        if (spec := self.settings.customers) is None:
            return self._create_empty_relation("customers")
        with self.open_input("customers", spec) as source:
            columns = {name: c for name, c in spec.columns.items() if name in CONSENT_FIELDS}
            fields = resolve_fields(spec.model_copy(update={"columns": columns}), source.table)
            return self._create_relation(source, spec, _Columns(fields))

    def _resolve_experiment(self, spec: ExperimentInput, table: RawTable) -> _Columns:
        errors = ErrorList()
        resolve = functools.partial(_try_resolve, errors)
        fields = resolve(resolve_fields, spec, table)
        specs = {each.name: each.experiment or spec for each in list_campaigns(self.settings)}
        metrics = _merge_columns(resolve(resolve_metrics, each, table) for each in specs.values())
        scores = _merge_columns(resolve(resolve_scores, each, table) for each in specs.values())
        reserved = fields + metrics + scores
        listed = {n: resolve(resolve_features, each, table, reserved) for n, each in specs.items()}
        if not fields:
            errors.raise_if_any()
        features = _merge_columns(listed.values())
        campaigns = {f.alias: [name for name in listed if f in listed[name]] for f in features}
        field_names = {column.name for column in fields if column.origin}
        is_joinable = self.settings.events and field_names >= JOIN_FIELDS
        if not (errors.errors or metrics or is_joinable or field_names & OUTCOME_FIELDS):
            raise ConfigurationError(
                "there is no outcome. Map one with columns: {converted: your_column}, or map "
                "customer_id and assigned_at to take it from uplift_events. "
                f"The columns are {format_names(table.names)}."
            )
        return _Columns(fields, scores, features, metrics, campaigns=campaigns, errors=errors)

    def _load_customers(self, experiment_features: list[UserColumn]) -> LoadedInput:
        """The relation also has the experiment's features, which scoring needs."""
        if (spec := self.settings.customers) is None:
            nulls = [ColumnSpec(f.name, f.column_name, None, f.kind) for f in experiment_features]
            return self._create_empty_relation("customers", nulls)
        with self.open_input("customers", spec) as source:
            errors, fields = ErrorList(), resolve_fields(spec, source.table)
            resolve = functools.partial(_try_resolve, errors)
            inherited = resolve(resolve_inherited, experiment_features, source.table)
            inherited_aliases = {column.alias for column in inherited}
            features = resolve(resolve_features, spec, source.table, fields)
            features = [column for column in features if column.alias not in inherited_aliases]
            audiences = [each.audience or "" for each in list_campaigns(self.settings)]
            attributes = resolve_attributes(audiences, source.table)
            exports = resolve(resolve_exports, spec, source.table)
            columns = _Columns(fields, inherited, features, (), attributes, exports, errors=errors)
            return self._create_relation(source, spec, columns)

    def _resolve_events(self, spec: EventsInput, table: RawTable) -> _Columns:
        if preset := get_preset(spec):
            export = Export(self.warehouse.local, table)
            if "revenue" not in spec.columns:
                preset.check_purchases(export)
            columns = {name: c for name, c in preset.map_columns(export).items() if c}
            spec = spec.model_copy(update={"columns": columns | spec.columns})
        return _Columns(resolve_fields(spec, table), features=resolve_event_features(spec, table))

    def _load(self, name: str, spec: Input | None, resolve: _Resolver) -> LoadedInput:
        """Keeps the copied rows of unchanged files. Consent is never loaded this way."""
        if spec is None:
            drop_copy_record(self.warehouse, name)
            return self._create_empty_relation(name)
        warehouse, versions = self.warehouse, self.get_file_versions(name, spec)
        fingerprint = compute_fingerprint(
            spec.model_dump_json(),
            to_json(self.settings.campaigns) if name == "experiment" else "",
            f"{self.settings.timezone} {self.settings.events is None}",
            fingerprint_library(),
        )
        stored = read_copy_record(warehouse, name, fingerprint)
        record = stored and stored.keep_unchanged_batches(versions)
        if record and record == stored and record.file_count == len(versions):
            return record.loaded
        drop_copy_record(warehouse, name)
        if record and record.batches and record.file_count < len(versions):
            # A format that the new files alone leave ambiguous is inferred from all of them.
            with suppress(ConfigurationError, InputError):
                if self._append_files(name, spec, resolve, record, versions):
                    return record.loaded
        with self.open_input(name, spec, versions) as source:
            loaded = self._create_relation(source, spec, resolve(spec, source.table))
            if loaded.is_copy and versions and is_row_wise(spec) and not loaded.errors:
                batch = Batch(versions, self._count_rows(source, spec, loaded.table))
                write_copy_record(warehouse, name, CopyRecord(fingerprint, [batch], loaded))
            return loaded

    def _append_files(
        self,
        name: str,
        spec: Input,
        resolve: _Resolver,
        record: CopyRecord,
        versions: dict[str, str],
    ) -> bool:
        """Returns False if the files after those of `record` need other casts."""
        warehouse, offset = self.warehouse, record.batches[-1].last_row
        new_versions = dict(list(versions.items())[record.file_count :])
        table, new_table = record.loaded.table, f"uplift_raw_{name}_copy"
        with self.open_input(name, spec, new_versions) as source, ExitStack() as stack:
            stack.callback(warehouse.drop, new_table)
            columns = resolve(spec, source.table)
            new = self._create_relation(source, spec, columns, new_table)
            if new.cast_fingerprint != record.loaded.cast_fingerprint or not new.is_copy:
                return False
            rows = warehouse.qualify(new_table)
            names = [n for n in warehouse.list_columns(f"select * from {rows}") if n != "input_row"]
            warehouse.delete(table, f"input_row > {offset}")
            warehouse.append(
                table, f"select input_row + {offset} as input_row, {', '.join(names)} from {rows}"
            )
            batch = Batch(new_versions, offset + self._count_rows(source, spec, new_table))
        write_copy_record(warehouse, name, replace(record, batches=[*record.batches, batch]))
        return True

    def _count_rows(self, source: OpenInput, spec: Input, copy: str) -> int:
        """Before `where`. Without one, the copy is faster to count than the files."""
        warehouse = self.warehouse.local if spec.where else self.warehouse
        rows = source.table.sql if spec.where else warehouse.qualify(copy)
        return warehouse.read_value(f"select count(*) as row_count from {rows}", "row_count")

    def _create_relation(
        self, source: OpenInput, spec: Input, columns: _Columns, table: str | None = None
    ) -> LoadedInput:
        zone = "UTC" if get_preset(spec) else self.settings.timezone
        specs = [*columns.fields, *columns.extras, *columns.features, *columns.metrics]
        specs += [*columns.attributes, *columns.exports]
        query = compile_query(self.warehouse.local, source.table, spec, specs, zone)
        casts = query.sql.replace(source.table.sql, "")
        must_copy = (
            source.table.is_all_text
            or source.table.is_volatile
            # The models scan events and customers more than once, and parsing dominates a scan.
            or (query.parses_text and source.name in ("events", "customers"))
            # Consent is read once.
            or source.name in ("suppressions", "holdout")
            or (source.name == "customers" and spec.file is None)
        )
        is_duckdb_view = not must_copy and self.warehouse.local is self.warehouse
        part_versions = {}
        if is_duckdb_view and source.name in ("events", "customers") and is_row_wise(spec):
            raw_table = enable_row_skipping(source.table, list(map(Path, source.file_versions)))
            time_column = next((c.origin for c in specs if c.alias == "occurred_at"), None)
            part_versions = source.file_versions
            if not part_versions and isinstance(time_column, str):
                raw_table, part_versions = partition_by_day(
                    self.warehouse.local, raw_table, time_column, casts
                )
            query = compile_query(self.warehouse.local, raw_table, spec, specs, zone)
        table = table or f"uplift_loaded_{source.name}"
        split = functools.partial(split_query, query.sql, source.table, spec)
        is_copy = self.warehouse.ingest(table, query.sql, split, must_copy)

        def to_user_column(column: ColumnSpec) -> UserColumn:
            kind, campaigns = query.kinds[column.alias], columns.campaigns.get(column.alias, [])
            return UserColumn(column.name, column.alias, kind, source.name, campaigns)

        return LoadedInput(
            table=table,
            query=query.sql,
            is_copy=is_copy,
            location=source.location,
            fields=[column.name for column in columns.fields if column.origin],
            features=list(map(to_user_column, columns.features)),
            metrics=list(map(to_user_column, columns.metrics)),
            attributes=list(map(to_user_column, columns.attributes)),
            exports=list(map(to_user_column, columns.exports)),
            file_versions={} if is_copy else source.file_versions,
            part_versions=part_versions,
            cast_fingerprint=compute_fingerprint(casts, to_json(source.table.types)),
            errors=[f"uplift_{source.name}: {message}" for message in columns.errors.messages],
        )

    def _create_empty_relation(
        self, name: str, extra_columns: Sequence[ColumnSpec] = ()
    ) -> LoadedInput:
        table = f"uplift_loaded_{name}"
        if name == "events":
            extra_columns = [ColumnSpec("input_part", "input_part", None, "label")]
        query = build_empty_query([*list_null_fields(INPUT_TYPES[name]), *extra_columns])
        return LoadedInput(table, query, self.warehouse.ingest(table, query, list, must_copy=False))
