"""Builds, reads and copies the tables of a `DbtProject`."""

import shutil

import yaml
from dbt_project import ROOT, DbtProject


class NonUtcProject(DbtProject):
    """The connection's time zone is not UTC, as a host's profile may have it."""

    def invoke(self, *arguments, **settings):
        profiles = yaml.safe_load((ROOT / "profiles.yml").read_text())
        profiles["persuadable"]["outputs"]["duckdb"]["settings"]["TimeZone"] = "America/Denver"
        self.write_yaml("profiles.yml", profiles)
        return super().invoke(*arguments, "--profiles-dir", str(self.directory), **settings)


def read_table(project, name):
    return project.query(f"from {name}")


def build_table(project, name, **settings):
    """Builds the model `name` and its ancestors, and returns its rows."""
    project.build_models(name, **settings)
    return read_table(project, name)


def read_check(project, name):
    """The worst row of one check. Unlike the published file, it needs no complete build."""
    checks = read_table(project, "uplift_checks")
    return checks[checks.check_name == name].iloc[0]


def copy_project(project, directory):
    """`project` must set `dataset`, whose default depends on the path of the inputs."""
    shutil.copytree(
        project.directory, directory, dirs_exist_ok=True, ignore=shutil.ignore_patterns("target")
    )
    settings = {name: value for name, value in project.settings.items() if name != "output_dir"}
    return DbtProject(directory, **settings)
