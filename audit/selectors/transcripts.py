"""Reading an imported team: its transcript, and what the file held beside the messages."""

from django.db.models import Q

from audit.selectors.log import first_entry
from audit.transcripts.formats.fivewire_export import entry_to_line
from audit.transcripts.plan import rename_members
from audit.transcripts.transcript import (
    FIELDS_RECORD,
    NOTE_RECORD,
    STARTING_PROMPT,
    Line,
    Transcript,
    list_speakers,
)
from channels_core.entry import Entry, load_entries
from channels_core.errors import Conflict
from channels_core.i18n import Sentence
from channels_core.log.history import log_pages
from channels_core.models import LogRow, Member
from channels_core.sql import fetch_entries
from channels_core.teams.roster import Actor, Roster
from channels_core.validation import read_json
from channels_core.vocabulary import Role, Status


def list_messages_and_notes(team_id: int, after: int, limit: int) -> list[Entry]:
    rows = LogRow.objects.filter(team_id=team_id, seq__gt=after).order_by("seq")
    return load_entries(rows.filter(~Q(status=Status.RECORD) | Q(kind=NOTE_RECORD))[:limit])


def get_extra_fields(team_id: int, seq: int) -> str:
    following = fetch_entries(team_id, [seq + 1]).get(seq + 1)
    return following.body if following and following.kind == FIELDS_RECORD else ""


def find_starting_prompt(team_id: int, agent: str) -> Entry | None:
    notes = LogRow.objects.filter(team_id=team_id, recipient=agent, recipient_channel="")
    return first_entry(notes.filter(kind=NOTE_RECORD, data__contains=STARTING_PROMPT))


def load_transcript(roster: Roster, actor: Actor) -> Transcript:
    """The team read back as a transcript, to be re-imported under a corrected graph."""
    roster.admit(actor, Role.ADMIN)
    if not (origin := roster.imported):
        raise Conflict(Sentence("%(team)s was not imported.", team=roster.name))
    originals: dict[str, str] = origin["names"]
    by_seq: dict[int | None, Line] = {}
    for entry in (entry for page in log_pages(roster.team_id) for entry in page):
        if entry.kind == FIELDS_RECORD and entry.reply_to in by_seq and not entry.redacted:
            by_seq[entry.reply_to].extra = read_json(entry.body)
        elif source := entry.details.get("imported"):
            line = by_seq[entry.seq] = entry_to_line(entry)
            line.sender = originals.get(entry.sender, "")
            line.recipient = originals.get(entry.recipient, "")
            line.released_by = originals.get(line.released_by, "")
            line.label, line.at, line.extra = source["label"], source["at"], {}
            line.kind = None if source.get("kind_inferred") else line.kind
            line.decision = line.decision if source.get("ruled") else None
    team, lines = roster.spec.as_data(), list(by_seq.values())
    types = dict(Member.objects.filter(team_id=roster.team_id).values_list("name", "type"))
    speakers = {name: team["members"].get(name, {"type": types[name]}) for name in originals}
    members, names = rename_members(speakers, originals), list_speakers(lines)
    rules = team.get("rules", {})
    return Transcript(origin["format"], origin["entries"], lines, members, names, rules)
