"""An imported team read back as a transcript, to be sorted again under a corrected graph."""

from audit.importing.formats.own_export import line_of
from audit.importing.planning import renamed
from audit.importing.transcript import FIELDS, Line, Transcript, speakers_of
from channels_core.errors import Conflict
from channels_core.i18n import Sentence
from channels_core.log.history import log_pages
from channels_core.models import Member
from channels_core.teams.roster import Actor, Roster
from channels_core.validation import read_json
from channels_core.vocabulary import Role


def stored_transcript(roster: Roster, actor: Actor) -> Transcript:
    roster.admit(actor, Role.ADMIN)
    if not (origin := roster.imported):
        raise Conflict(Sentence("%(team)s was not imported.", team=roster.name))
    originals: dict[str, str] = origin["names"]
    lines: dict[int | None, Line] = {}
    for entry in (entry for page in log_pages(roster.team_id) for entry in page):
        if entry.kind == FIELDS and entry.reply_to in lines and not entry.redacted:
            lines[entry.reply_to].rest = read_json(entry.body)
        elif was := entry.details.get("imported"):
            line = lines[entry.seq] = line_of(entry)
            line.sender = originals.get(entry.sender, "")
            line.recipient = originals.get(entry.recipient, "")
            line.released_by = originals.get(line.released_by, "")
            line.label, line.at, line.rest = was["label"], was["at"], {}
            line.kind = None if was.get("kind_inferred") else line.kind
            line.ruling = line.ruling if was.get("ruled") else None
    team = roster.spec.as_data()
    types = dict(Member.objects.filter(team_id=roster.team_id).values_list("name", "type"))
    members = {
        original: renamed(team["members"].get(name, {"type": types[name]}), originals)
        for name, original in originals.items()
    }
    found = list(lines.values())
    return Transcript(
        origin["format"],
        origin["entries"],
        found,
        members,
        speakers_of(found),
        team.get("rules", {}),
    )
