"""Stable serialisation and fingerprints. Model versions and cache keys depend on both."""

import functools
import hashlib
import importlib.metadata
import json
from pathlib import Path

import numpy as np


def to_json(value: object) -> str:
    return json.dumps(
        value, sort_keys=True, default=lambda v: v.item() if isinstance(v, np.generic) else str(v)
    )


def compute_fingerprint(*parts: np.ndarray | str) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() if isinstance(part, str) else part.tobytes("F"))
    return digest.hexdigest()[:16]


@functools.cache
def fingerprint_library() -> str:
    """Changes with this library's code, and with the packages that parse, hash and score for it."""
    paths = sorted(p for p in Path(__file__).parent.rglob("*") if p.suffix in (".py", ".html"))
    return compute_fingerprint(
        *map(importlib.metadata.version, ("duckdb", "lightgbm", "numpy", "python-calamine")),
        *(path.read_text(encoding="utf-8") for path in paths),
    )
