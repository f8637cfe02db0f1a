"""State written in format 1 must open, whole, in every later release. Never regenerate it."""

import pandas as pd
import pytest
from format_1 import FIXTURE_PATHS, create_format_1_project

# What a format 1 build leaves besides the state, in the parts that the migration reads or drops.
OLD_MODELS = """
create table uplift_run as select 'fixture' as dataset;
create table uplift_row_counts as select 'events' as input_name, 20000 as row_count;
create table uplift_opt_outs as
    select range::varchar as customer_id, 'suppressed' as reason from range(100, 200);
create table uplift_cache_features as select '5' as customer_id;
create view uplift_raw_events as from uplift_cache_features;
create table uplift_notes as select 'of the host' as note;
"""


def assert_state_is_whole(project):
    assert len(FIXTURE_PATHS) == 7
    for path in FIXTURE_PATHS:
        stored = pd.read_parquet(path)
        assert len(stored)
        current = project.query(f"from {path.stem} order by created_at").head(len(stored))
        assert current.created_at.tolist() == sorted(stored.created_at)


def test_format_1_opens_and_scores_as_it_did(tmp_path):
    project = create_format_1_project(tmp_path)
    project.build()
    scores = project.read_file("scores")
    assert scores.uplift.sum() == pytest.approx(316.3549906, rel=1e-6)
    assert project.read_file("propensity").propensity.sum() == pytest.approx(231.1359471, rel=1e-6)
    assert len(project.read_file("contact_log")) == 1_499
    assert "5" not in set(scores.customer_id)
    assert_state_is_whole(project)
    (erasures,) = (path for path in FIXTURE_PATHS if "erasures" in path.stem)
    unkeyed = set(pd.read_parquet(erasures).id_hash)
    assert not unkeyed & set(project.query("from uplift_state_erasures").id_hash)


def test_the_upgrade_keeps_the_last_opt_outs_and_drops_the_old_private_relations(tmp_path):
    project = create_format_1_project(tmp_path)
    project.query(OLD_MODELS)
    project.run_model("erasure")
    assert len(project.query("from uplift_state_opt_outs where input_name = 'suppressions'")) == 100
    assert project.query("from uplift_state_input_sizes").row_count.tolist() == [20_000]
    relations = project.query("show tables").name
    assert set(relations[~relations.str.match("uplift_state_|stg_")]) == {
        "uplift_erasure",
        "uplift_notes",
    }


def test_state_in_a_hosts_own_schema_moves_to_the_targets(tmp_path):
    project = create_format_1_project(tmp_path, schema="main_uplift")
    project.create_host(models={"persuadable": {"+schema": "uplift"}})
    project.run_model("erasure")
    assert_state_is_whole(project)
    assert not project.query("show tables from main_uplift").name.str.contains("state").any()
