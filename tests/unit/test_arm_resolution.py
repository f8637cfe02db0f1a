"""Matching the arm names in the settings to the arms in the data."""

import pytest

from persuadable.config.parsing import parse_settings
from persuadable.errors import ConfigurationError
from persuadable.experiment.arms import ArmLabel, resolve_arms


def resolve_labels(arms, **keys):
    settings = parse_settings({"experiment": {"file": "a.csv"} | keys})
    return resolve_arms([ArmLabel("campaign", arm, False) for arm in arms], settings)


@pytest.mark.parametrize(
    ("arms", "keys", "message"),
    [
        (["control", "café"], {"split": {"control": 1, "mail": 1}}, 'no weight to "café"'),
        (["control", "café"], {"train_on": "spring"}, 'no experiment "spring"'),
        ([f"a{index}" for index in range(99)], {}, "over 50 arms"),
    ],
)
def test_settings_that_contradict_the_arms_raise_configuration_error(arms, keys, message):
    with pytest.raises(ConfigurationError, match=message):
        resolve_labels(arms, **keys)


@pytest.mark.parametrize(("arms", "control"), [(["No", "Yes"], False), (["0.0", "1.0"], 0)])
def test_control_that_yaml_retyped_matches_its_arm(arms, control):
    assert [arm.is_control for arm in resolve_labels(arms, control=control)] == [True, False]
