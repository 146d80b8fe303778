"""Sending, reading and correcting, over HTTP and the agent socket."""

import asyncio
import time
from functools import partial

import orjson

from bench.harness import Row, agent_socket, client, new_server, percentile, rate, text, timings
from screening.classifier.encoder import ensure_encoder

BODIES = [text() for _ in range(1000)]


def note(number, to="backend"):
    return {"to": to, "kind": "info", "body": BODIES[number % len(BODIES)]}


async def send_singly(team, until, body=None):
    count = 0
    async with client(team, "frontend") as http:
        while time.perf_counter() < until:
            await http.call("POST", "/messages", note(count) | ({"body": body} if body else {}))
            count += 1
    return count


async def send_batches(team, until, size=100):
    count = 0
    async with client(team, "frontend") as http:
        while time.perf_counter() < until:
            batch = {"messages": [note(count + n) for n in range(size)]}
            results = (await http.call("POST", "/messages/batch", batch))["results"]
            count += sum(result["status"] == "accepted" for result in results)
    return count


async def send_on_socket(team, until, in_flight=200):
    """One frame per message, with a fixed number unanswered."""
    frames = [orjson.dumps({"type": "send", **note(n)}).decode() for n in range(in_flight)]
    count = 0
    async with agent_socket(team, "frontend", window=0) as socket:
        for frame in frames:
            await socket.send(frame)
        while in_flight:
            frame = orjson.loads(await socket.recv())
            if frame["type"] != "result":
                continue
            assert frame["status"] == "accepted", frame
            count += 1
            if time.perf_counter() < until:
                await socket.send(frames[count % len(frames)])
            else:
                in_flight -= 1
    return count


async def drain_inbox(team, until):
    count = 0
    async with client(team, "backend") as http:
        while time.perf_counter() < until:
            messages = (await http.call("GET", "/inbox?limit=100"))["messages"]
            if not messages:
                break
            await http.call("POST", "/acks", {"seqs": [message["seq"] for message in messages]})
            count += len(messages)
    return count


async def steady_load(team, per_second=1000, senders=16):
    """Single requests on a fixed schedule, until cancelled."""

    async def keep_pace(offset):
        async with client(team, "frontend") as http:
            start = time.perf_counter() + offset / per_second
            for count in range(per_second * 120 // senders):
                await asyncio.sleep(start + count * senders / per_second - time.perf_counter())
                await http.call("POST", "/messages", note(count))

    await asyncio.gather(*map(keep_pace, range(senders)))


async def correction_times(team, times=400):
    """From just before the human's request until the waiting agent holds the message."""
    taken = []
    async with client(team, "owner") as human, client(team, "tester") as agent:
        for _ in range(times):
            waiting = asyncio.create_task(agent.call("GET", "/inbox?wait=10"))
            await asyncio.sleep(0.015)
            correction = {"to": "tester", "kind": "correction", "body": text()}
            start = time.perf_counter()
            sending = asyncio.create_task(human.call("POST", "/messages", correction))
            [message] = (await waiting)["messages"]
            taken.append(time.perf_counter() - start)
            await sending
            await agent.call("POST", "/acks", {"seqs": [message["seq"]]})
    return taken


async def measure(database):
    ensure_encoder()  # so that screening works through the run, and does not download
    with new_server(database, FIVEWIRE_SCREENING="on") as server:
        team = server.start().new_team()
        idle = await correction_times(team)
        yield Row("correction to a waiting agent, idle, p50", percentile(idle, 50), "ms", None, 5)

        load, start = asyncio.create_task(steady_load(team)), time.perf_counter()
        busy = await correction_times(team)
        load.cancel()
        [newest] = team.get("owner", "/members/frontend/messages", limit=1).json()["messages"]
        reached = (newest["seq"] - 4 * len(idle + busy)) / (time.perf_counter() - start)
        yield Row("the same under load, p99", percentile(busy, 99), "ms", None, 25)
        yield Row("  the load reached, aiming at 1,000", reached, "/s", 950)

        singly, batches = partial(send_singly, team), partial(send_batches, team)
        yield Row("one message per request, 16 clients", await rate([singly] * 16), "/s", 1500)
        yield Row("one message per request, 1 client", await rate([singly], 2), "/s")
        yield Row("batches of 100, 4 clients", await rate([batches] * 4), "/s", 8000)
        thousands = partial(batches, size=1000)
        yield Row("batches of 1,000, 4 clients", await rate([thousands] * 4, 2), "/s")
        socket = partial(send_on_socket, team)
        yield Row("one message per frame, 4 sockets", await rate([socket] * 4), "/s", 8000)
        draining = partial(drain_inbox, team)
        yield Row("read and acknowledged, 100 at a time", await rate([draining], 2), "/s")

        async with client(team, "owner") as human, client(team, "lead") as agent:
            page = partial(human.call, "GET", "/members/backend/messages?channel=peer&limit=100")
            yield Row("100 of a full channel, p50", percentile(await timings(page, 50), 50), "ms")
            call = {"tool": "Edit", "input": {"text": text()}, "paths": ["src/refunds.py"]}
            gate = await timings(partial(agent.call, "POST", "/gate", call))
            yield Row("the gate, p50", percentile(gate, 50), "ms", None, 3)

        large = partial(singly, body=text(250_000))
        yield Row("250 kB bodies, one per request, 4 clients", await rate([large] * 4, 1), "/s")

        start = time.perf_counter()
        checked = server.manage("verify", team.name).stdout.split(": ")[1].split()[0]
        speed = int(checked.replace(",", "")) / (time.perf_counter() - start)
        yield Row(f"verify, {checked} entries, process start included", speed, "/s")
