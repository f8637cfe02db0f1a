"""Finds an input's files, and determines their format and version."""

import glob
from pathlib import Path

from persuadable.errors import InputError
from persuadable.text import format_names, format_suggestion

# A file with any other suffix is delimited text.
SUFFIXES_BY_FORMAT = {
    "parquet": (".parquet", ".pq", ".parq"),
    "json": (".jsonl", ".ndjson", ".json"),
    "workbook": (".xlsx", ".xlsm", ".xls", ".ods"),
}


def find_files(pattern: Path) -> list[Path]:
    if pattern.is_file():
        return [pattern]
    matches = sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    # Excel keeps a lock file beside an open workbook.
    if files := [path for path in matches if path.is_file() and not path.name.startswith("~$")]:
        return files
    if pattern.is_dir():
        raise InputError(
            f"{pattern} is a directory. Name its files with a glob, such as {pattern}/*.csv"
        )
    directory = next(parent for parent in pattern.parents if parent.is_dir())
    names = sorted(path.name for path in directory.iterdir() if not path.name.startswith("."))
    raise InputError(
        f"no file matches {pattern}.{format_suggestion(pattern.name, names)} "
        f"{directory} holds {format_names(names)}."
    )


def _get_format(path: Path) -> str:
    name = path.name.lower().removesuffix(".gz")
    matches = (key for key, suffixes in SUFFIXES_BY_FORMAT.items() if name.endswith(suffixes))
    return next(matches, "delimited")


def detect_format(paths: list[Path]) -> str:
    """The format that all of `paths` share: "parquet", "json", "workbook" or "delimited"."""
    formats = sorted(set(map(_get_format, paths)))
    if len(formats) > 1:
        raise InputError(f"the glob mixes {format_names(formats)} files. Narrow it to one format.")
    return formats[0]


def get_file_version(path: Path) -> str:
    """Changes when the file is written, replaced or deleted."""
    if not path.exists():
        return "missing"
    status = path.stat()
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
