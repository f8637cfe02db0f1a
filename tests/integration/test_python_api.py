"""The public names, their documentation page, and the published model against its own table."""

import pickle
import re
import shutil
import subprocess
import sys
from typing import get_args

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from dbt_project import ROOT, DbtProject

import persuadable
from persuadable import load_model
from persuadable.config.settings import Settings
from persuadable.errors import ConfigurationError, StateError
from persuadable.uplift.learners import create_learner


def simulate_customers(prefix, size, random):
    return pd.DataFrame(
        {
            "customer_id": [f"{prefix}{index}" for index in range(size)],
            "Recency": random.integers(1, 13, size),
            "basket": np.where(random.random(size) < 0.1, np.nan, random.lognormal(3, 1, size)),
            "channel": random.choice(["web", "phone", "7", None], size),
        }
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    random, project = np.random.default_rng(0), DbtProject(tmp_path_factory.mktemp("api"))
    rows = simulate_customers("c", 9_000, random)
    rows["arm"] = random.choice(["control", "email", "letter"], len(rows))
    effect = 0.3 * (rows.arm == "email") * (rows.Recency <= 4)
    effect += 0.3 * (rows.arm == "letter") * (rows.channel == "7")
    rows["converted"] = random.random(len(rows)) < 0.1 + 0.1 * (rows.basket > 20) + effect
    project.write_input("experiment", rows, features=["Recency", "basket", "channel"])
    project.write_input("customers", simulate_customers("n", 500, random))
    project.build()
    return project


@pytest.fixture(scope="module")
def customers(project):
    return pd.read_csv(project.settings["customers"]["file"])


def test_the_published_model_gives_the_published_scores(project, customers):
    model = load_model(project.output)
    scores = project.read_file("scores").pivot(index="customer_id", columns="arm", values="uplift")
    expected = scores.loc[customers.customer_id, model.arms_].to_numpy()
    assert (np.ptp(expected, axis=0) > 0.2).all()
    np.testing.assert_allclose(model.predict(customers), expected, atol=1e-9)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(customers), expected)
    assert model.predict(customers[:0]).shape == (0, 2)


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: rows.astype("str"),
        lambda rows: rows.astype("category"),
        lambda rows: rows.convert_dtypes(),
        lambda rows: rows.convert_dtypes(dtype_backend="pyarrow"),
        lambda rows: rows.rename(columns=str.upper).iloc[:, ::-1].set_index(rows.index[::-1]),
        lambda rows: rows.assign(channel=" " + rows.channel),
        lambda rows: rows.assign(channel=rows.channel.astype(object).replace("7", 7.0)),
    ],
)
def test_dtypes_and_spellings_do_not_change_a_score(project, customers, convert):
    model = load_model(project.output)
    np.testing.assert_allclose(model.predict(convert(customers)), model.predict(customers))


def test_an_unreadable_value_is_missing_with_a_warning(project, customers):
    model, rows = load_model(project.output), customers.astype("str")
    rows.loc[0, "basket"] = "lots"
    with pytest.warns(UserWarning, match='basket is "lots"'):
        actual = model.predict(rows)
    np.testing.assert_array_equal(actual[0], model.predict(customers.assign(basket=np.nan))[0])


def test_a_missing_column_is_named(project, customers):
    with pytest.raises(ConfigurationError, match='no column "basket"'):
        load_model(project.output).predict(customers.drop(columns="basket"))


def test_a_directory_without_a_readable_model_is_refused(project, tmp_path):
    with pytest.raises(StateError, match=r"no uplift_scores\.parquet"):
        load_model(tmp_path)
    shutil.copytree(project.output, output := tmp_path / "output")
    (path,) = output.glob(".persuadable/models/*.parquet")
    pq.read_table(path).to_pandas().assign(format_version=99).to_parquet(path)
    with pytest.raises(StateError, match="Upgrade Persuadable"):
        load_model(output)
    path.unlink()
    with pytest.raises(StateError, match="run `dbt build`"):
        load_model(output)


def test_every_learner_is_exported():
    for name in get_args(Settings.model_fields["learner"].annotation):
        learner_type = type(create_learner(name))
        assert getattr(persuadable, learner_type.__name__) is learner_type


def test_the_documentation_runs_without_dbt(project):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assertions = """
import sys
assert not [name for name in sys.modules if name.startswith("dbt")]
assert np.abs(uplift - 0.15 * (X_test.recency <= 4)).mean() < 0.02
assert curve.qini_interval[0] > 0 and low < difference < high
assert [text.get_text() for text in axes.get_legend().get_texts()][-1] == "random"
assert scores.shape == (len(X_test), 2)
"""
    script = "\n".join([*blocks, assertions])
    subprocess.run([sys.executable, "-W", "error", "-c", script], cwd=project.directory, check=True)
    assert (project.directory / "qini.png").stat().st_size > 10_000
