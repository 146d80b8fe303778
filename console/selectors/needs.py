from django.db.models import Case, When

from channels_core.models import Need
from channels_core.needs import OVERDUE, open_needs
from web.registry import is_blocking, pages


def list_needs(team_id: int, limit: int) -> list[Need]:
    """Those that block an agent first, then oldest first."""
    blocking = When(reason__in=list(filter(is_blocking, pages().need_kinds)), then=0)
    return list(open_needs(team_id).order_by(Case(blocking, default=1), "seq")[:limit])


def count_needs(team_id: int, limit: int) -> int:
    return open_needs(team_id)[:limit].count()


def newest_overdue(team_id: int) -> Need | None:
    return open_needs(team_id).filter(reason=OVERDUE).last()
