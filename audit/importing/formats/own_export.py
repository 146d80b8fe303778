"""Our own export. It is verified first; its records become notes, so none of them acts again."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from audit.export import FORMAT, ExportFile, verify_export
from audit.importing.transcript import Line, Transcript, about_the_file, speakers_of
from channels_core.entry import Entry
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.rules import RuleDecision
from channels_core.teams.spec import TeamSpec
from channels_core.validation import format_errors, parse, read_json
from channels_core.vocabulary import Channel, Kind, MemberType, Route, Status, Violation

_ENTRY = TypeAdapter(Entry)
_RELATIONS = {"type", "supervisor", "peers", "circle", "collaborators"}


def read(text: str) -> Transcript:
    rows = text.split("\n")
    verified = verify_export(rows)
    if verified.fault:
        raise Invalid(Sentence("The export does not verify: %(fault)s.", fault=verified.fault))
    file = ExportFile(rows)
    lines, types, teams = [], {}, []
    for entry in file.entries():
        try:  # anyone can compute a chain, so it says nothing of what the fields hold
            lines.append(line_of(_ENTRY.validate_python(entry, strict=True)))
            types[entry.sender] = MemberType(entry.sender_type)
        except ValidationError as error:
            raise Invalid(format_errors(error.errors(), f"entry {entry.seq}")) from None
        except ValueError as error:
            raise Invalid(f"entry {entry.seq}: {error}") from None
        if entry.kind == "team.changed":
            teams.append(lines[-1].rest)
    members, rules = _last_known([parse(TeamSpec, team, "team.changed") for team in teams])
    messages = [line for line in lines if not line.is_note]
    for line in messages:
        for name in (line.sender, line.recipient):
            members.setdefault(name, {"type": types.get(name, _unseen_type(line))})
    for line in lines:
        if line.sender not in members:
            line.sender = ""
    about = about_the_file({"team": file.team, "head": file.head, "pruned": bool(file.floor)})
    return Transcript(FORMAT, len(lines), about + lines, members, speakers_of(messages), rules)


def line_of(entry: Entry) -> Line:
    details = read_json(entry.data or "{}")
    if not isinstance(details, dict):
        raise ValueError("its data is not an object")
    line = Line(entry.sender, entry.recipient, entry.body, at=entry.at, redacted=entry.redacted)
    line.key, line.reply_to, line.cites = entry.seq, entry.reply_to, entry.cites
    if entry.status == Status.RECORD:
        line.label, line.is_note, line.rest = entry.kind, True, details
        return line
    line.kind, line.released_by = Kind(entry.kind), str(details.get("released_by", ""))
    line.rest = {key: value for key, value in details.items() if key != "reason"}
    line.ruling = RuleDecision(
        Status(entry.status),
        Route(entry.route) if entry.route else None,
        entry.sender_channel and Channel(entry.sender_channel),
        entry.recipient_channel and Channel(entry.recipient_channel),
        Violation(entry.violation) if entry.violation else None,
        str(details.get("reason", "")),
    )
    return line


def _last_known(teams: list[TeamSpec]) -> tuple[dict[str, dict[str, Any]], dict[str, Any]]:
    """The team as it last stood, and those who had left it, without their relations."""
    members: dict[str, dict[str, Any]] = {
        name: {"type": member.type} for team in teams for name, member in team.members.items()
    }
    if not teams:
        return members, {}
    for name, member in teams[-1].members.items():
        members[name] = member.model_dump(include=_RELATIONS, exclude_defaults=True)
    return members, teams[-1].as_data().get("rules", {})


def _unseen_type(line: Line) -> MemberType:
    """For a recipient that a pruned log names nowhere else."""
    ruling = line.ruling
    if ruling and ruling.violation is Violation.ALERT_REPLY:
        return MemberType.SYSTEM
    return MemberType.HUMAN if ruling and ruling.route is Route.REPLY else MemberType.AGENT
