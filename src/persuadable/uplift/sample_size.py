"""The minimum data with which an arm can be modelled."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.errors import InsufficientDataError

MIN_CUSTOMERS = 200
MIN_OUTCOMES = 25


def check_arm_size(subject: str, outcome: np.ndarray, is_binary: bool) -> str | None:
    """Why the arm that `subject` names is too small, or None."""
    nonzero_count = np.count_nonzero(outcome)
    minority_count = min(nonzero_count, len(outcome) - nonzero_count)
    outcome_count = minority_count if is_binary else nonzero_count
    if len(outcome) >= MIN_CUSTOMERS and outcome_count >= MIN_OUTCOMES:
        return None
    return (
        f"{subject} has {len(outcome):,} customers, of whom {nonzero_count:,} converted. "
        f"A model needs {MIN_CUSTOMERS} an arm, with {MIN_OUTCOMES} who converted"
        + (f" and {MIN_OUTCOMES} who did not." if is_binary else ".")
    )


def select_trainable_arms(rows: pa.Table, is_binary: bool) -> tuple[list[str], dict[str, str]]:
    """The treated arms that are large enough, and the reason for excluding each other one."""
    control_outcome = rows["outcome"].filter(rows["is_control"]).to_numpy()
    if reason := check_arm_size("The control arm", control_outcome, is_binary):
        raise InsufficientDataError(reason)
    treated = rows.select(["arm", "outcome"]).filter(pc.invert(rows["is_control"]))
    arms, excluded = [], {}
    for arm in sorted(treated["arm"].unique().to_pylist()):
        outcome = treated.filter(pc.field("arm") == arm)["outcome"].to_numpy()
        if reason := check_arm_size(f'Arm "{arm}"', outcome, is_binary):
            excluded[arm] = reason
        else:
            arms.append(arm)
    if not arms:
        raise InsufficientDataError(
            next(iter(excluded.values()), "No treated customer has an outcome.")
        )
    return arms, excluded
