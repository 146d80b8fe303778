"""What can be asked of a new pilot."""

from typing import Annotated, Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from channels_core import clock
from channels_core.teams.spec import Name
from channels_core.validation import AnyCase, Duration, Strict, unknown_key
from channels_core.vocabulary import Mode
from trials.pilots.measures import MEASURES
from trials.verdicts.criteria import Threshold

DAY = 24 * clock.HOUR
LONGEST = 180 * DAY
USUAL_NAME, USUAL_PERIOD = "channel-rules", "14d"
# From Friday 08:00 UTC, when Asia stops work, until America has begun on Monday.
_WEEKEND = 84 * clock.HOUR


class NewPilot(Strict):
    name: Name = USUAL_NAME
    period: Duration = Field(14 * DAY, description="Such as 14d.")
    mode: Annotated[Mode, AnyCase] | None = Field(
        None, description="For the period only. Switching it takes an admin."
    )
    rounds: int | None = Field(None, ge=1, le=100, description="Equal stretches of the period.")
    criteria: dict[str, Annotated[FiniteFloat, Field(ge=0, le=1e12)]] = Field(
        {name: measure.usual for name, measure in MEASURES.items()},
        description="The most that each may be; for `messages`, the least.",
    )
    wording: bool = Field(True, description="Whether screening's flags count.")
    replace: bool = Field(False, description="End a running pilot of this name first.")

    @field_validator("criteria")
    @classmethod
    def _are_known(cls, criteria: dict[str, float]) -> dict[str, float]:
        for name in criteria.keys() - MEASURES.keys():
            raise ValueError(unknown_key(name, list(MEASURES)))
        if not criteria:
            raise ValueError("give at least one, or the verdict could not fail")
        return criteria

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.period > LONGEST:
            raise ValueError("period: it may be 180d at most")
        return self

    def thresholds(self) -> dict[str, Threshold]:
        return {
            name: measure.threshold(self.criteria[name])
            for name, measure in MEASURES.items()
            if name in self.criteria
        }


def usual_rounds(period: int) -> int:
    """As many as outlast a weekend, but never one: a team that died midway would pass."""
    return max(period // _WEEKEND, 2)
