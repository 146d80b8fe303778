"""A Fivewire export. It is verified first, and its records become notes, so none acts again."""

from pydantic import TypeAdapter, ValidationError

from audit.export_format import FORMAT, ExportReader, verify_export
from audit.transcripts.transcript import Line, Members, Transcript, list_speakers, metadata_notes
from channels_core.entry import Entry
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.rules import RuleDecision
from channels_core.teams.spec import TeamSpec
from channels_core.validation import format_errors, parse, read_json
from channels_core.vocabulary import Channel, Kind, MemberType, Route, Status, Violation

_ENTRY = TypeAdapter(Entry)
_RELATIONS = {"type", "supervisor", "peers", "circle", "collaborators"}


def read_export(text: str) -> Transcript:
    rows = text.split("\n")
    verified = verify_export(rows)
    if verified.fault:
        raise Invalid(Sentence("The export does not verify: %(fault)s.", fault=verified.fault))
    file = ExportReader(rows)
    lines, types, teams = [], {}, []
    for entry in file.entries():
        try:  # anyone can compute a chain, so it says nothing of what the fields hold
            lines.append(entry_to_line(_ENTRY.validate_python(entry, strict=True)))
            types[entry.sender] = MemberType(entry.sender_type)
        except ValidationError as error:
            raise Invalid(format_errors(error.errors(), f"entry {entry.seq}")) from None
        except ValueError as error:
            raise Invalid(f"entry {entry.seq}: {error}") from None
        if entry.kind == "team.changed":
            teams.append(lines[-1].extra)
    specs = [parse(TeamSpec, team, "team.changed") for team in teams]
    members = _last_known_members(specs)
    rules = specs[-1].as_data().get("rules", {}) if specs else {}
    messages = [line for line in lines if not line.is_note]
    for line in messages:
        for name in (line.sender, line.recipient):
            members.setdefault(name, {"type": types.get(name, _infer_recipient_type(line))})
    for line in lines:
        if line.sender not in members:
            line.sender = ""
    notes = metadata_notes({"team": file.team, "head": file.head, "pruned": bool(file.chain_start)})
    return Transcript(FORMAT, len(lines), notes + lines, members, list_speakers(messages), rules)


def entry_to_line(entry: Entry) -> Line:
    details = read_json(entry.data or "{}")
    if not isinstance(details, dict):
        raise ValueError("its data is not an object")
    line = Line(entry.sender, entry.recipient, entry.body, at=entry.at, redacted=entry.redacted)
    line.key, line.reply_to, line.cites = entry.seq, entry.reply_to, entry.cites
    if entry.status == Status.RECORD:
        line.label, line.is_note, line.extra = entry.kind, True, details
        return line
    line.kind, line.released_by = Kind(entry.kind), str(details.get("released_by", ""))
    line.extra = {key: value for key, value in details.items() if key != "reason"}
    line.decision = RuleDecision(
        Status(entry.status),
        Route(entry.route) if entry.route else None,
        entry.sender_channel and Channel(entry.sender_channel),
        entry.recipient_channel and Channel(entry.recipient_channel),
        Violation(entry.violation) if entry.violation else None,
        str(details.get("reason", "")),
    )
    return line


def _last_known_members(specs: list[TeamSpec]) -> Members:
    """The team as it last stood, and those who had left it, without their relations."""
    members: Members = {
        name: {"type": member.type} for spec in specs for name, member in spec.members.items()
    }
    if specs:
        relations = {"members": {"__all__": _RELATIONS}}
        members |= specs[-1].model_dump(include=relations, exclude_defaults=True)["members"]
    return members


def _infer_recipient_type(line: Line) -> MemberType:
    """For a recipient that a pruned log names nowhere else."""
    decision = line.decision
    if decision and decision.violation is Violation.ALERT_REPLY:
        return MemberType.SYSTEM
    return MemberType.HUMAN if decision and decision.route is Route.REPLY else MemberType.AGENT
