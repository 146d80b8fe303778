"""Where each member stands in the drawing of a team. CSS draws the lines from these places.

A small team is a chart, top down. Any other is an outline that flows into columns, which takes one
line for each agent whatever the shape of the tree.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from channels_core.teams.graph import Graph, walk_agents

_CHART_COLUMNS, _CHART_LEVELS = 6, 5
_OUTLINE_ROWS, _OUTLINE_COLUMNS = 17, 3
_MAX_GUIDES = 50


@dataclass
class Node:
    name: str
    level: int
    first: bool = True  # among those with the same supervisor
    last: bool = True
    has_below: bool = False
    column: int = 0
    span: int = 0
    guides: list[bool] = field(default_factory=list)  # whether each outer line runs past it


class Layout(NamedTuple):
    places: list[Node]
    is_chart: bool
    columns: int
    indent: str


def layout_team(graph: Graph) -> Layout:
    agents = list(walk_agents(graph))
    places = _places(graph, _with_humans(graph, agents))
    leaves = sum(not place.has_below for place in places)
    if leaves <= _CHART_COLUMNS and all(place.level < _CHART_LEVELS for place in places):
        _spread(places)
        return Layout(places, True, leaves, "wide")
    deepest = max(level for _, level in agents)
    indent = "wide" if deepest <= 6 else "narrow" if deepest <= 16 else "hair"
    columns = min(-(-len(agents) // _OUTLINE_ROWS), _OUTLINE_COLUMNS)
    return Layout(_places(graph, agents), False, columns, indent)


def _with_humans(graph: Graph, agents: list[tuple[str, int]]) -> list[tuple[str, int]]:
    members, human = [], None
    for name, level in agents:
        if level == 0 and graph.supervisor(name) != human:
            human = graph.supervisor(name)
            members += [(human, 0)] if human else []
        members.append((name, level + bool(human)))
    return members


def _places(graph: Graph, members: list[tuple[str, int]]) -> list[Node]:
    places: list[Node] = []
    path: list[Node] = []
    for name, level in members:
        del path[level:]
        place = Node(name, level, has_below=bool(graph.subordinates(name)))
        if path:
            siblings = graph.subordinates(path[-1].name)
            place.first, place.last = name == siblings[0], name == siblings[-1]
            place.guides = [not above.last for above in path[1:_MAX_GUIDES]]
        path.append(place)
        places.append(place)
    return places


def _spread(places: list[Node]) -> None:
    """Give each leaf a column, and each supervisor the columns of those below it."""
    column = 1
    path: list[Node] = []
    for place in places:
        path[place.level :] = [place]
        place.column = column
        if not place.has_below:
            column += 1
            for above in path:
                above.span += 1
