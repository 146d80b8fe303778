"""From a transcript to a team: valid names, the user's overrides, and each message's decision."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from audit.transcripts.transcript import Line, MemberData, Members, Transcript
from channels_core import rules
from channels_core.errors import Invalid
from channels_core.i18n import Joined, Sentence
from channels_core.teams.graph import Graph
from channels_core.teams.spec import TeamSpec, fold_name
from channels_core.text import clean, closest_match
from channels_core.validation import parse
from channels_core.vocabulary import HARNESS, Kind, MemberType, Mode, Role, Route, Status

# No imported person has the name of one who can sign in, here or in any export of this team.
_IMPORTED_SUFFIX = ".imported"
_DEFAULT_KINDS = {
    Route.SUPERVISE: Kind.INSTRUCTION,
    Route.REPORT: Kind.REPORT,
    Route.STEER: Kind.CORRECTION,
    Route.REPLY: Kind.QUESTION,
    Route.SIGNAL: Kind.EVENT,
}

Decided = tuple[Kind, rules.RuleDecision]


@dataclass
class TeamOverrides:
    """Part of a team file. Members that it leaves out keep what was inferred."""

    members: Members = field(default_factory=dict)
    rules: Mapping[str, object] | None = None

    @classmethod
    def from_spec(cls, spec: TeamSpec) -> "TeamOverrides":
        data = spec.as_data()
        for key in data.keys() - {"team", "mode", "members", "rules"}:
            raise Invalid(
                Sentence("%(section)s: an imported team has only members and rules.", section=key)
            )
        return cls(data["members"], data.get("rules"))


@dataclass
class ImportPlan:
    transcript: Transcript
    spec: TeamSpec
    names: dict[str, str]  # from each name in the file to its member's
    decisions: list[Decided | None]  # for each line; None for a note

    @property
    def renamed(self) -> dict[str, str]:
        return {name: original for original, name in self.names.items() if name != original}

    @property
    def messages(self) -> list[tuple[Line, rules.RuleDecision]]:
        pairs = zip(self.transcript.lines, self.decisions, strict=True)
        return [(line, decided[1]) for line, decided in pairs if decided]

    @property
    def delegations(self) -> list[tuple[str, str]]:
        """Who gave work to whom, under the file's names, in order of first occurrence."""
        pairs = (
            (line.sender, line.recipient)
            for line, decision in self.messages
            if decision.route is Route.SUPERVISE or line.label == "delegation"
        )
        return list(dict.fromkeys(pairs))


def plan_import(
    transcript: Transcript, team: str, admin: str, overrides: TeamOverrides | None = None
) -> ImportPlan:
    overrides = overrides or TeamOverrides()
    speakers, readers = _apply_overrides(transcript.members, admin, overrides)
    names = assign_member_names(speakers, [admin, *readers])
    members = rename_members(speakers, names)
    for member in members.values():
        if member["type"] == MemberType.HUMAN:
            member["role"] = Role.VIEWER
    readers[admin] = {"type": MemberType.HUMAN, "role": Role.ADMIN}
    team_rules = transcript.rules if overrides.rules is None else overrides.rules
    data = {"team": team, "mode": Mode.OBSERVE, "members": readers | members, "rules": team_rules}
    spec = parse(TeamSpec, data)
    changed = (team_rules, _graph_of(speakers)) != (transcript.rules, _graph_of(transcript.members))
    decisions = _decide_lines(transcript, Graph(spec), names, changed)
    return ImportPlan(transcript, spec, names, decisions)


def assign_member_names(members: Members, reserved: list[str]) -> dict[str, str]:
    forbidden = {HARNESS, *map(fold_name, reserved)}
    taken, names = set(forbidden), {}
    # Names that are valid as they are go first, so that no altered name takes one of them.
    for original in sorted(members, key=lambda name: _to_valid_name(name) != name):
        stem = _to_valid_name(original)
        is_person = members[original]["type"] == MemberType.HUMAN
        suffix = _IMPORTED_SUFFIX if is_person or fold_name(stem) in forbidden else ""
        stem = stem.removesuffix(suffix) or stem
        name, number = stem[: 64 - len(suffix)] + suffix, 1
        while fold_name(name) in taken:
            number += 1
            name = f"{stem[:48]}-{number}{suffix}"
        taken.add(fold_name(name))
        names[original] = name
    return names


def _to_valid_name(name: str) -> str:
    letters = (
        char if re.match(r"[\w.-]", char) or unicodedata.category(char) in ("Mn", "Mc") else " "
        for char in unicodedata.normalize("NFC", name[:200])
    )
    joined = re.sub(r"^\W+", "", "-".join("".join(letters).split()))
    return joined[:64] or "speaker"


def _apply_overrides(
    inferred: Members, admin: str, overrides: TeamOverrides
) -> tuple[Members, Members]:
    """The speakers as overridden, and any people whom the overrides add as readers."""
    originals = {name: name for name in inferred if name != admin}
    originals |= {new: old for old, new in assign_member_names(inferred, [admin]).items()}
    speakers, readers = dict(inferred), {}
    for name, member in overrides.members.items():
        if name in originals:
            speakers[originals[name]] = _rename_relations(member, originals)
        elif member["type"] == MemberType.HUMAN:
            readers[name] = member
        else:
            cause = Sentence("the transcript has no such speaker")
            if originals:
                cause = Sentence(
                    "the transcript has no such speaker; the nearest is %(nearest)s",
                    nearest=repr(closest_match(name, originals)),
                )
            raise Invalid(Joined(": ", (f"members.{name}", cause)))
    return speakers, readers


def rename_members(members: Members, names: dict[str, str]) -> Members:
    return {names[name]: _rename_relations(member, names) for name, member in members.items()}


def _rename_relations(member: MemberData, names: dict[str, str]) -> MemberData:
    copy = member.copy()
    if supervisor := member.get("supervisor"):
        copy["supervisor"] = names.get(supervisor, supervisor)
    for key in ("peers", "collaborators"):
        if member.get(key):
            copy[key] = [names.get(name, name) for name in member[key]]
    return copy


def _graph_of(members: Members) -> dict[str, dict[str, object]]:
    """What of these members bears on the rules, in a form that can be compared."""
    return {
        name: {key: value for key, value in member.items() if value and key != "role"}
        for name, member in members.items()
    }


def _decide_lines(
    transcript: Transcript, graph: Graph, names: dict[str, str], team_changed: bool
) -> list[Decided | None]:
    decisions: list[Decided | None] = []
    earlier: dict[object, tuple[str, Route | None]] = {}
    for line in transcript.lines:
        to_nobody = line.sender == line.recipient or not (line.sender and line.recipient)
        if line.is_note or (to_nobody and not line.decision):
            decisions.append(None)
            continue
        if not {line.sender, line.recipient} <= names.keys():
            raise Invalid(Sentence("A message has no sender or no recipient."))
        attempt = rules.Attempt(names[line.sender], names[line.recipient], Kind.INFO)
        default = _DEFAULT_KINDS.get(rules.find_route(graph, attempt) or Route.PEER, Kind.INFO)
        kind = Kind(line.kind or default)
        asker, route = earlier.get(line.reply_to, ("", None))
        replied_on = route if asker == line.recipient or route is Route.SIGNAL else None
        # An export was decided under the team as it stood then, and what was refused stays so.
        decision = line.decision
        if decision is None or (team_changed and decision.status is not Status.REFUSED):
            decision = rules.decide(graph, attempt._replace(kind=kind, replied_on=replied_on))
            if decision.violation:  # whatever the rules would have done, it was delivered
                decision = decision._replace(status=Status.FLAGGED)
        if line.key is not None:
            earlier[line.key] = (line.sender, decision.route)
        decisions.append((kind, decision._replace(reason=clean(decision.reason))))
    return decisions
