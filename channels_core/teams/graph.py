from collections import defaultdict
from collections.abc import Iterator

from channels_core.teams.spec import TeamSpec
from channels_core.vocabulary import HARNESS, MemberType, Route


class Graph:
    """Who is related to whom, and which kinds each route carries. Built from a spec alone."""

    def __init__(self, spec: TeamSpec) -> None:
        self.members = spec.members
        self.mode = spec.mode
        self.kinds = {route: spec.kinds(route) for route in Route}
        self.types = {name: member.type for name, member in spec.members.items()}
        self.types[HARNESS] = MemberType.SYSTEM
        self.agents = self.of_type(MemberType.AGENT)
        self.humans = self.of_type(MemberType.HUMAN)
        self.listed_contacts: dict[str, str] = {}  # kept by the rules, as refusals need them
        self._supervised_by: dict[str | None, list[str]] = defaultdict(list)
        self._named_peers: dict[str, set[str]] = defaultdict(set)
        for name in self.agents:
            self._supervised_by[self.supervisor(name)].append(name)
            for peer in spec.members[name].peers:
                self._named_peers[name].add(peer)
                self._named_peers[peer].add(name)

    def of_type(self, wanted: MemberType) -> list[str]:
        return [name for name, member in self.members.items() if member.type is wanted]

    def supervisor(self, name: str) -> str | None:
        return self.members[name].supervisor

    def subordinates(self, name: str | None) -> list[str]:
        """The agents that `name` supervises; with None, those that nobody does."""
        return self._supervised_by.get(name, [])

    def ancestors(self, name: str) -> Iterator[str]:
        while supervisor := self.supervisor(name):
            yield supervisor
            name = supervisor

    def subtree(self, name: str) -> list[str]:
        """`name` and every agent below it, each after its supervisor."""
        found = [name]
        for member in found:
            found.extend(self.subordinates(member))
        return found

    def are_peers(self, one: str, other: str) -> bool:
        """Whether two different agents are peers."""
        first, second = self.members[one], self.members[other]
        same_level = (first.supervisor, first.circle) == (second.supervisor, second.circle)
        return same_level or other in self._named_peers.get(one, ())

    def peers(self, name: str) -> list[str]:
        if self.types[name] is not MemberType.AGENT:
            return []
        return [other for other in self.agents if other != name and self.are_peers(name, other)]

    def may_steer(self, human: str, agent: str) -> bool:
        collaborators = self.members[agent].collaborators
        return collaborators is None or human in collaborators


def walk_agents(graph: Graph) -> Iterator[tuple[str, int]]:
    """Each agent with its depth, directly followed by those below it."""
    tops = [name for head in [*graph.humans, None] for name in graph.subordinates(head)]
    stack = [(name, 0) for name in reversed(tops)]
    while stack:
        name, depth = stack.pop()
        yield name, depth
        stack += [(below, depth + 1) for below in reversed(graph.subordinates(name))]
