"""Everything that waits on a human: the items under "Needs you"."""

from collections.abc import Iterable

from django.db.models import QuerySet

from channels_core.errors import Conflict, NotFound
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.models import Need
from channels_core.teams.roster import Actor
from channels_core.vocabulary import Role

QUESTION, BLOCKER, OVERDUE = "question", "blocker", "overdue"
DEAD, CREDENTIAL = "dead", "credential"


def open_needs(team_id: int) -> QuerySet[Need]:
    return Need.objects.filter(team_id=team_id, closed_at=None).order_by("seq")


def open_need(log: Log, reason: str, seq: int, member: str) -> None:
    Need.objects.create(
        team_id=log.team_id, seq=seq, reason=reason, member=member, opened_at=log.now
    )


def close_needs(log: Log, seqs: Iterable[int], *reasons: str) -> None:
    open_needs(log.team_id).filter(seq__in=seqs, reason__in=reasons).update(closed_at=log.now)


def dismiss_need(log: Log, actor: Actor, need_id: int) -> None:
    log.roster.admit(actor, Role.OPERATOR)
    need = open_needs(log.team_id).filter(pk=need_id).first()
    if need is None:
        raise NotFound(Sentence("Nothing is waiting under the id %(id)s.", id=need_id))
    if need.reason in ("approval", "loop"):
        raise Conflict(
            Sentence("An agent waits on this, so it takes a decision and cannot be dismissed.")
        )
    close_needs(log, [need.seq], need.reason)
    log.record("need.dismissed", actor.name, need.member, ref=need.seq, body=need.reason)
