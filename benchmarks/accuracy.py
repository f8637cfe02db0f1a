"""The error of `auto`, through `dbt build`, beside the peers on the same rows.

accuracy.py [--seeds N] [--generators DIRECTORY] [SUITE ...]

The suites `acic` and `external` need DIRECTORY, with the scripts acic.py and worlds.py. Each takes
a name, a seed and a directory, and writes experiment.parquet, customers.parquet and truth.parquet.
"""

import argparse
import functools
import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from harness import ROOT, build, run_peer
from worlds import AMOUNTS, COUNTS, DEVELOPMENT, FUNNELS, UNSEEN

OWN_SUITES = {
    "unseen": UNSEEN,
    "counts": COUNTS,
    "amounts": AMOUNTS,
    "funnels": FUNNELS,
    "development": DEVELOPMENT,
}
EXTERNAL_SUITES = {
    "acic": ("acic.py", "1 4 5 6"),
    "external": ("worlds.py", "step four_types rare small_control no_effect interaction"),
}
ECONOMICS = {"value_per_conversion": 50, "contact_cost": 0.05}
# The peers take hours, and their errors change only with their code and their input.
PEER_CACHE = ROOT / "build/peer_errors"

# Takes a seed and the directory to write to.
type Writer = Callable[[int, Path], object]


def run_generator(script: Path, name: str, seed: int, directory: Path) -> None:
    subprocess.run([sys.executable, script, name, str(seed), directory], check=True)


def list_worlds(suite: str, generators: Path) -> dict[str, Writer]:
    if suite in OWN_SUITES:
        return {name: world.write for name, world in OWN_SUITES[suite].items()}
    script, names = EXTERNAL_SUITES[suite]
    if not (path := generators / script).exists():
        sys.exit(f"The suite {suite} needs {path}. Give its directory as --generators.")
    return {name: functools.partial(run_generator, path, name) for name in names.split()}


def measure_peers(world: Path) -> dict[str, float]:
    sources = [ROOT / "benchmarks" / name for name in ("peer_learners.py", "peers.txt")]
    content = b"".join(path.read_bytes() for path in [*sources, *sorted(world.glob("*.parquet"))])
    if not (path := PEER_CACHE / f"{hashlib.sha256(content).hexdigest()}.json").exists():
        PEER_CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(run_peer("peer_learners.py", world).details))
    return {name: result["error"] for name, result in json.loads(path.read_text()).items()}


def measure_product(world: Path, **options: object) -> tuple[float, int]:
    """The error of `auto`, and the length of its list. `options` extend `uplift_experiment`."""
    rows = pd.read_parquet(world / "experiment.parquet")
    share = round((rows.arm != "control").mean() * 20) / 20
    split = {"email": share, "control": 1 - share}
    with tempfile.TemporaryDirectory() as directory:
        build(
            Path(directory),
            experiment={"file": world / "experiment.parquet", "features": ["x*"], "split": split}
            | options,
            customers={"file": world / "customers.parquet"},
            outcome="converted" if "converted" in rows else "revenue",
            **ECONOMICS if "visit" in rows else {},
        )
        scores, contacts = (
            pd.read_parquet(f"{directory}/output/uplift_{name}.parquet")
            for name in ("scores", "contacts")
        )
    scores = scores.merge(pd.read_parquet(world / "truth.parquet"))
    return np.sqrt(((scores.uplift - scores.true_uplift) ** 2).mean()), len(contacts)


def measure_errors(write: Writer, seed: int) -> dict[str, float]:
    """In points for a rate. In a funnel world, the only peer is `auto` without the visits."""
    with tempfile.TemporaryDirectory() as directory:
        write(seed, world := Path(directory))
        columns = pq.read_schema(world / "experiment.parquet").names
        if "visit" in columns:
            error, contact_count = measure_product(world, metrics=["visit"])
            plain_error = measure_product(world)[0]
            return {"auto": 100 * error, "without": 100 * plain_error, "lists": contact_count > 0}
        errors = {"auto": measure_product(world)[0]} | measure_peers(world)
        return {name: (100 if "converted" in columns else 1) * e for name, e in errors.items()}


def print_suite(suite: str, worlds: dict[str, Writer], seed_count: int) -> None:
    table = pd.DataFrame(
        pd.DataFrame(measure_errors(write, seed) for seed in range(seed_count)).mean().rename(name)
        for name, write in worlds.items()
    )
    table["of_best_peer"] = table.auto / table.drop(columns=["auto", "lists"], errors="ignore").min(
        axis=1
    )
    print(f"{suite}: root mean squared error against the true uplift, over {seed_count} seeds")
    print(table.round(2).to_string())
    print(f"Geometric mean: {np.exp(np.log(table.of_best_peer).mean()):.2f}\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("suites", nargs="*", choices=[*EXTERNAL_SUITES, *OWN_SUITES])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--generators", type=Path, default=ROOT.parent / "shared/tools")
    arguments = parser.parse_args()
    available = [s for s, (f, _) in EXTERNAL_SUITES.items() if (arguments.generators / f).exists()]
    for name in arguments.suites or [*available, *OWN_SUITES]:
        print_suite(name, list_worlds(name, arguments.generators), arguments.seeds)
