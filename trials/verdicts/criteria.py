"""A trial's thresholds, and the registration that seals them in the log."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from pydantic import FiniteFloat, model_validator

from channels_core.validation import FileSection


class Threshold(FileSection):
    at_least: FiniteFloat | None = None
    at_most: FiniteFloat | None = None

    @model_validator(mode="after")
    def _can_be_met_and_missed(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("give at_least or at_most")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most, so nothing could meet it")
        return self

    @property
    def limits(self) -> dict[str, float]:
        """Only the bounds that are set, as the log and the API have them."""
        return self.model_dump(exclude_none=True)

    def admits(self, value: float) -> bool:
        return (self.at_least is None or value >= self.at_least) and (
            self.at_most is None or value <= self.at_most
        )


def limits_of(criteria: Mapping[str, Threshold]) -> dict[str, dict[str, float]]:
    return {name: threshold.limits for name, threshold in criteria.items()}


class CriterionResult(NamedTuple):
    criterion: str
    threshold: Threshold
    value: float | None  # None if there was nothing to measure, which never counts as met

    @property
    def met(self) -> bool:
        return self.value is not None and self.threshold.admits(self.value)


class Registration(NamedTuple):
    """Its log record is the only copy, so the hash chain covers what a verdict is judged by."""

    team_id: int
    seq: int
    at: int
    author: str
    hash: str
    name: str
    criteria: dict[str, Threshold]
    terms: dict[str, Any]  # whatever else shapes the verdict, such as a period or the conditions
    replaces: int | None  # the earlier registration of that name, which a report must mention
