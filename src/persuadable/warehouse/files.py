"""Atomic file replacement: a reader sees the old content or the new, never a part of either."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from persuadable.errors import OutputError
from persuadable.warehouse.directories import remove_unused_parts
from persuadable.warehouse.protocol import WarehouseError


def get_draft_path(path: Path) -> Path:
    # A killed build leaves its draft behind, so the name must not match a reader's *.parquet.
    return path.with_name(f".{path.name}.part")


def remove_draft(path: Path) -> None:
    if (draft := get_draft_path(path)).is_file() or draft.is_symlink():
        draft.unlink()
    remove_unused_parts(path)


@contextmanager
def write_draft(path: Path) -> Iterator[Path]:
    """Yields the draft of `path`, and flushes it to disk once the caller has written it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_draft(path)
        yield (draft := get_draft_path(path))
        if draft.is_file():
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
    except (OSError, WarehouseError) as error:
        remove_draft(path)
        raise OutputError(
            f"{path} cannot be written: {error}. The earlier files are unchanged. Free some space, "
            "close programs that hold it, or change uplift_output_dir."
        ) from None


def commit_draft(path: Path) -> None:
    try:
        get_draft_path(path).replace(path)
    except OSError as error:
        raise OutputError(
            f"{path} cannot be written: {error}. Remove it, or close the programs that hold it, "
            "and build again."
        ) from None
    remove_unused_parts(path)


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    with write_draft(path) as draft:
        yield draft
    commit_draft(path)
