"""For `server.run`: what no route can set up or see."""

import re

from django.apps import apps

from audit.services.imports import import_team as store
from audit.transcripts.plan import plan_import
from channels_core.log.transaction import open_log
from channels_core.messages.receipts import dead_letter as give_up
from channels_core.models import LogRow
from channels_core.needs import open_needs
from channels_core.team_changes import edit_team
from channels_core.teams.roster import find_team, server_actor
from tests.audit.transcripts.samples import read


def add_members(team, members):
    with open_log(find_team(team).pk) as log:
        edit_team(log, server_actor(log.team_id), lambda data: data["members"].update(members))


def import_team(team, transcript):
    store(plan_import(read(transcript), team, "owner"), "history.json", "owner")


def dead_letter(team, recipient, seq):
    with open_log(find_team(team).pk) as log:
        give_up(log, recipient, seq)


def newest_need(team):
    return open_needs(find_team(team).pk).last().pk


def head(team):
    return LogRow.objects.filter(team__name=team).latest("seq").seq


def logged_since(team, seq):
    rows = LogRow.objects.filter(team__name=team, seq__gt=seq)
    return list(rows.values_list("sender", "kind"))


def rows_matching(pattern):
    rows = (
        f"{model.__name__}: {row}"
        for model in apps.get_models()
        for row in model.objects.values_list()
    )
    return [row for row in rows if re.search(pattern, row)]
