"""What a team is: its members, their relations and its rules."""

import re
import unicodedata
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from channels_core import clock, validation
from channels_core.i18n import Sentence
from channels_core.teams.safeguards import Approvals, Budgets, GateRules, LoopRules
from channels_core.text import closest_match, quoted
from channels_core.vocabulary import DEFAULT_KINDS, HARNESS, Kind, MemberType, Mode, Role, Route


def fold_name(name: str) -> str:
    """Names that a reader could not tell apart by case or width count as the same name."""
    return unicodedata.normalize("NFKC", name).casefold()


def _check_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    letters = "".join(char for char in name if unicodedata.category(char) not in ("Mn", "Mc"))
    if len(name) > 64 or not re.fullmatch(r"\w[\w.-]*", letters):
        raise ValueError(
            Sentence(
                "%(name)s is not a name: use up to 64 letters, digits, '_', '-' or '.', "
                "starting with a letter or digit",
                name=quoted(name),
            )
        )
    return name


Name = Annotated[str, validation.Cleaned, AfterValidator(_check_name)]
Kinds = list[Annotated[Kind, validation.AnyCase]]


class MemberSpec(validation.FileSection):
    type: Annotated[MemberType, validation.AnyCase]
    role: Annotated[Role, validation.AnyCase] | None = None
    supervisor: Name | None = None
    peers: list[Name] = []
    circle: Name | None = None  # sharing a supervisor makes peers only within the same circle
    collaborators: list[Name] | None = None
    about: Annotated[str, Field(max_length=200), validation.Cleaned] = ""

    @model_validator(mode="after")
    def _fits_type(self) -> Self:
        if self.role and self.type is not MemberType.HUMAN:
            raise ValueError(Sentence("only a human has a role"))
        related = self.supervisor or self.peers or self.circle or self.collaborators is not None
        if related and self.type is not MemberType.AGENT:
            raise ValueError(
                Sentence("only an agent has a supervisor, peers or collaborators, or a circle")
            )
        if self.type is MemberType.HUMAN:
            self.role = self.role or Role.OPERATOR
        return self


class RouteRule(validation.FileSection):
    allow: Kinds = []
    deny: Kinds = []


class Limits(validation.FileSection):
    messages_per_minute: Annotated[int, Field(ge=1, le=10**12)] = 1200
    overdue_after: validation.Duration = clock.MINUTE
    redeliver_after: validation.Duration = 2 * clock.MINUTE
    delivery_attempts: Annotated[int, Field(ge=1, le=1000)] = 5
    lost_after: validation.Duration = 5 * clock.MINUTE


def _route_keys(rules: Any) -> Any:
    if not isinstance(rules, dict):
        return rules
    rules = validation.lowercase_keys(rules)
    routes = [route.value for route in Route]
    for key in rules.keys() - routes:
        raise ValueError(validation.unknown_key(key, routes))
    return rules


def _at_least_a_day(length: int) -> int:
    if length < clock.DAY:  # "6m" is six minutes, and deletion cannot be undone
        raise ValueError(Sentence("it must be a day or more, such as 90d"))
    return length


class TeamSpec(validation.FileSection):
    team: Name
    about: Annotated[str, Field(max_length=200), validation.Cleaned] = ""
    mode: Annotated[Mode, validation.AnyCase] = Mode.ENFORCE
    members: Annotated[dict[Name, MemberSpec], Field(min_length=1, max_length=10_000)]
    rules: Annotated[dict[Route, RouteRule], BeforeValidator(_route_keys)] = {}
    limits: Limits = Field(default_factory=Limits)
    gate: GateRules = Field(default_factory=GateRules)
    approvals: Approvals = Field(default_factory=Approvals)
    budgets: Budgets = Field(default_factory=Budgets)
    loops: LoopRules = Field(default_factory=LoopRules)
    retention: Annotated[validation.Duration, AfterValidator(_at_least_a_day)] | None = None
    alerts: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        self._resolve_names()
        self._check_no_cycles()
        for route, rule in self.rules.items():
            _check_rule(route, rule)
        return self

    def as_data(self) -> dict[str, Any]:
        """Plain data that parses back to this spec, without what is left at its default."""
        data = self.model_dump(mode="json", exclude_defaults=True)
        return {"team": self.team, "mode": self.mode.value} | data

    def kinds(self, route: Route) -> frozenset[Kind]:
        rule = self.rules.get(route, RouteRule())
        return DEFAULT_KINDS[route].union(rule.allow).difference(rule.deny)

    def _resolve_names(self) -> None:
        spelled: dict[str, str] = {}
        for name in self.members:
            if fold_name(name) == HARNESS:
                raise ValueError(
                    Sentence("members.%(name)s: this name is reserved for the harness", name=name)
                )
            if spelled.setdefault(fold_name(name), name) != name:
                raise ValueError(
                    Sentence(
                        "members: %(first)s and %(name)s look alike",
                        first=repr(spelled[fold_name(name)]),
                        name=repr(name),
                    )
                )

        def find(place: str, name: str, *types: MemberType) -> str:
            found = spelled.get(fold_name(name))
            if found is None:
                hint = closest_match(name, self.members)
                raise ValueError(
                    Sentence(
                        "%(place)s: no member is named %(name)s; the nearest is %(nearest)s",
                        place=place,
                        name=repr(name),
                        nearest=repr(hint),
                    )
                )
            if self.members[found].type not in types:
                raise ValueError(
                    Sentence(
                        "%(place)s: %(found)s must be of type %(types)s",
                        place=place,
                        found=repr(found),
                        types=" or ".join(types),
                    )
                )
            return found

        agent, human = MemberType.AGENT, MemberType.HUMAN
        for rule in self.approvals.rules:
            rule.agents = [find("approvals.rules", name, agent) for name in rule.agents]
        budgets = self.budgets.agents.items()
        self.budgets.agents = {find("budgets.agents", name, agent): each for name, each in budgets}
        for name, member in self.members.items():
            place = f"members.{name}"
            if member.supervisor:
                member.supervisor = find(f"{place}.supervisor", member.supervisor, agent, human)
            member.peers = [find(f"{place}.peers", peer, agent) for peer in member.peers]
            if member.collaborators:
                member.collaborators = [
                    find(f"{place}.collaborators", person, human) for person in member.collaborators
                ]
        for name, member in self.members.items():
            for peer in member.peers:
                if peer in (name, member.supervisor) or self.members[peer].supervisor == name:
                    raise ValueError(
                        Sentence(
                            "members.%(name)s.peers: %(peer)s is the agent itself, "
                            "its supervisor or its subordinate",
                            name=name,
                            peer=repr(peer),
                        )
                    )

    def _check_no_cycles(self) -> None:
        acyclic: set[str] = set()
        for start in self.members:
            path: dict[str, None] = {}
            name: str | None = start
            while name and name not in acyclic:
                if name in path:
                    raise ValueError(
                        Sentence(
                            "supervisors form a cycle: %(cycle)s", cycle=" -> ".join([*path, name])
                        )
                    )
                path[name] = None
                name = self.members[name].supervisor
            acyclic.update(path)


def _check_rule(route: Route, rule: RouteRule) -> None:
    """Keep the guarantees that no setting may loosen."""
    added = set(rule.allow) - DEFAULT_KINDS[route]
    for kind in set(rule.allow) & set(rule.deny):
        raise ValueError(
            Sentence(
                "rules.%(route)s: '%(kind)s' is both allowed and denied", route=route, kind=kind
            )
        )
    for kind in added & {Kind.CORRECTION, Kind.EVENT}:
        raise ValueError(
            Sentence(
                "rules.%(route)s: '%(kind)s' cannot be allowed on another route",
                route=route,
                kind=kind,
            )
        )
    if added and route in (Route.REPLY, Route.SIGNAL):
        raise ValueError(Sentence("rules.%(route)s: this route cannot be widened", route=route))
    for kind in set(rule.deny) & DEFAULT_KINDS[route] & {Kind.CORRECTION, Kind.EVENT}:
        raise ValueError(
            Sentence("rules.%(route)s: '%(kind)s' cannot be denied", route=route, kind=kind)
        )
