"""The names under which the state keeps each data set."""

import hashlib
import re
from pathlib import Path

from persuadable.config.demo import DEMO_DATASET
from persuadable.store.state import read_column
from persuadable.warehouse.protocol import Warehouse


def derive_dataset_name(location: str) -> str:
    stem = re.sub(r"\W+", "_", Path(location).stem).strip("_") or "files"
    return f"{stem}-{hashlib.md5(location.encode()).hexdigest()[:6]}"


def _is_derived(dataset: str) -> bool:
    return bool(re.fullmatch(r"\w+-[0-9a-f]{6}", dataset))


def list_related_datasets(warehouse: Warehouse, dataset: str) -> list[str]:
    """`dataset`, and the stored data sets whose ids may stand for the same customers.

    A derived name changes with an input's path, so it proves nothing. Only the demo, and two
    names that the user chose, are known to be separate.
    """
    stored = set(read_column(warehouse, "lists", "dataset"))
    related = {
        other
        for other in stored
        if DEMO_DATASET not in (dataset, other) and (_is_derived(dataset) or _is_derived(other))
    }
    return sorted(related | {dataset})
