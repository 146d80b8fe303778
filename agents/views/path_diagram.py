"""A handoff's path: one lane for each agent, and one stop for each time that it held the work."""

from itertools import pairwise
from typing import Any

_LANE, _STEP, _MARGIN = 30, 64, 18
_MOST_STOPS = 60


def draw_path(names: list[str], path: list[tuple[str, int | None]]) -> dict[str, Any]:
    lanes = {name: _LANE * place + _LANE // 2 for place, name in enumerate(names)}
    skipped = max(len(path) - _MOST_STOPS, 0)
    stops: list[dict[str, Any]] = [
        {
            "name": name,
            "call": call,
            "n": skipped + n + 1,
            "x": _MARGIN + _STEP * n,
            "y": lanes[name],
        }
        for n, (name, call) in enumerate(path[skipped:])
    ]
    half = _STEP // 2
    curves = [
        f"M{a['x'] + 10} {a['y']}C{a['x'] + half} {a['y']} {b['x'] - half - 4} {b['y']} "
        f"{b['x'] - 12} {b['y']}m-4 -4l4 4l-4 4"
        for a, b in pairwise(stops)
    ]
    return {
        "lanes": lanes,
        "stops": stops,
        "curves": curves,
        "moves": len(path) - 1,
        "width": stops[-1]["x"] + _MARGIN,
        "height": _LANE * len(names),
    }
