"""From a transcript to a team: valid names, the user's corrections, and each message's ruling."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from audit.importing.transcript import Line, Transcript
from channels_core import rules
from channels_core.errors import Invalid
from channels_core.i18n import Joined, Sentence
from channels_core.teams.graph import Graph
from channels_core.teams.spec import TeamSpec, fold_name
from channels_core.text import clean, closest_match
from channels_core.validation import parse
from channels_core.vocabulary import HARNESS, Kind, MemberType, Mode, Role, Route, Status

Members = dict[str, dict[str, Any]]

# No imported person has the name of one who can sign in, here or in any export of this team.
_MARK = ".imported"
_USUAL_KIND = {
    Route.SUPERVISE: Kind.INSTRUCTION,
    Route.REPORT: Kind.REPORT,
    Route.STEER: Kind.CORRECTION,
    Route.REPLY: Kind.QUESTION,
    Route.SIGNAL: Kind.EVENT,
}


@dataclass
class Correction:
    """Part of a team file. Members that it leaves out keep what was inferred."""

    members: Members = field(default_factory=dict)
    rules: dict[str, Any] | None = None

    @classmethod
    def of(cls, spec: TeamSpec) -> "Correction":
        data = spec.as_data()
        for section in data.keys() - {"team", "mode", "members", "rules"}:
            raise Invalid(
                Sentence(
                    "%(section)s: an imported team has only members and rules.", section=section
                )
            )
        return cls(data["members"], data.get("rules"))


@dataclass
class Plan:
    transcript: Transcript
    spec: TeamSpec
    names: dict[str, str]  # each name in the file, and its member's
    rulings: list[tuple[Kind, rules.RuleDecision] | None]  # for each line; None for a note

    @property
    def renamed(self) -> dict[str, str]:
        return {name: original for original, name in self.names.items() if name != original}

    @property
    def messages(self) -> list[tuple[Line, rules.RuleDecision]]:
        pairs = zip(self.transcript.lines, self.rulings, strict=True)
        return [(line, ruled[1]) for line, ruled in pairs if ruled]

    @property
    def delegations(self) -> list[tuple[str, str]]:
        """Who gave work to whom, under the file's names, in order of first time."""
        given = (
            (line.sender, line.recipient)
            for line, ruling in self.messages
            if ruling.route is Route.SUPERVISE or line.label == "delegation"
        )
        return list(dict.fromkeys(given))


def plan(transcript: Transcript, team: str, admin: str, fix: Correction | None = None) -> Plan:
    members, people = _corrected(transcript.members, admin, fix or Correction())
    names = member_names(members, [admin, *people])
    listed = {names[name]: renamed(member, names) for name, member in members.items()}
    for member in listed.values():
        if member["type"] == MemberType.HUMAN:
            member["role"] = Role.VIEWER
    people[admin] = {"type": MemberType.HUMAN, "role": Role.ADMIN}
    team_rules = fix.rules if fix and fix.rules is not None else transcript.rules
    data = {"team": team, "mode": Mode.OBSERVE, "members": people | listed, "rules": team_rules}
    spec = parse(TeamSpec, data)
    changed = team_rules != transcript.rules or _relations(members) != _relations(
        transcript.members
    )
    return Plan(transcript, spec, names, _rulings(transcript, Graph(spec), names, changed))


def member_names(members: Members, reserved: list[str]) -> dict[str, str]:
    taken, names = {HARNESS, *map(fold_name, reserved)}, {}
    # Names that are fine as they are go first, so that no altered name takes one of them.
    for original in sorted(members, key=lambda name: _valid(name) != name):
        stem = _valid(original)
        is_person = members[original]["type"] == MemberType.HUMAN
        mark = _MARK if is_person or fold_name(stem) in {HARNESS, *map(fold_name, reserved)} else ""
        stem = stem.removesuffix(mark) or stem
        name, number = stem[: 64 - len(mark)] + mark, 1
        while fold_name(name) in taken:
            number += 1
            name = f"{stem[:48]}-{number}{mark}"
        taken.add(fold_name(name))
        names[original] = name
    return names


def _valid(name: str) -> str:
    letters = (
        char if re.match(r"[\w.-]", char) or unicodedata.category(char) in ("Mn", "Mc") else " "
        for char in unicodedata.normalize("NFC", name[:200])
    )
    joined = re.sub(r"^\W+", "", "-".join("".join(letters).split()))
    return joined[:64] or "speaker"


def _corrected(inferred: Members, admin: str, fix: Correction) -> tuple[Members, Members]:
    """The speakers as corrected, and any people whom the correction adds as readers."""
    originals = {name: name for name in inferred if name != admin}
    originals |= {name: original for original, name in member_names(inferred, [admin]).items()}
    members, people = dict(inferred), {}
    for name, member in fix.members.items():
        if name in originals:
            members[originals[name]] = renamed(member, originals)
        elif member["type"] == MemberType.HUMAN:
            people[name] = member
        else:
            cause = Sentence("the transcript has no such speaker")
            if originals:
                cause = Sentence(
                    "the transcript has no such speaker; the nearest is %(nearest)s",
                    nearest=repr(closest_match(name, originals)),
                )
            raise Invalid(Joined(": ", (f"members.{name}", cause)))
    return members, people


def renamed(member: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    copy = dict(member)
    if member.get("supervisor"):
        copy["supervisor"] = names.get(member["supervisor"], member["supervisor"])
    for key in ("peers", "collaborators"):
        if member.get(key):
            copy[key] = [names.get(name, name) for name in member[key]]
    return copy


def _relations(members: Members) -> Members:
    return {
        name: {key: value for key, value in member.items() if value and key != "role"}
        for name, member in members.items()
    }


def _rulings(
    transcript: Transcript, graph: Graph, names: dict[str, str], changed: bool
) -> list[tuple[Kind, rules.RuleDecision] | None]:
    found: list[tuple[Kind, rules.RuleDecision] | None] = []
    earlier: dict[object, tuple[str, Route | None]] = {}
    for line in transcript.lines:
        to_nobody = line.sender == line.recipient or not (line.sender and line.recipient)
        if line.is_note or (to_nobody and not line.ruling):
            found.append(None)
            continue
        if not {line.sender, line.recipient} <= names.keys():
            raise Invalid(Sentence("A message has no sender or no recipient."))
        attempt = rules.Attempt(names[line.sender], names[line.recipient], Kind.INFO)
        usual = _USUAL_KIND.get(rules.find_route(graph, attempt) or Route.PEER, Kind.INFO)
        kind = Kind(line.kind or usual)
        asker, route = earlier.get(line.reply_to, ("", None))
        replied_on = route if asker == line.recipient or route is Route.SIGNAL else None
        # Our own log was ruled under the team as it stood then, and what it refused stays so.
        ruling = line.ruling
        if ruling is None or (changed and ruling.status is not Status.REFUSED):
            ruling = rules.decide(graph, attempt._replace(kind=kind, replied_on=replied_on))
            if ruling.violation:  # whatever the rules would have done, it was delivered
                ruling = ruling._replace(status=Status.FLAGGED)
        if line.key is not None:
            earlier[line.key] = (line.sender, ruling.route)
        found.append((kind, ruling._replace(reason=clean(ruling.reason))))
    return found
