"""One team under steady load with an operator at work, and the checks afterwards."""

import asyncio
import re
import secrets
import time
from collections import defaultdict
from functools import partial

import orjson

from channels_core.vocabulary import HARNESS
from tests.drills.checker import Message, find_anomalies
from tests.drills.client import RECOVERY_SECONDS, DrillFailure, wait_until
from tests.drills.load import Load, rows_in

_AGENTS = ["single", "batcher", "socketer", "flooder", "poller", "listener"]
_PAGES = {"a page": "peer", "a second page": "peer", "the operator's page": "sideways"}
_STOPPED = ("paused", "pause_requested", "lost")
ACTIVITIES = {"single", "batcher", "socketer", "alerts", "steering", "poller", "listener", *_PAGES}


def new_spec():
    agents = {name: {"type": "agent", "supervisor": "lead"} for name in _AGENTS}
    rule = {"match": {"type": "drill.*"}, "operator": "now", "agent": "never"}
    return {
        "team": f"drill-{secrets.token_hex(3)}",
        "members": {
            "owner": {"type": "human", "role": "admin"},
            "lead": {"type": "agent", "supervisor": "owner"},
            "ci": {"type": "system"},
            **agents,
        },
        "limits": {"messages_per_minute": 10**9},  # or the limit would turn a flood away unfelt
        "alerts": {"rules": [rule | {"escalate_after": "1s"}]},
    }


class Scenario:
    """`seconds` is how long a fault lasts."""

    def __init__(self, team, receiver, seconds):
        self.team, self.cluster, self.receiver, self.seconds = team, team.cluster, receiver, seconds
        self.load = Load(team)
        self.waits = defaultdict(list)  # what the operator waited for: seconds, each time

    async def start(self, tasks):
        load = self.load
        await self.team.post("owner", "/receivers", {"name": "chat", "url": self.receiver.url})
        senders = [
            load.every(0.05, partial(load.send, "single", "single", "poller")),
            load.every(0.2, partial(load.send_batch, "batcher", "batcher", "listener", 10)),
            load.send_by_socket("socketer", "poller", 0.15),
            load.every(0.5, load.raise_alert),
            load.every(0.25, self._operate),
        ]
        readers = [load.read_by_polling("poller"), load.read_by_socket("listener")]
        readers += [load.watch("poller", channel, whose) for whose, channel in _PAGES.items()]
        self._senders = list(map(tasks.create_task, senders))
        self._readers = list(map(tasks.create_task, readers))
        await self.wait_for_progress()

    async def wait_for_progress(self, activities=ACTIVITIES):
        """Wait until each has done a piece of work that it began after this call."""
        before = self.load.progress.copy()

        def idle():
            return [name for name in activities if self.load.progress[name] < before[name] + 2]

        await wait_until(lambda: not idle(), lambda: ", ".join(idle()))

    async def verify(self):
        """Stop sending, let everything arrive, and return the failures."""
        self.load.sending = False
        await asyncio.gather(*self._senders)
        deadline = time.monotonic() + RECOVERY_SECONDS
        while await self._in_transit() and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.3)
        for reader in self._readers:
            reader.cancel()
        verifying = asyncio.to_thread(self.cluster.manage, "verify", self.team.name)
        verified, _ = await asyncio.gather(verifying, read_log(self.team, self.load.history))
        await self._reload_pages()
        failures = list(find_anomalies(self.load.history))
        if verified.returncode:
            failures.append(f"the chain does not verify: {verified.stdout}{verified.stderr}")
        return failures

    async def _operate(self):
        """Correct the busiest reader, then pause and resume the agent that floods."""
        load, start = self.load, time.monotonic()
        seq = await load.send("corrections", "owner", "poller", "correction")
        self.waits["a correction to be accepted"].append(time.monotonic() - start)
        await wait_until(lambda: seq in load.arrived and seq in load.shown, f"correction {seq}")
        self.waits["a correction to reach its agent"].append(load.arrived[seq] - start)
        self.waits["a correction to reach the page"].append(load.shown[seq] - start)
        for order, decision in [("pause", "deny"), ("resume", "allow")]:
            start = time.monotonic()
            await self.team.post("owner", f"/members/flooder/{order}")
            self.waits[f"a {order}"].append(time.monotonic() - start)
            gate = await self.team.post("flooder", "/gate", {"tool": "Read", "peek": True})
            members = (await self.team.get("owner", "/members"))["members"]
            stopped = {m["name"]: m["state"] for m in members if m["state"] in _STOPPED}
            expected = {"flooder": "paused"} if order == "pause" else {}
            if (gate["decision"], stopped) != (decision, expected):
                raise DrillFailure(
                    f"after a {order}, the gate says {gate['decision']} and {stopped=}"
                )
        load.progress["steering"] += 1

    async def _in_transit(self):
        history = self.load.history
        accepted = [message for stream in history.accepted.values() for message in stream]
        await self._read_alerts()
        for (member, channel, _), runs in history.pages.items():
            newest = max(m.seq for m in accepted if (m.recipient, m.channel) == (member, channel))
            if newest not in runs[-1]:
                return True
        return any(message.seq not in self.load.arrived for message in accepted) or any(
            set(history.alerts) - set(titles)
            for titles in (history.alerts_escalated, history.alerts_sent_out)
        )

    async def _read_alerts(self):
        history, titles = self.load.history, re.compile(r"Service \d+ is down")
        alerts, notes = await self._list_all("alerts"), await self._list_all("notifications")
        history.alerts_stored = titles.findall(" ".join(alert["title"] for alert in alerts))
        escalations = [note["title"] for note in notes if note["title"].startswith("Escalated")]
        history.alerts_escalated = titles.findall(" ".join(escalations))
        history.alerts_sent_out = set(titles.findall(str(self.receiver.received)))

    async def _list_all(self, what):
        found, older = [], {}
        while page := (await self.team.get("owner", f"/{what}", **older))[what]:
            found, older = found + page, {"before": page[-1]["id"]}
        return found

    async def _reload_pages(self):
        for channel in set(_PAGES.values()):
            page = await self.team.browser.get(f"/teams/{self.team.name}/agents/poller/{channel}/")
            in_pane = {m.seq for m in self.load.history.log if m.channel == channel}
            rows = [seq for seq in rows_in(page.raise_for_status().text) if seq in in_pane]
            self.load.history.pages["poller", channel, "a reloaded page"] = [[], rows]


async def read_log(team, history):
    paused_at = {}
    export = await team.call("owner", "GET", "/export")
    for entry in map(orjson.loads, export.content.splitlines()[1:-1]):
        seq, member = entry["seq"], entry["recipient"]
        if entry["kind"] == "pause.requested":
            paused_at.setdefault(member, seq)
        elif entry["kind"] == "pause.lifted" and member in paused_at:
            history.pauses[member].append((paused_at.pop(member), seq))
        elif entry["status"] != "record" and entry["sender"] != HARNESS:
            channel = entry["recipient_channel"]
            history.log.append(Message(seq, entry["sender"], member, channel, entry["body"]))
