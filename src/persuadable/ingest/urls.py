"""Files at URLs, which DuckDB reads with the extensions and secrets of the user's profile."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from persuadable.errors import InputError
from persuadable.sql import quote_literal
from persuadable.warehouse.duckdb import DuckDBWarehouse


def is_url(location: str) -> bool:
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9]+://", location))


def strip_credentials(url: str) -> str:
    """Without the user name, the password and the query string, which may hold a signature."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def list_urls(warehouse: DuckDBWarehouse, pattern: str) -> list[str]:
    urls = warehouse.read_arrow(f"from glob({quote_literal(pattern)})")["file"].to_pylist()
    if not urls:
        raise InputError(f"no file matches {strip_credentials(pattern)}.")
    return sorted(urls)


def download_files(warehouse: DuckDBWarehouse, urls: Sequence[str], directory: Path) -> list[Path]:
    """Each file keeps its name, which gives its format."""
    paths = []
    for index, url in enumerate(urls):
        path = directory / str(index) / Path(urlsplit(url).path).name
        path.parent.mkdir()
        content = warehouse.read_arrow(f"select content from read_blob({quote_literal(url)})")[0]
        path.write_bytes(content[0].as_buffer())
        paths.append(path)
    return paths
