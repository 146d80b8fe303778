"""Screening's stored side, with the labels that a test chooses."""

from channels_core.log.history import head_seq
from channels_core.sql import fetch_entries
from channels_core.teams.roster import find_team
from screening.models import Finding
from screening.selectors import screened_to, status
from screening.services import store_labels
from screening.vocabulary import Label, ScreeningLabel


def screen(team_id, labels):
    """Screen up to the head. `labels` has the seqs that are not ok."""
    verdicts = [
        (entry, ScreeningLabel(Label(labels[seq]), 0.9, 0, len(entry.body)))
        for seq, entry in fetch_entries(team_id, labels).items()
    ]
    store_labels(team_id, verdicts, after=screened_to(team_id), through=head_seq(team_id))


def screening_status():
    """The screener's state, its detail and the flagged messages."""
    return [*status(), list(Finding.objects.order_by("seq").values_list("seq", flat=True))]


def screen_on_server(team, labels):
    team.server.run(_screen_by_name, team.name, list(labels.items()))


def _screen_by_name(team, labels):
    screen(find_team(team).pk, dict(labels))
