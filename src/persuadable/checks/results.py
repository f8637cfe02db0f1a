"""What every check takes and gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from persuadable.config.campaigns import GLOBAL_SCOPE


@dataclass(frozen=True)
class CheckThreshold:
    check_name: str
    warn_at: float | None
    fail_at: float | None

    def require(self, level: Literal["warn", "fail"]) -> float:
        """The threshold of a level that the check is known to have."""
        threshold = self.warn_at if level == "warn" else self.fail_at
        assert threshold is not None, f"{self.check_name} has no {level} threshold"
        return threshold


@dataclass(frozen=True)
class CheckResult:
    """One row of a check, before `uplift_checks` adds the advice."""

    check_name: str
    subject: str
    value: float | None
    threshold: float | None
    status: str
    finding: str
    # What a failure holds back.
    scope: str = field(default=GLOBAL_SCOPE, kw_only=True)


def set_scope(scope: str, results: Iterable[CheckResult]) -> list[CheckResult]:
    return [replace(result, scope=scope) for result in results]
