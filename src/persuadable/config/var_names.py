"""Rejects vars that dbt would silently ignore: misspelt ones, and those in the wrong scope."""

from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import yaml

from persuadable.config.settings import Settings
from persuadable.errors import ConfigurationError
from persuadable.text import format_suggestion

PREFIX = "uplift_"
PACKAGE = "persuadable"
VAR_NAMES = [PREFIX + name for name in Settings.model_fields]


def _is_package_var(name: str) -> bool:
    """True for the prefix in any case, and for a setting's name after a typo of the prefix."""
    prefix, _, setting = name.lower().replace("-", "_").partition("_")
    if prefix == "uplift":
        return bool(setting)
    is_similar = len(prefix) > 4 and SequenceMatcher(None, prefix, "uplift").ratio() > 0.8
    return is_similar and setting in Settings.model_fields


def _check_spelling(names: dict[Any, Any], location: str) -> None:
    if unknown := [n for n in map(str, names) if n not in VAR_NAMES and _is_package_var(n)]:
        raise ConfigurationError(
            *(
                f"{name} is not a setting.{format_suggestion(name, VAR_NAMES)} It is in {location}."
                for name in unknown
            )
        )


def _check_vars(declared: dict[Any, Any], location: str, host: str, scopes: set[str]) -> None:
    """`scopes` are the keys of `declared` whose vars reach the package."""
    _check_spelling(declared, location)
    for scope, scoped in declared.items():
        if not isinstance(scoped, dict) or scope in VAR_NAMES:
            continue
        # Any other map may be a var of the host project, whose keys only resemble settings.
        if scope in (host, PACKAGE):
            _check_spelling(scoped, location)
        if scope not in scopes and (name := next((n for n in scoped if n in VAR_NAMES), None)):
            raise ConfigurationError(
                f'{name} is under "{scope}" in {location}, where dbt hides it from Persuadable. '
                "Move it to the top level of the vars."
            )


def check_var_names(project_directory: Path, command_line_vars: dict[str, Any]) -> None:
    """Jinja can read a var but cannot list them, so the files are read again here."""
    documents = {
        path.name: yaml.safe_load(path.read_bytes()) or {}
        for path in (project_directory / "dbt_project.yml", project_directory / "vars.yml")
        if path.exists()
    }
    host = documents["dbt_project.yml"]["name"]
    _check_vars(command_line_vars, "--vars", host, set())
    for file_name, document in documents.items():
        _check_vars(document.get("vars") or {}, file_name, host, {PACKAGE})
    for name in map(str, documents.get("vars.yml", {})):
        if _is_package_var(name):
            raise ConfigurationError(
                f"{name} is at the top of vars.yml, where dbt ignores it. Indent it under `vars:`."
            )
