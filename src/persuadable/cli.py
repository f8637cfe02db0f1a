"""`persuadable init DIRECTORY [FILE]`: writes a small dbt project that contains the package."""

import argparse
import json
import os
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

import jinja2

from persuadable.drafting.draft import Draft
from persuadable.drafting.files import draft_input
from persuadable.errors import OutputError, PersuadableError
from persuadable.warehouse.protocol import WarehouseError

PACKAGE_DIRECTORY_NAME = "persuadable_dbt"
KINDS = {"experiment": "a campaign", "events": "an event log"}


def _quote(value: object) -> str:
    """JSON is valid YAML, and keeps any column name on one line."""
    return json.dumps(value, ensure_ascii=False)


def _render_project_file(draft: Draft | None, file: str, column_names: list[str]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("persuadable", "."),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quote"] = _quote
    template = environment.get_template("project_template.yml.jinja")
    return template.render(input=draft, file=file, column_names=column_names)


def _describe_draft(draft: Draft, file: Path) -> str:
    lines = [f"{file.name} looks like {KINDS[draft.name]}, so it is uplift_{draft.name}:"]
    for key, choice in (draft.columns | draft.settings).items():
        mark = " (guess)" if choice.is_guess else ""
        lines.append(f"  {f'{key}: {_quote(choice.value)}{mark}':<40}  {choice.evidence}")
    if questions := draft.open_columns | draft.open_settings:
        lines += ["Left for you to set:", *(f"  {key}: {hint}" for key, hint in questions.items())]
    return "\n".join(lines)


def write_project(directory: Path, file: Path | None) -> str:
    """Creates a project in `directory`, or updates its package. Returns the message to print."""
    package_directory = directory / PACKAGE_DIRECTORY_NAME
    project_file, marker_file = directory / "dbt_project.yml", package_directory / ".from_init"
    if project_file.exists() and (file or not marker_file.exists()):
        raise OutputError(f"{project_file} exists, and is not overwritten. Name a new directory.")
    draft, column_names = draft_input(file) if file else (None, [])
    source = Path(str(distribution("persuadable").locate_file(PACKAGE_DIRECTORY_NAME)))
    # The second copy makes `dbt deps` optional. That command replaces it with a link to the first.
    for destination in (package_directory, directory / "dbt_packages/persuadable"):
        if not destination.is_symlink():
            shutil.rmtree(destination, ignore_errors=True)
            shutil.copytree(source, destination, ignore=shutil.ignore_patterns("__pycache__"))
    marker_file.touch()
    if project_file.exists():
        return f"Updated the package in {directory}. Its settings are unchanged."
    path = os.path.relpath(file.resolve(), directory.resolve()) if file else ""
    project_file.write_text(_render_project_file(draft, path, column_names), encoding="utf-8")
    if not (packages_file := directory / "packages.yml").exists():
        packages_file.write_text(f"packages:\n  - local: {PACKAGE_DIRECTORY_NAME}\n")
    if not (directory / "profiles.yml").exists():
        shutil.copy(source / "profiles.yml", directory)
    message = f"Wrote {project_file}. Review its settings, then run dbt build in {directory}."
    return f"{_describe_draft(draft, file)}\n{message}" if draft and file else message


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="persuadable", description="Creates a project. Run it with dbt."
    )
    init = parser.add_subparsers(required=True).add_parser("init", help="write a new project")
    init.add_argument("directory", type=Path)
    init.add_argument("file", type=Path, nargs="?", help="a campaign or an event log to start from")
    arguments = parser.parse_args()
    try:
        print(write_project(arguments.directory, arguments.file))
    except (PersuadableError, WarehouseError, OSError) as error:
        sys.exit(str(error))
