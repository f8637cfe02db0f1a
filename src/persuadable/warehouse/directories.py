"""Replaces a directory of Parquet files in one step, which plain Parquet tables cannot do.

A table's path is a link to a hidden directory. New rows go to a new one, and the link then moves.
So a reader, or the build after a crash, finds all the old rows or all the new ones.
"""

import glob
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def remove_unused_parts(path: Path) -> None:
    """Removes every parts directory of `path` but the one that it links to."""
    for parts in path.parent.glob(f".{glob.escape(path.name)}.*.parts"):
        if parts.resolve() != path.resolve():
            shutil.rmtree(parts)


def list_parts(path: Path) -> list[Path]:
    """In the order of their rows."""
    return sorted(path.glob("[!.]*.parquet"), key=lambda part: (len(part.name), part.name))


def make_parts_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex}.parts")


def link_parts(parts: Iterable[Path], directory: Path) -> None:
    """Files never change, so on one file system a second name serves as a copy."""
    directory.mkdir(parents=True, exist_ok=True)
    for part in parts:
        is_near = part.stat().st_dev == directory.stat().st_dev
        (os.link if is_near else shutil.copyfile)(part, directory / part.name)


@contextmanager
def replace_directory(path: Path) -> Iterator[Path]:
    directory, link = make_parts_path(path), path.with_name(f".{path.name}.link")
    try:
        yield directory
        for part in list_parts(directory):
            with part.open("rb") as written:
                os.fsync(written.fileno())
        link.unlink(missing_ok=True)
        link.symlink_to(directory.name)
        link.replace(path)
    finally:
        remove_unused_parts(path)
