"""Joins each treated arm of a model with its costs from the settings."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from persuadable.config.campaigns import Campaign
from persuadable.experiment.arms import resolve_by_arm
from persuadable.experiment.costs import check_costs
from persuadable.store.registry import ModelVersion
from persuadable.uplift.model import UpliftModel


@dataclass(frozen=True)
class ModelArm:
    arm: str
    learner: str
    calibration: str
    control_mean: float
    persuadable_from: float | None
    sleeping_dog_up_to: float | None
    small_effect_above_mean: float
    small_effect_below_mean: float
    contact_cost: float | None
    coupon_cost: float
    harm_cost: float
    arm_number: int


def get_excluded_arms(version: ModelVersion) -> dict[str, str]:
    """The treated arms that were too small to model, with the reason for each."""
    return json.loads(version.data)["arms_left_out"]


def list_model_arms(
    version: ModelVersion, settings: Campaign, harm_costs: Mapping[str, float]
) -> list[ModelArm]:
    """Raises `ConfigurationError` if a cost map does not match the model's arms."""
    model = UpliftModel.model_validate_json(version.served_fit)
    contact_costs = resolve_by_arm(settings.contact_cost, model.arms)
    coupon_costs = resolve_by_arm(settings.coupon_cost, model.arms)
    check_costs(settings, model.arms, get_excluded_arms(version))
    return [
        ModelArm(
            arm=arm,
            learner=model.learner,
            calibration=arm_model.calibrator.method,
            control_mean=model.control_mean,
            persuadable_from=arm_model.persuadable_from,
            sleeping_dog_up_to=arm_model.sleeping_dog_up_to,
            small_effect_above_mean=arm_model.small_effect_above_mean,
            small_effect_below_mean=arm_model.small_effect_below_mean,
            contact_cost=contact_costs[arm],
            coupon_cost=coupon_costs[arm] or 0,
            harm_cost=harm_costs.get(arm, 0),
            arm_number=index,
        )
        for index, (arm, arm_model) in enumerate(model.arms.items())
    ]
