"""Runs a dbt build, or a peer in its own environment, and measures it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
# A checkout of version 0.1.0 with its own .venv, which `make bench` creates.
RELEASED_ROOT = ROOT / "build/released"
# A child's peak memory starts at its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
started, code = time.perf_counter(), subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("MEASURED", time.perf_counter() - started, peak)
sys.exit(code)
"""
MODEL_PREFIX = re.compile("^((stg|int)_uplift__|uplift_)")
QUIET = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "EVIDENTLY_DISABLE_TELEMETRY": "1",
}


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float
    # A build's seconds by model, or whatever a peer printed last.
    details: dict[str, Any]

    def sum_seconds(self, models: str) -> float:
        return sum(self.details[name] for name in models.split())

    def compare(self, work: str, peer: str, other: Run) -> Timing:
        return work, peer, self.seconds, other.seconds, self.peak_megabytes, other.peak_megabytes


# The work, the peer, and each side's seconds and peak megabytes.
type Timing = tuple[str, str, float, float, float, float]
# Each build with its label.
type Builds = Iterator[tuple[str, Run]]


def _measure(command: list[Any], root: Path = ROOT, **environment: str) -> tuple[float, float, str]:
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, *command],
        cwd=root,
        env=os.environ | QUIET | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stdout)
    printed, figures = done.stdout.rsplit("MEASURED", 1)
    seconds, kilobytes = map(float, figures.split()[:2])
    return seconds, kilobytes / 1024, printed


def build(
    directory: Path,
    *arguments: str,
    root: Path = ROOT,
    environment: dict[str, str] | None = None,
    **settings: Any,
) -> Run:
    directory.mkdir(parents=True, exist_ok=True)
    variables = {
        f"uplift_{name}": v for name, v in (settings | {"output_dir": directory / "output"}).items()
    }
    seconds, peak, _ = _measure(
        [
            root / ".venv/bin/dbt",
            "build",
            *arguments,
            "--vars",
            json.dumps(variables, default=str),
        ],
        root,
        UPLIFT_DATABASE=str(directory / "warehouse.duckdb"),
        DBT_TARGET_PATH=str(directory / "target"),
        DBT_LOG_PATH=str(directory / "logs"),
        **environment or {},
    )
    nodes = json.loads((directory / "target/run_results.json").read_text())["results"]
    return Run(
        seconds,
        peak,
        {
            MODEL_PREFIX.sub("", node["unique_id"].split(".")[2]): node["execution_time"]
            for node in nodes
        },
    )


def create_project(directory: Path, model: str) -> list[str]:
    """A project of the one model `own`. Returns the arguments that make dbt build it."""
    (directory / "models").mkdir(parents=True, exist_ok=True)
    (directory / "models/own.sql").write_text(model)
    (directory / "dbt_project.yml").write_text("name: shop\nprofile: persuadable\n")
    return ["--project-dir", str(directory), "--profiles-dir", str(ROOT)]


def create_host(directory: Path, log: Path) -> list[str]:
    """As `create_project`, with this package installed, and `log` as the table `own`."""
    arguments = create_project(directory, f"{{{{ config(materialized='table') }}}} from '{log}'")
    package = directory / "dbt_packages/persuadable"
    for part in ("models", "python_models", "macros", "seeds", "tests"):
        shutil.copytree(ROOT / part, package / part, dirs_exist_ok=True)
    shutil.copy(ROOT / "dbt_project.yml", package)
    (directory / "packages.yml").write_text(f"packages: [{{local: '{ROOT}'}}]")
    return arguments


def print_builds(*functions: Callable[[Path], Builds]) -> None:
    """Runs the jobs named on the command line, or all, each in a directory of its own."""
    jobs = {function.__name__.removeprefix("build_"): function for function in functions}
    for name in sys.argv[1:] or jobs:
        with tempfile.TemporaryDirectory() as scratch:
            for label, run in jobs[name](Path(scratch)):
                slowest = sorted(run.details.items(), key=lambda item: -item[1])[:4]
                models = ", ".join(f"{model} {seconds:.0f} s" for model, seconds in slowest)
                print(
                    f"{label}: {run.seconds:.1f} s, {run.peak_megabytes:,.0f} MB ({models})",
                    flush=True,
                )


def run_peer(script: str, *arguments: Any) -> Run:
    seconds, peak, printed = _measure(
        [ROOT / ".venv-peers/bin/python", ROOT / "benchmarks" / script, *arguments]
    )
    return Run(seconds, peak, json.loads(printed.splitlines()[-1]))
