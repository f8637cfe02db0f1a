"""Records what each exported file was made from, so that an unchanged one is not written again."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from persuadable.ingest.files import get_file_version
from persuadable.warehouse.files import write_atomically

KEYS_FILE = "exports.json"


def read_export_keys(state_path: Path) -> dict[Path, str]:
    """The key of each file that no one has changed since it was recorded."""
    with suppress(FileNotFoundError, ValueError):
        return {
            path: key
            for name, (key, version) in json.loads((state_path / KEYS_FILE).read_text()).items()
            if get_file_version(path := state_path.parent / name) == version
        }
    return {}


def write_export_keys(state_path: Path, keys: Mapping[Path, str]) -> None:
    records = {
        str(path.relative_to(state_path.parent)): (key, get_file_version(path))
        for path, key in keys.items()
    }
    with write_atomically(state_path / KEYS_FILE) as draft:
        draft.write_text(json.dumps(records))
