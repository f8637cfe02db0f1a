"""Parses dbt's vars into validated settings. Each error message names the invalid var."""

import functools
import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from persuadable.config.campaigns import (
    GLOBAL_SCOPE,
    MAX_CAMPAIGNS,
    PROPENSITY_SCOPE,
    Campaign,
    list_campaigns,
    merge_campaign_values,
)
from persuadable.config.demo import DEMO_INPUTS, DEMO_VARS
from persuadable.config.settings import Settings
from persuadable.config.var_names import PACKAGE, PREFIX, check_var_names
from persuadable.errors import ConfigurationError, ErrorList, map_all
from persuadable.records import group_by
from persuadable.text import format_names, format_suggestion


@dataclass(frozen=True)
class BuildContext:
    settings: Settings
    is_demo: bool
    project_directory: Path
    output_directory: Path
    # The SQL name of each input that is a `ref` or a `source`.
    input_relations: dict[str, str]


def _validate[Model: Settings](model: type[Model], values: Mapping[str, Any], prefix: str) -> Model:
    """`prefix` comes before a key's path in the error message."""
    try:
        return model.model_validate(dict(values))
    except ValidationError as validation_error:
        # A union reports an error for each of its members, and the deepest is the most specific.
        groups = group_by(validation_error.errors(), lambda e: _get_field_path(values, e["loc"]))
        errors = (max(group, key=lambda e: len(e["loc"])) for group in groups.values())
        raise ConfigurationError(*(_format_error(e, values, prefix) for e in errors)) from None


def _format_error(error: ErrorDetails, values: Mapping[str, Any], prefix: str) -> str:
    path = ".".join(map(str, _get_key_path(values, error["loc"])))
    path = path if prefix == PREFIX else path.removeprefix("experiment.")
    reason = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        reason = f'"{error["loc"][-1]}" is required.'
    elif error["type"] != "value_error":
        choices = error.get("ctx", {}).get("expected", "").split("'")[1::2]
        reason += f", not {error['input']!r}.{format_suggestion(error['input'], choices)}"
    return f"{prefix}{path}: {reason}" if path else prefix + reason


def _validate_campaign(settings: Settings, name: str) -> None:
    try:
        values = merge_campaign_values(settings, name)
    except ValueError as error:
        raise ConfigurationError(f"uplift_campaigns.{name}: {error}") from None
    _validate(Campaign, values, f"uplift_campaigns.{name}.")


def parse_settings(values: Mapping[str, object]) -> Settings:
    """`values` holds the vars by their names without the prefix."""
    settings = _validate(Settings, values, PREFIX)
    if len(settings.campaigns) > MAX_CAMPAIGNS:
        raise ConfigurationError(
            f"uplift_campaigns has {len(settings.campaigns)} campaigns, and the limit is "
            f"{MAX_CAMPAIGNS}. Give the sends of one kind a single campaign, by a pattern."
        )
    map_all(functools.partial(_validate_campaign, settings), settings.campaigns)
    return settings


def _get_key_path(values: Any, location: tuple[int | str, ...]) -> list[int | str]:
    """The keys and indexes of an error's `location`, without pydantic's type names."""
    path = []
    for key in location:
        is_index = isinstance(values, list) and isinstance(key, int) and key < len(values)
        if is_index or (isinstance(values, Mapping) and key in values):
            path.append(key)
            values = values[key]
    return path


def _get_field_path(values: Any, location: tuple[int | str, ...]) -> str:
    """The part of `location` before the first member of a union."""
    keys = _get_key_path(values, location)
    return str(list(itertools.takewhile(keys.__contains__, location)))


def _check_version(package_version: str) -> None:
    if package_version != (library_version := version(PACKAGE)):
        raise ConfigurationError(
            f"The dbt package is version {package_version}, but the Python library is "
            f"{library_version}. Install the same version of both. In a project that "
            "`persuadable init` wrote, running it again updates the package and nothing else."
        )


def load_context(context_yaml: str) -> Any:
    return yaml.load(context_yaml, yaml.CSafeLoader)


def parse_context(context_yaml: str) -> BuildContext:
    """`context_yaml` is the output of the dbt macro `uplift_context`."""
    context = load_context(context_yaml)
    _check_version(context["package_version"])
    project_directory = Path(context["project_dir"]).resolve()
    errors = ErrorList()
    with errors.collect():
        check_var_names(project_directory, context["command_line_vars"])

    values = context["vars"]
    has_input = any(values.get(name) is not None for name in ("experiment", "events", "customers"))
    is_demo = bool(values.get("demo", context["is_standalone"])) and not has_input
    with errors.collect():
        settings = parse_settings(DEMO_VARS | values | DEMO_INPUTS if is_demo else values)
    errors.raise_if_any()
    return BuildContext(
        settings=settings,
        is_demo=is_demo,
        project_directory=project_directory,
        output_directory=project_directory / Path(settings.output_dir).expanduser(),
        input_relations=context["relations"],
    )


def parse_erase_ids(context_yaml: str) -> list[str]:
    """The ids of `uplift_erase`, which a serialised `Settings` omits."""
    return parse_settings({"erase": load_context(context_yaml)["vars"].get("erase")}).erase


def _check_name(setting: str, name: str, kind: str, names: Collection[str]) -> list[str]:
    suffix = f"{format_suggestion(name, names)} The {kind}s are {format_names(names)}."
    return [] if name in names else [f'{setting}: "{name}" is not a {kind}.{suffix}']


def check_rule_names(settings: Settings, levels: Mapping[str, Collection[str]]) -> Iterator[str]:
    """Yields a message per mistake. `levels` has each check's levels, of "warn" and "fail"."""
    for name, threshold in settings.thresholds.items():
        yield from _check_name("uplift_thresholds", name, "check", levels) or [
            f"uplift_thresholds: {name} has no {level} threshold. Remove it."
            for level in threshold.model_dump(exclude_none=True)
            if level not in levels[name]
        ]
    scopes = [GLOBAL_SCOPE, PROPENSITY_SCOPE, *(each.name for each in list_campaigns(settings))]
    for acceptance in settings.accept:
        yield from _check_name("uplift_accept", acceptance.check, "check", levels)
        yield from _check_name("uplift_accept", acceptance.scope or GLOBAL_SCOPE, "scope", scopes)
