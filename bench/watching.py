"""How soon a message reaches watch sockets and open pages, idle and under load."""

import asyncio
import time
from bisect import bisect_right
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager

import httpx
import orjson
from websockets.asyncio.client import connect

from bench.harness import Row, client, new_server, percentile, text, token_socket
from channels_core.vocabulary import Channel
from screening.classifier.encoder import ensure_encoder
from tests.support.server import Server, Team
from tests.support.services import run_redis
from tests.support.teams import MEMBERS

AGENTS = [f"agent{number}" for number in range(50)]
SECONDS = 10


class Watcher:
    def __init__(self):
        self._awaited = {}

    def sees(self, words):
        """A future for the moment at which the page has been sent these words."""
        seen = self._awaited[words.encode()] = asyncio.get_running_loop().create_future()
        return asyncio.wait_for(seen, 30)

    async def read(self, socket):
        async for frame in socket:
            for words in [words for words in self._awaited if words in frame]:
                self._awaited.pop(words).set_result(time.perf_counter())
            await socket.send('{"type": "ack"}')


def sign_in(team, member="owner"):
    with httpx.Client(trust_env=False, follow_redirects=True) as browser:
        browser.get(team.server.manage("loginlink", team.name, member).stdout.strip())
        return "; ".join(f"{name}={value}" for name, value in browser.cookies.items())


@asynccontextmanager
async def page(team, regions, agent="", cookie=None):
    """A watcher of a page with these regions, each a name and an argument, and an agent's panes."""
    hello, watcher = {"regions": regions}, Watcher()
    if agent:
        hello["panes"] = {"agent": agent, "cursor": 0, "filters": {c.value: {} for c in Channel}}
    opening = connect(
        f"ws://127.0.0.1:{team.server.port}/ws/console/{team.name}",
        origin=team.server.url,
        additional_headers={"Cookie": cookie or await asyncio.to_thread(sign_in, team)},
        compression=None,
        proxy=None,
    )
    async with opening as socket, AsyncExitStack() as stack:
        current = watcher.sees('"current":true')
        stack.callback(asyncio.create_task(watcher.read(socket)).cancel)
        await socket.send(orjson.dumps(hello).decode())
        await current
        yield watcher


def agent_page(team, agent, cookie):
    regions = [[name, ""] for name in ("sidebar", "banners", "alert-banner")]
    return page(team, [*regions, ["agent-header", agent], ["activity", agent]], agent, cookie)


async def idle_times(team):
    """From just before the request until a watch socket holds the message."""
    taken = []
    async with client(team, "frontend") as http, token_socket(team, "viewer", "watch") as socket:
        await socket.recv()
        for _ in range(200):
            await asyncio.sleep(0.02)
            note, start = {"to": "backend", "kind": "info", "body": text()}, time.perf_counter()
            sending = asyncio.create_task(http.call("POST", "/messages", note))
            assert note["body"] in await socket.recv()
            taken.append(time.perf_counter() - start)
            await sending
    return taken


async def _times_to_pages(team, sender, kind, watchers, times=40):
    """`watchers` has the open pages of each agent, who get a message in turn."""
    taken, agents = [], list(watchers)
    async with client(team, sender) as http:
        for number in range(times):
            await asyncio.sleep(SECONDS / 40)
            agent, body = agents[number % len(agents)], f"{kind} {time.time_ns()} is here"
            shown = asyncio.gather(*(watcher.sees(body) for watcher in watchers[agent]))
            start = time.perf_counter()
            await http.call("POST", "/messages", {"to": agent, "kind": kind, "body": body})
            taken += [at - start for at in await shown]
    return taken


async def _thousand_a_second(teams, seconds):
    """One per request, from 20 agents to 50, through each process. When each seq was sent."""
    sent, bodies, began = {}, [text() for _ in range(100)], time.perf_counter()

    async def keep_pace(number):
        async with client(teams[number % len(teams)], AGENTS[number]) as http:
            for count in range(seconds * 50):
                await asyncio.sleep(began + count / 50 + number / 1000 - time.perf_counter())
                to = AGENTS[(number + 1 + count % 49) % 50]
                note = {"to": to, "kind": "info", "body": bodies[count % 100]}
                start = time.perf_counter()
                sent[(await http.call("POST", "/messages", note))["seq"]] = start

    await asyncio.gather(*map(keep_pace, range(20)))
    return sent, len(sent) / (time.perf_counter() - began)


async def _note_frames(socket, frames):
    """Parsing 100,000 messages a second would take a core, so this only counts them."""
    while frame := await socket.recv(decode=False):
        cursor = int(frame[28 : frame.index(b",", 28)])
        frames.append((time.perf_counter(), cursor, frame.count(b'{"seq":')))


async def _hundred_sockets(teams):
    async with AsyncExitStack() as stack:
        seen = [[] for _ in range(100)]
        for number, frames in enumerate(seen):
            opening = token_socket(teams[number % 2], "viewer", "watch")
            socket = await stack.enter_async_context(opening)
            await socket.recv()
            stack.callback(asyncio.create_task(_note_frames(socket, frames)).cancel)
        sent, reached = await _thousand_a_second(teams, SECONDS)
        await asyncio.sleep(1)
    seqs, taken, wrong = sorted(sent), [], 0
    for frames in seen:
        done = 0
        for at, cursor, count in frames:
            through = bisect_right(seqs, cursor)
            taken += [at - sent[seq] for seq in seqs[done:through]]
            wrong, done = wrong + abs(through - done - count), through
        wrong += len(seqs) - done
    what = "every message to each of 100 watch sockets"
    yield Row(f"{what}, p50", percentile(taken, 50), "ms")
    yield Row(f"{what}, p99", percentile(taken, 99), "ms", at_most=60)
    yield Row("  the load reached, aiming at 1,000", reached, "/s", at_least=950)
    yield Row("  lost or doubled", wrong, "", at_most=0)


async def _hundred_pages(teams, cookie):
    async with AsyncExitStack() as stack:
        watchers = {
            agent: [await stack.enter_async_context(agent_page(t, agent, cookie)) for t in teams]
            for agent in AGENTS
        }
        load = asyncio.create_task(_thousand_a_second(teams, 2 * SECONDS))
        corrections, reports = await asyncio.gather(
            _times_to_pages(teams[0], "owner", "correction", watchers),
            _times_to_pages(teams[0], "lead", "instruction", watchers, times=4),
        )
        _, reached = await load
    yield Row("100 agent pages: a correction, p50", percentile(corrections, 50), "ms")
    yield Row("100 agent pages: a correction, p99", percentile(corrections, 99), "ms", at_most=60)
    yield Row("100 agent pages: other traffic, p50", percentile(reports, 50), "ms")
    yield Row("  the load reached, aiming at 1,000", reached, "/s", at_least=950)


@contextmanager
def _two_servers(database):
    with ExitStack() as stack:
        redis = {} if database == "postgres" else {"REDIS_URL": stack.enter_context(run_redis())}
        first = stack.enter_context(new_server(database, FIVEWIRE_SCREENING="on", **redis)).start()
        second = stack.enter_context(Server(first.home, **first.environment)).start()
        crew = {name: {"type": "agent", "supervisor": "lead"} for name in AGENTS}
        team = first.new_team(members=MEMBERS | crew)
        yield [team, Team(second, team.name, team.tokens)]


async def measure(database):
    ensure_encoder()  # so that screening works through the run, and does not download
    with _two_servers(database) as teams:
        team, cookie = teams[0], sign_in(teams[0])
        await asyncio.sleep(8)  # while the screening process starts
        yield Row("idle, to a watch socket, p50", percentile(await idle_times(team), 50), "ms")
        async with agent_page(team, "backend", cookie) as watcher:
            for sender, kind in (("owner", "correction"), ("lead", "instruction")):
                taken = await _times_to_pages(team, sender, kind, {"backend": [watcher]})
                yield Row(f"idle, to the agent page, {kind}, p50", percentile(taken, 50), "ms")
        print("  across two processes, at 1,000 messages a second:")
        for part in (_hundred_sockets(teams), _hundred_pages(teams, cookie)):
            async for row in part:
                yield row
