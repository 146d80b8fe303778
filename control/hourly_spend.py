"""What was spent since a given hour, however many reports there were."""

from collections.abc import Collection
from decimal import Decimal

from channels_core import clock, sql
from control.budgets import Used, periods_at
from control.models import Spend

HOURS_KEPT = 8 * 24
_DAY = 24 * clock.HOUR
_HOURLY = "hour "


def hour_at(at: int) -> str:
    """The period of an hour's row in `Spend`."""
    return f"{_HOURLY}{clock.as_datetime(at):%Y%m%d%H}"


def forget_old_hours(team_id: int, now: int) -> None:
    hours = Spend.objects.filter(team_id=team_id, period__startswith=_HOURLY)
    hours.filter(period__lt=hour_at(now - HOURS_KEPT * clock.HOUR)).delete()


def spent_since(team_id: int, since: int, now: int) -> dict[str, Used]:
    """By subject, from the start of the hour of `since`. Who reported nothing is left out."""
    midnight = -(-(since - since % clock.HOUR) // _DAY) * _DAY
    hours = [hour_at(at) for at in range(since, midnight, clock.HOUR)]
    days = [periods_at(at)["day"] for at in range(midnight, now + 1, _DAY)]
    return spent_in(team_id, [*hours, *days])


def spent_in(team_id: int, periods: Collection[str], *subjects: str) -> dict[str, Used]:
    query = "SELECT subject, tokens, money FROM spend "
    query += f"WHERE team_id = %s AND period IN ({sql.placeholders(periods)})"
    if subjects:
        query += f" AND subject IN ({sql.placeholders(subjects)})"
    spent: dict[str, Used] = {}
    for subject, tokens, money in sql.run(query, team_id, *periods, *subjects):
        used = Used(tokens, Decimal(money) if money else None)
        spent[subject] = spent.get(subject, Used()).plus(used)
    return spent
