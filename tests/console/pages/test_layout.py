from hypothesis import given
from hypothesis import strategies as st

from channels_core.teams.graph import Graph
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse
from web.team_layout import layout_team


@st.composite
def graphs(draw):
    members = {"ann": {"type": "human"}, "bo": {"type": "human"}}
    for number in range(draw(st.integers(0, 20))):
        supervisor = draw(st.sampled_from([None, *members]))
        members[f"a{number}"] = {"type": "agent", "supervisor": supervisor}
    return Graph(parse(TeamSpec, {"team": "shop", "members": members}))


@given(graphs())
def test_every_agent_is_drawn_once_under_its_supervisor(graph):
    layout = layout_team(graph)
    drawn = [place.name for place in layout.places if place.name in graph.agents]
    assert sorted(drawn) == sorted(graph.agents)
    path, taken = [], set()
    for place in layout.places:
        path[place.level :] = [place]
        if place.level:
            assert path[-2].name == graph.supervisor(place.name)
        if layout.is_chart:
            cells = {(place.level, place.column + step) for step in range(place.span)}
            assert cells
            assert taken.isdisjoint(cells)
            taken |= cells
