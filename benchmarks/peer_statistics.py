"""Scoring, a readout and PSI by the usual libraries, each from a Parquet file.

Runs in the peers' own environment: peer_statistics.py JOB FILE...
"""

import json
import sys
import time
from typing import Any

import pandas as pd


def score(experiment: str, customers: str) -> dict[str, float]:
    from lightgbm import LGBMClassifier

    train = pd.read_parquet(experiment)
    features = train.filter(regex="^x").columns
    models = [
        LGBMClassifier(verbose=-1).fit(arm[features], arm.converted)
        for _, arm in train.groupby("arm")
    ]
    started = time.perf_counter()
    rows = pd.read_parquet(customers)
    control, treated = (model.predict_proba(rows[features])[:, 1] for model in models)
    rows[["customer_id"]].assign(
        control=control, treated=treated, uplift=treated - control
    ).to_parquet(f"{customers}.scored")
    return {"seconds": time.perf_counter() - started, "answer": len(rows)}


def run_readout(experiment: str) -> dict[str, float]:
    import numpy as np
    import tea_tasting as tt

    started = time.perf_counter()
    metrics = {name: tt.Mean(name) for name in ("converted", "revenue")}
    resampled = {
        f"{name}_bootstrap": tt.Bootstrap(
            name, np.mean, n_resamples=1_000, method="percentile", batch=50
        )
        for name in metrics
    }
    result = tt.Experiment(metrics | resampled, variant="arm").analyze(
        pd.read_parquet(experiment), "control"
    )
    return {"seconds": time.perf_counter() - started, "answer": result["revenue"].effect_size}


def compute_psi(experiment: str, customers: str) -> dict[str, float]:
    from evidently import Report
    from evidently.metrics import ValueDrift

    started = time.perf_counter()
    reference, rows = (pd.read_parquet(path).filter(regex="^x") for path in (experiment, customers))
    report = Report(
        [ValueDrift(column=name, method="psi") for name in reference], include_tests=False
    )
    weeks = [
        report.run(rows[start : start + 250_000], reference).dict()
        for start in range(0, len(rows), 250_000)
    ]
    return {
        "seconds": time.perf_counter() - started,
        "answer": max(metric["value"] for week in weeks for metric in week["metrics"]),
    }


if __name__ == "__main__":
    jobs: dict[str, Any] = {"score": score, "readout": run_readout, "psi": compute_psi}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
