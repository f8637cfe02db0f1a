"""Detection of misspelt and misplaced vars."""

import pytest
import yaml

from persuadable.config.var_names import check_var_names
from persuadable.errors import ConfigurationError


def check_vars(directory, project_vars=None, vars_file=None, command_line=None):
    (directory / "dbt_project.yml").write_text(
        yaml.safe_dump({"name": "shop", "vars": project_vars})
    )
    (directory / "vars.yml").write_text(yaml.safe_dump(vars_file))
    check_var_names(directory, command_line or {})


@pytest.mark.parametrize(
    ("locations", "message"),
    [
        ({"project_vars": {"persuadable": {"uplift_sed": 1}}}, 'mean "uplift_seed"'),
        ({"project_vars": {"shop": {"uplift_sed": 1}}}, 'mean "uplift_seed"'),
        ({"project_vars": {"shop": {"uplift_seed": 1}}}, 'under "shop" in dbt_project.yml'),
        ({"project_vars": {"persuadeable": {"uplift_seed": 1}}}, 'under "persuadeable"'),
        ({"vars_file": {"vars": {"uplfit_suppressions": 1}}}, 'mean "uplift_suppressions"'),
        ({"vars_file": {"uplift_seed": 1}}, "Indent it under `vars:`"),
        ({"command_line": {"Uplift-Seed": 1}}, 'mean "uplift_seed"'),
        ({"command_line": {"persuadable": {"uplift_seed": 1}}}, 'under "persuadable" in --vars'),
    ],
)
def test_var_that_dbt_would_ignore_is_rejected(tmp_path, locations, message):
    with pytest.raises(ConfigurationError, match=message):
        check_vars(tmp_path, **locations)


def test_host_project_vars_are_accepted(tmp_path):
    host_vars = {"lift_budget": 1, "upload_events": 1, "pricing": {"uplift_factor": 2}}
    check_vars(tmp_path, host_vars | {"persuadable": {"uplift_seed": 1}})
    with pytest.raises(ConfigurationError, match="uplift_factor is not a setting"):
        check_vars(tmp_path, host_vars | host_vars["pricing"])
