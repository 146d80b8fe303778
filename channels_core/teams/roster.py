"""A team as it stands, cached against the version on its head row."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from channels_core import sql
from channels_core.entry import Entry, load_entries
from channels_core.errors import Forbidden, NotFound, Unauthorized
from channels_core.i18n import Sentence
from channels_core.models import LogRow, Member, Standing, Team, Token
from channels_core.teams.graph import Graph
from channels_core.teams.spec import MemberSpec, TeamSpec
from channels_core.text import clean, join_names, quoted
from channels_core.vocabulary import HARNESS, MemberType, Role

BAD_TOKEN = Sentence("The token is unknown or revoked.")
# Whoever runs the server's commands can read its database, so they act as an admin.
_SERVER = MemberSpec.model_construct(type=MemberType.SYSTEM, role=Role.ADMIN)
_cached: dict[int, "Roster"] = {}


class Actor(NamedTuple):
    """Who is asking, as proved by a token, a console session or access to the server itself."""

    team_id: int
    name: str
    token_id: int | None = None


def server_actor(team_id: int) -> Actor:
    return Actor(team_id, HARNESS)


@dataclass(frozen=True)
class Roster:
    team_id: int
    version: int
    rules_version: int
    spec: TeamSpec
    graph: Graph
    token_ids: frozenset[int]
    pauses: dict[str, Entry]  # each paused agent, with the record of who paused it
    standing: dict[str, list[Entry]]
    imported: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return self.spec.team

    def is_imported_member(self, name: str) -> bool:
        """Whether this member came from an imported file, so that nobody may act as it."""
        return bool(self.imported and name in self.imported["names"])

    def admit(self, actor: Actor, role: Role | None = None) -> MemberSpec:
        """Check that the actor's credential still holds and, if given, that it has the role."""
        member = _SERVER if actor.name == HARNESS else self.spec.members.get(actor.name)
        if member is None or (actor.token_id is not None and actor.token_id not in self.token_ids):
            raise Unauthorized(BAD_TOKEN)
        if role and not (member.role and member.role.covers(role)):
            raise Forbidden(_lacks_role(actor.name, member, role))
        return member

    def is_admin(self, name: str) -> bool:
        """The server's own commands count as one."""
        member = _SERVER if name == HARNESS else self.spec.members.get(name)
        return bool(member and member.role is Role.ADMIN)

    def admit_agent(self, actor: Actor) -> MemberSpec:
        member = self.admit(actor)
        if member.type is not MemberType.AGENT:
            raise Forbidden(f"This needs an agent's token; {actor.name} is a {member.type}.")
        return member

    def role_of(self, human: str) -> Role:
        role = self.member(human).role
        assert role, "every human has one"
        return role

    def member(self, name: str) -> MemberSpec:
        if name not in self.spec.members:
            names = join_names(self.spec.members)
            raise NotFound(
                Sentence(
                    "%(team)s has no member named %(name)s. Members: %(names)s.",
                    team=self.name,
                    name=quoted(name),
                    names=names,
                )
            )
        return self.spec.members[name]


def _lacks_role(name: str, member: MemberSpec, role: Role) -> str:
    if member.role:
        return Sentence(
            "This needs a human with the %(role)s role; %(member)s has the %(has)s role.",
            role=role,
            member=name,
            has=member.role,
        )
    return Sentence(
        "This needs a human with the %(role)s role; %(member)s has a token of type %(type)s.",
        role=role,
        member=name,
        type=member.type,
    )


def roster_at(team_id: int, version: int) -> Roster:
    roster = _cached.get(team_id)
    if roster is None or roster.version != version:
        roster = _cached[team_id] = _load(team_id, version)
    return roster


def current_roster(team_id: int) -> Roster:
    """For readers. A writer uses `log.roster`, which cannot change under it."""
    _, version = sql.fetch_head(team_id)
    return roster_at(team_id, version)


def last_known_type(actor: Actor) -> MemberType | None:
    """Without a query, so only a hint: the cache may be empty."""
    roster = _cached.get(actor.team_id)
    return roster.graph.types.get(actor.name) if roster else None


def find_team(name: str) -> Team:
    team = Team.objects.filter(name=name).first()
    if team is None:
        names = join_names(Team.objects.order_by("name").values_list("name", flat=True))
        raise NotFound(f"There is no team named {quoted(name)}. Teams: {names}.")
    return team


def find_agent(roster: Roster, name: str) -> Member:
    """An agent that has left the team is found too: its history stays readable."""
    agents = Member.objects.filter(team_id=roster.team_id, type=MemberType.AGENT)
    if agent := agents.filter(name=clean(name)).first():
        return agent
    raise NotFound(
        Sentence("%(team)s has no agent named %(name)s.", team=roster.name, name=quoted(name))
    )


def _load(team_id: int, version: int) -> Roster:
    team = Team.objects.get(pk=team_id)
    spec = TeamSpec.model_validate_json(team.spec)
    tokens = Token.objects.filter(member__team=team, revoked_at=None)
    members = Member.objects.filter(team=team, active=True, pause_seq__isnull=False)
    pauses = list(members.values_list("name", "pause_seq"))
    pins = list(Standing.objects.filter(team=team).order_by("seq").values_list("agent", "seq"))
    wanted = LogRow.objects.filter(team=team, seq__in={seq for _, seq in [*pauses, *pins] if seq})
    by_seq: dict[int | None, Entry] = {entry.seq: entry for entry in load_entries(wanted)}
    standing: dict[str, list[Entry]] = {}
    for agent, seq in pins:
        standing.setdefault(agent, []).append(by_seq[seq])
    return Roster(
        team_id=team_id,
        version=version,
        rules_version=team.rules_version,
        spec=spec,
        graph=Graph(spec),
        token_ids=frozenset(tokens.values_list("id", flat=True)),
        pauses={name: by_seq[seq] for name, seq in pauses},
        standing=standing,
        imported=team.imported,
    )


def admin_roster(actor: Actor) -> Roster:
    roster = current_roster(actor.team_id)
    roster.admit(actor, Role.ADMIN)
    return roster


def member_names(team_id: int, **where: str) -> list[str]:
    """Those who have left too, since the log still holds their words."""
    return sorted(Member.objects.filter(team_id=team_id, **where).values_list("name", flat=True))
