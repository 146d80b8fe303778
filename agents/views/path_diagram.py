"""A handoff's path: one lane for each agent, and one stop for each time that it held the work."""

from itertools import pairwise
from typing import NamedTuple

from web.live.regions import Context

_LANE, _STEP, _MARGIN = 30, 64, 18
_MAX_STOPS = 60


class Stop(NamedTuple):
    name: str
    call: int | None
    n: int
    x: int
    y: int


def draw_path(names: list[str], path: list[tuple[str, int | None]]) -> Context:
    lanes = {name: _LANE * index + _LANE // 2 for index, name in enumerate(names)}
    skipped = max(len(path) - _MAX_STOPS, 0)
    stops = [
        Stop(name, call, skipped + n + 1, _MARGIN + _STEP * n, lanes[name])
        for n, (name, call) in enumerate(path[skipped:])
    ]
    half = _STEP // 2
    curves = [
        f"M{a.x + 10} {a.y}C{a.x + half} {a.y} {b.x - half - 4} {b.y} {b.x - 12} {b.y}"
        "m-4 -4l4 4l-4 4"
        for a, b in pairwise(stops)
    ]
    size = {"width": stops[-1].x + _MARGIN, "height": _LANE * len(names)}
    return {"lanes": lanes, "stops": stops, "curves": curves, "moves": len(path) - 1, **size}
