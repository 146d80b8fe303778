"""Amounts spent, their periods, and how they stand against a budget."""

from decimal import Decimal
from typing import Any, Final, Literal, NamedTuple, TypeVar

from channels_core import clock
from channels_core.teams.safeguards import Budget

TEAM = ""  # the subject that stands for the whole team
Level = Literal["ok", "low", "spent"]
OK: Final = "ok"
LOW: Final = "low"
SPENT: Final = "spent"
HOURLY = "hour "
_LOW_SHARE = Decimal("0.8")
Amount = TypeVar("Amount", bound=Any)


class Used(NamedTuple):
    """None is unknown, which is not zero."""

    tokens: int | None = None
    money: Decimal | None = None

    def plus(self, other: "Used") -> "Used":
        return Used(_sum(self.tokens, other.tokens), _sum(self.money, other.money))

    def share_of(self, budget: Budget | None) -> Decimal | None:
        pairs = zip(self, (budget.tokens, budget.money), strict=True) if budget else ()
        shares = [
            Decimal(used or 0) / limit if limit else Decimal(1)
            for used, limit in pairs
            if limit == 0 or (limit and used is not None)
        ]
        return max(shares, default=None)

    def level_in(self, budget: Budget | None) -> Level:
        share = self.share_of(budget) or 0
        return SPENT if share >= 1 else LOW if share >= _LOW_SHARE else OK


def _sum(one: Amount | None, other: Amount | None) -> Amount | None:
    return other if one is None else one + (other or 0)


def periods_at(now: int) -> dict[str, str]:
    day = clock.as_datetime(now).date().isoformat()
    return {"total": "total", "day": day, "month": day[:7]}


def hour_at(at: int) -> str:
    """The period of an hour's row in `Spend`."""
    return f"{HOURLY}{clock.as_datetime(at):%Y%m%d%H}"
