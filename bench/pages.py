"""Every page that links lead to, with a tenth of the long history and with all of it."""

import random
import statistics
import time
from contextlib import ExitStack

import httpx

from bench.audit import DAY, MESSAGES, build
from bench.harness import Row, new_server
from channels_core import clock
from tests.support.crawl import crawl

_TYPED = [
    "violations/?last=30d",
    "audit/?q=refund",
    "agents/worker3-3/",
    "agents/worker3-3/peer/?q=refund",
]


def _fill(server, messages):
    """One alert, and one question for a human, to each 100 messages."""
    build(server, messages)
    server.start()
    ci, lead = (server.manage("token", "crowd", name).stdout.strip() for name in ("ci", "lead0"))
    for start in range(0, messages // 100, 100):
        alerts = [
            {"type": "lint.warning" if n % 20 else "build.failed", "title": f"Finding {n}"}
            for n in range(start, start + 100)
        ]
        server.call(ci, "POST", "/alerts?to=lead1", json=alerts).raise_for_status()
        questions = [
            {"to": "owner", "kind": "blocker", "body": f"May I go on with {alert['title']}?"}
            for alert in alerts
        ]
        server.call(
            lead, "POST", "/messages/batch", json={"messages": questions}
        ).raise_for_status()


def _seconds(browser, path):
    if "last=30d" in path:  # a range of its own each time, or the last answer would be reused
        path += f"&since={clock.now() - 30 * DAY - random.randrange(clock.MINUTE)}"
    start = time.perf_counter()
    browser.get(path).raise_for_status()
    return time.perf_counter() - start


async def measure(database):
    with ExitStack() as stack:
        sides = []
        for messages in (MESSAGES // 10, MESSAGES):
            server = stack.enter_context(new_server(database))
            _fill(server, messages)
            options = {"trust_env": False, "timeout": 60, "follow_redirects": True}
            browser = stack.enter_context(httpx.Client(base_url=server.url, **options))
            browser.get(server.manage("loginlink", "crowd", "owner").stdout.strip())
            sides.append((browser, crawl(browser.get, "crowd", _TYPED)))
        for name in sorted(sides[0][1].keys() & sides[1][1].keys()):
            # In turns, so that a slow spell of the machine falls on both.
            turns = [
                [_seconds(browser, paths[name]) for browser, paths in sides] for _ in range(15)
            ]
            small, large = (statistics.median(taken) * 1000 for taken in zip(*turns, strict=True))
            yield Row(f"{name}: {small:.0f} ms, then {large:.0f} ms", large / small, "x", None, 1.5)
