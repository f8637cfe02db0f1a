"""Runs the real dbt in this process, with everything that it writes kept in one directory."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import duckdb
import pandas as pd
import yaml
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

ROOT = Path(__file__).parents[2]
PACKAGE_PATHS = ["dbt_project.yml", "models", "python_models", "macros", "seeds", "analyses"]
PROGRESS_LINE = re.compile(r".*\d+ of \d+ (START|OK|PASS|SKIP).*\n")


@dataclass(frozen=True)
class Invocation:
    success: bool
    log: str


def _build_environment(directory, project_directory):
    return {
        "UPLIFT_DATABASE": str(directory / "warehouse.duckdb"),
        "DBT_PROJECT_DIR": str(project_directory),
        "DBT_PROFILES_DIR": str(project_directory),
        "DBT_TARGET_PATH": str(directory / "target"),
        "DBT_LOG_PATH": str(directory / "logs"),
        "DBT_USE_COLORS": "false",
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        "DO_NOT_TRACK": "1",
    }


def _invoke(arguments, directory, project_directory, manifest=None, callbacks=()):
    environment = _build_environment(directory, project_directory)
    environment |= {"DBT_LOG_LEVEL": "none", "DBT_LOG_LEVEL_FILE": "none"}
    with mock.patch.dict(os.environ, environment):
        try:
            return dbtRunner(manifest, list(callbacks)).invoke(arguments)
        finally:
            DuckDBConnectionManager.close_all_connections()


@functools.cache
def parse_package(has_events=True):
    """Parsed once for each process. Only a `ref` input or a var of a config changes the graph."""
    arguments = ["parse"] if has_events else ["parse", "--vars", "uplift_demo: false"]
    with tempfile.TemporaryDirectory() as directory:
        result = _invoke(arguments, Path(directory), ROOT)
    assert result.success, result.exception
    return result.result


class DbtProject:
    """`settings` are vars without their prefix, and each invocation can override them."""

    def __init__(self, directory, **settings):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.project_directory = ROOT
        self.output = self.directory / "output"
        self.warehouse = self.directory / "warehouse.duckdb"
        self.settings = {"output_dir": self.output} | settings
        # Called with the message of each log event.
        self.listeners = []

    def create_host(self, **project):
        """Makes the directory someone else's project, with this one among its packages."""
        self.project_directory = self.directory
        shutil.copytree(
            ROOT,
            self.directory / "dbt_packages/persuadable",
            ignore=lambda parent, names: (
                set(names) - set(PACKAGE_PATHS) if parent == str(ROOT) else ()
            ),
        )
        for path in (ROOT / "tests").glob("*.sql"):
            (tests := self.directory / "dbt_packages/persuadable/tests").mkdir(exist_ok=True)
            shutil.copy(path, tests)
        (self.directory / "models").mkdir()
        self.write_yaml("packages.yml", {"packages": [{"local": str(ROOT)}]})
        self.write_yaml("dbt_project.yml", {"name": "shop", "profile": "persuadable"} | project)
        shutil.copy(ROOT / "profiles.yml", self.directory)
        return self

    def write_yaml(self, name, content):
        (self.directory / name).write_text(yaml.safe_dump(content))

    def _add_vars(self, arguments, settings):
        variables = {
            f"uplift_{name}": value
            for name, value in (self.settings | settings).items()
            if value is not None
        }
        return [*arguments, "--vars", json.dumps(variables, default=str)]

    def invoke(self, *arguments, **settings):
        messages = []

        def record_event(event):
            if event.info.level != "debug":
                messages.append(event.info.msg)
                for listener in self.listeners:
                    listener(event.info.msg)

        names = {name for name, value in (self.settings | settings).items() if value is not None}
        has_events = bool(names & {"events", "erase"} or not names & {"experiment", "customers"})
        result = _invoke(
            self._add_vars(arguments, settings),
            self.directory,
            self.project_directory,
            parse_package(has_events) if self.project_directory == ROOT else None,
            [record_event],
        )
        return Invocation(result.success, "\n".join(messages))

    def run(self, *arguments, succeeds=True, **settings):
        """Returns the log."""
        invocation = self.invoke(*arguments, **settings)
        assert invocation.success == succeeds, PROGRESS_LINE.sub("", invocation.log)
        return invocation.log

    def build(self, **settings):
        return self.run("build", **settings)

    def run_model(self, name, **settings):
        """The runbook's way to confirm or erase. It loads no seeds."""
        return self.run("run", "--select", f"+uplift_{name}", **settings)

    def build_models(self, *names, **settings):
        """Builds only these models, by their full names, and their ancestors."""
        selection = [f"+{name}" for name in names]
        return self.run(
            "build", "--indirect-selection", "empty", "--select", *selection, **settings
        )

    def write_input(self, name, rows, file_name=None, **keys):
        """Saves `rows` as the input `name`, and adds `keys` to its settings."""
        path = self.directory / (file_name or f"{name}.csv")
        rows.to_parquet(path) if path.suffix == ".parquet" else rows.to_csv(path, index=False)
        self.settings[name] = (self.settings.get(name) or {}) | {"file": path} | keys
        return path

    def read_file(self, name):
        return pd.read_parquet(self.output / f"uplift_{name}.parquet")

    def query(self, sql):
        with duckdb.connect(self.warehouse) as connection:
            return connection.execute(sql).df()

    def get_check(self, name):
        """The worst row of one check."""
        checks = self.read_file("checks")
        return checks[checks.check_name == name].iloc[0]


class DbtProcess(DbtProject):
    """Runs each command in a process of its own, as a user's shell does."""

    def __init__(self, directory, **settings):
        super().__init__(directory, **settings)
        self.environment = {}

    def start(self, *arguments, **settings):
        environment = _build_environment(self.directory, self.project_directory)
        return subprocess.Popen(
            [
                Path(sys.executable).with_name("dbt"),
                # `dbt retry` repeats the vars of the command that failed.
                *(arguments if "retry" in arguments else self._add_vars(arguments, settings)),
            ],
            cwd=self.project_directory,
            env=os.environ | environment | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def invoke(self, *arguments, **settings):
        with self.start(*arguments, **settings) as process:
            log = process.communicate()[0]
        return Invocation(process.returncode == 0, log)
