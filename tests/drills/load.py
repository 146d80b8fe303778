"""The workload: each member records its results in the history, and retries as the SDK does."""

import asyncio
import itertools
import re
import time
from collections import Counter, defaultdict

import orjson

from fivewire.base import Backoff
from tests.drills.checker import History, Message
from tests.drills.client import BROKEN_SOCKET, RECOVERY_SECONDS, DrillFailure

_CHANNELS = {"info": "peer", "correction": "sideways"}
_FILLER = "the refund endpoint passes its tests after the migration " * 4


class Load:
    def __init__(self, team):
        self.team = team
        self.history = History()
        self.progress = Counter()  # how often each activity has got through
        self.sending, self.pace = True, 1
        self.arrived = {}  # seq: when its recipient first had it
        self.shown = {}  # seq: when a page first had it
        self.stalled = set()  # names of the readers and pages that have stopped reading
        self._unconfirmed = defaultdict(set)
        self._numbers = itertools.count(1)

    def draft(self, to, kind="info"):
        key = f"message-{next(self._numbers)}"
        return {"to": to, "kind": kind, "body": f"{key}: {_FILLER}", "key": key}

    def note(self, stream, sender, draft, sent):
        if sent.get("cause") == "paused":
            return  # if it was logged all the same, the checker finds it there
        if sent.get("status") != "accepted" or sent.get("held"):
            raise DrillFailure(f"{stream} got {sent}")
        channel = _CHANNELS[draft["kind"]]
        message = Message(sent["seq"], sender, draft["to"], channel, draft["body"])
        self.history.accepted[stream].append(message)
        self.progress[stream] += 1

    async def send(self, stream, sender, to, kind="info", **options):
        draft = self.draft(to, kind)
        sent = await self.team.post(sender, "/messages", draft, **options)
        self.note(stream, sender, draft, sent)
        return sent["seq"]

    async def send_batch(self, stream, sender, to, size):
        drafts = [self.draft(to) for _ in range(size)]
        response = await self.team.post(sender, "/messages/batch", {"messages": drafts})
        for draft, sent in zip(drafts, response["results"], strict=True):
            self.note(stream, sender, draft, sent)

    async def every(self, seconds, action):
        while self.sending:
            await action()
            await asyncio.sleep(seconds / self.pace)

    async def send_by_socket(self, sender, to, seconds, at_once=3):
        """Several frames are in flight, and all from the first unconfirmed one are sent again."""
        in_flight = []

        async def talk(socket):
            while self.sending or in_flight:
                in_flight.extend([] if in_flight else (self.draft(to) for _ in range(at_once)))
                for draft in in_flight:
                    await socket.send(orjson.dumps({"type": "send", **draft}).decode())
                while in_flight:
                    frame = await _next_frame(socket)
                    if frame["type"] == "result":
                        self.note(sender, sender, in_flight.pop(0), frame)
                await asyncio.sleep(seconds / self.pace)

        await self.stay_connected(sender, lambda: self.team.agent_socket(sender, 0), talk)

    async def read_by_polling(self, member, wait=30):
        while True:
            mail = await self.team.get(member, "/inbox", wait=wait, limit=500)
            if seqs := self._receive(member, mail["messages"]):
                await self.team.post(member, "/acks", {"seqs": seqs})
                self._confirm(member, seqs)

    async def read_by_socket(self, member):
        async def talk(socket):
            acknowledging = []
            while True:
                await self.unless_stalled(member)
                frame = await _next_frame(socket)
                if frame["type"] == "messages":
                    acknowledging.append(self._receive(member, frame["messages"]))
                    ack = {"type": "ack", "seqs": acknowledging[-1]}
                    await socket.send(orjson.dumps(ack).decode())
                elif frame["type"] == "result":
                    self._confirm(member, acknowledging.pop(0))

        await self.stay_connected(member, lambda: self.team.agent_socket(member, 50), talk)

    async def watch(self, member, channel, whose):
        """Keep one pane as a browser does, resuming from its cursor after a break."""
        runs = self.history.pages[member, channel, whose] = [[]]
        panes = {"agent": member, "cursor": 0, "filters": {channel: {}}}
        feed = "sideways" if channel == "sideways" else "traffic"

        async def talk(socket):
            regions = [["sidebar", member], ["agent-header", member]]
            await socket.send(orjson.dumps({"regions": regions, "panes": panes}).decode())
            data = b""
            while True:
                await self.unless_stalled(whose)
                frame = await socket.recv()
                data += frame[1:]
                if frame.startswith(b"."):
                    update, data = orjson.loads(data), b""
                    if update["type"] == "panes" and update["feed"] == feed:
                        panes["cursor"] = update["cursor"]
                        self._show(whose, runs, update["changes"])
                await socket.send('{"type": "ack"}')

        await self.stay_connected(whose, self.team.console_socket, talk)

    async def raise_alert(self):
        number = next(self._numbers)
        title = f"Service {number} is down"
        await self.team.post("ci", "/alerts", {"type": f"drill.service{number}", "title": title})
        self.history.alerts.append(title)
        self.progress["alerts"] += 1

    async def stay_connected(self, name, connect, talk):
        patience, progress = Backoff(RECOVERY_SECONDS), 0
        while True:
            try:
                async with connect() as socket:
                    return await talk(socket)
            except BROKEN_SOCKET as error:
                if progress != (progress := self.progress[name]):
                    patience = Backoff(RECOVERY_SECONDS)
                await self.team.back_off(patience, "socket", f"{name}'s socket ({error!r})")

    async def unless_stalled(self, name):
        while name in self.stalled:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    def _receive(self, member, messages):
        for m in messages:
            self.arrived.setdefault(m["seq"], time.monotonic())
            if m["seq"] not in self._unconfirmed[member]:
                self._unconfirmed[member].add(m["seq"])
                message = Message(m["seq"], m["sender"], member, m["channel"], m["body"])
                self.history.inboxes[member].append(message)
        return [m["seq"] for m in messages]

    def _confirm(self, member, seqs):
        self._unconfirmed[member].difference_update(seqs)
        self.progress[member] += 1

    def _show(self, whose, runs, changes):
        for change in (change for change in changes if change["how"] != "revise"):
            if change["how"] != "append":
                runs.append([])
            runs[-1] += (seqs := rows_in(change["html"]))
            for seq in seqs:
                self.shown.setdefault(seq, time.monotonic())
            self.progress[whose] += 1


def rows_in(html):
    return [int(seq) for seq in re.findall(r'<article id="m(\d+)"', html)]


async def _next_frame(socket):
    frame = orjson.loads(await socket.recv())
    if frame["type"] == "error" or frame.get("status") == "error":
        if frame.get("code", 503) != 503:
            raise DrillFailure(f"the agent socket said {frame}")
        raise ConnectionError(frame["detail"])
    return frame
