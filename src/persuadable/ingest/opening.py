"""Opens an input from its files, URLs or relation."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from persuadable.config.inputs import (
    EventsInput,
    Input,
    InputWithFeatures,
)
from persuadable.errors import ConfigurationError, InputError
from persuadable.ingest.files import detect_format, find_files, get_file_version
from persuadable.ingest.presets import PRESETS
from persuadable.ingest.presets.paths import Preset
from persuadable.ingest.tables import (
    FileOpener,
    RawTable,
    open_parquet,
    open_relation,
)
from persuadable.ingest.urls import download_files, is_url, list_urls, strip_credentials
from persuadable.warehouse.protocol import Warehouse, WarehouseError


@dataclass(frozen=True)
class OpenInput:
    name: str
    table: RawTable
    location: str
    file_versions: dict[str, str]


@contextmanager
def _wrap_input_errors(input_name: str) -> Iterator[None]:
    try:
        yield
    except (ConfigurationError, InputError) as error:
        raise type(error)(*(f"uplift_{input_name}: {each}" for each in error.args)) from None
    except (WarehouseError, OSError) as error:
        cause = str(error).split("\n\nLINE")[0]
        raise InputError(
            f"uplift_{input_name} cannot be read. Check its file and SQL: {cause}"
        ) from None


def get_preset(spec: Input) -> Preset | None:
    return PRESETS[spec.preset] if isinstance(spec, EventsInput) and spec.preset else None


def _select_files(spec: Input, files: Iterable[str]) -> list[str]:
    preset = get_preset(spec)
    return preset.select_files(list(files)) if preset else list(files)


def _list_expected_names(spec: Input) -> list[str]:
    """The column names that identify a file's header row."""
    names = [*spec.FIELDS, *(name for name in spec.columns.values() if isinstance(name, str))]
    if isinstance(spec, InputWithFeatures):
        names += spec.features
    if preset := get_preset(spec):
        names += preset.header_names
    return names


def _open_urls(opener: FileOpener, urls: list[str], stack: ExitStack) -> RawTable:
    """Parquet is read in place. Other formats are downloaded, until `stack` closes."""
    if detect_format([Path(strip_credentials(url)) for url in urls]) == "parquet":
        table = open_parquet(opener.warehouse, urls, opener.fills_missing)
    else:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        table = opener.open_files(download_files(opener.warehouse, urls, directory))
    # Other machines have neither the download nor the secrets.
    return replace(table, is_volatile=True, list_partitions=list)


@dataclass(frozen=True)
class InputOpener:
    warehouse: Warehouse
    project_directory: Path
    # The SQL name of each input that is a `ref` or a `source`.
    relations: dict[str, str]

    def _resolve_pattern(self, file: str) -> Path:
        return self.project_directory / Path(file).expanduser()

    def get_file_versions(self, name: str, spec: Input) -> dict[str, str]:
        """The version of each local file, by path."""
        if spec.file is None or is_url(spec.file):
            return {}
        with _wrap_input_errors(name):
            paths = _select_files(spec, map(str, find_files(self._resolve_pattern(spec.file))))
            return {path: get_file_version(Path(path)) for path in paths}

    @contextmanager
    def open_input(
        self, name: str, spec: Input, versions: dict[str, str] | None = None
    ) -> Iterator[OpenInput]:
        """On exit, drops the temporary copy of the raw rows, which erasure could not filter."""
        is_file, versions = spec.file is not None, versions or self.get_file_versions(name, spec)
        temporary_table = f"uplift_raw_{name}" if is_file else f"uplift_raw_{name}_copy"
        with _wrap_input_errors(name), ExitStack() as stack:
            stack.callback(
                (self.warehouse.local if is_file else self.warehouse).drop, temporary_table
            )
            if spec.file is None:
                table = open_relation(self.warehouse, self.relations[name], temporary_table)
                yield OpenInput(name, table, spec.ref or ".".join(spec.source or ()), {})
                return
            local, has_preset = self.warehouse.local, get_preset(spec) is not None
            names = _list_expected_names(spec)
            opener = FileOpener(local, names, temporary_table, spec.sheet, has_preset)
            if is_url(spec.file):
                table = _open_urls(opener, _select_files(spec, list_urls(local, spec.file)), stack)
                yield OpenInput(name, table, strip_credentials(spec.file), {})
            else:
                table = opener.open_files(list(map(Path, versions)))
                location = self._format_location(self._resolve_pattern(spec.file))
                yield OpenInput(name, table, location, versions)

    def _format_location(self, pattern: Path) -> str:
        """Relative to the project where possible, so that moving the project keeps its state."""
        path = pattern.resolve()
        is_inside = path.is_relative_to(self.project_directory)
        return str(path.relative_to(self.project_directory) if is_inside else path)
