"""Building a new team's log in short transactions, so that live teams never wait for long.

Between the first transaction and the last, the team has no row, head or members. Its entries lie
under an id that nothing else knows, so no page, command or job can meet half an import.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from channels_core import clock
from channels_core.errors import Conflict
from channels_core.i18n import Sentence
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log
from channels_core.models import Delivery, Head, LogRow, Member, Team
from channels_core.team_changes import check_name_is_free, create_team
from channels_core.teams.spec import TeamSpec

_DISCARDED_AT_ONCE = 200


class Stage:
    def __init__(self, spec: TeamSpec, creator: str, at: int) -> None:
        with transaction.atomic():
            team_id = create_team(spec, creator, at=at).pk
            self.log = Log(team_id)
            self.team, self._head = Team.objects.get(pk=team_id), Head.objects.get(pk=team_id)
            members = Member.objects.filter(team_id=team_id)
            self.members = {member.name: member for member in members}
            members.delete()
            for model in (Head, Team):
                model.objects.filter(pk=team_id).delete()
            # In case this process is killed.
            schedule("import.discard", str(team_id), clock.now() + clock.HOUR, team_id=team_id)

    def publish(self) -> None:
        team, log = self.team, self.log
        with transaction.atomic():
            check_name_is_free(team.name)
            team.save(force_insert=True)
            self._head.save(force_insert=True)
            Member.objects.bulk_create(self.members.values())
            log.roster_changed()
            if LogRow.objects.filter(team_id=team.pk).count() != log.seq:
                raise Conflict(Sentence("The import took over an hour and was given up."))
            log.close()


@contextmanager
def short_step() -> Iterator[None]:
    """A transaction, then as long a rest: SQLite keeps no queue, so other writers need a gap."""
    with transaction.atomic():
        began = time.monotonic()
        yield
    time.sleep(time.monotonic() - began)


def discard_unpublished(team_id: int) -> None:
    for model in (LogRow, Delivery):
        rows = model.objects.filter(team_id=team_id)
        while seqs := list(rows.values_list("seq", flat=True)[:_DISCARDED_AT_ONCE]):
            with short_step():
                if Head.objects.filter(pk=team_id).exists():
                    return
                rows.filter(seq__in=seqs).delete()
