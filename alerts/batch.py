"""A report converted to rows. This imports no model, so a child process can do the work."""

import pickle
import subprocess
import sys
from dataclasses import replace
from typing import NamedTuple

import orjson

from alerts.formats.registry import parse_report
from alerts.formats.report import Alert, InvalidReport, Report, hash_key
from alerts.routing.facts import Facts
from channels_core.errors import Unavailable

CHUNK_SIZE = 1000  # alerts stored in one transaction
_CHILD = "import sys; sys.path[:] = sys.argv[1:]; import alerts.batch as b; b.child_main()"


class Origin(NamedTuple):
    """What the request, rather than its body, says."""

    team_id: int
    sender: str
    to: str = ""
    source: str = ""
    branch: str = ""
    commit: str = ""


class Item(NamedTuple):
    key: str
    firing: bool
    times: int
    type: str
    severity: str
    branch: str
    commit: str
    # From here on, the columns of its row.
    scope: str
    title: str
    body: str
    labels: str
    code: str
    path: str
    line: int | None
    url: str


class Batch(NamedTuple):
    origin: Origin
    report: Report  # without its alerts
    stream: str
    firing: int
    resolved: int
    keys: frozenset[str]
    # Pickled one by one, since loading them all at once would stall the server's other threads.
    chunks: list[bytes]

    def items(self, number: int) -> list[Item]:
        return list(map(Item._make, pickle.loads(self.chunks[number])))

    def facts(self, item: Item) -> Facts:
        sender, source, labels = self.origin.sender, self.report.source, orjson.loads(item.labels)
        shared = (item.type, item.severity, sender, source, item.branch, item.commit)
        return Facts(*shared, item.title, item.path, labels)


def build_batch(origin: Origin, report: Report) -> Batch:
    native = report.format == "fivewire"
    source = origin.source or (origin.sender if native else report.source)
    branch, commit = report.branch or origin.branch, report.commit or origin.commit
    stream = hash_key(origin.team_id, origin.sender, source, report.source, branch)
    items: dict[str, tuple[object, ...]] = {}
    times: dict[str, int] = {}
    for alert in report.alerts:
        key = _alert_key(stream, alert)
        times[key] = times.get(key, 0) + 1
        labels = alert.labels
        items[key] = (
            *(key, alert.status == "firing", times[key], alert.type, alert.severity),
            branch or labels.get("branch", ""),
            commit or labels.get("commit") or labels.get("sha", ""),
            *(alert.scope, alert.title, alert.body, orjson.dumps(labels).decode()),
            labels.get("rule", "") if native else alert.rule or "",
            labels.get("path") or labels.get("file", "") if native else alert.path or "",
            *(alert.line, alert.url or ""),
        )
    rows = list(items.values())
    return Batch(
        origin,
        replace(report, alerts=[], source=source, branch=branch, commit=commit),
        stream,
        report.firing,
        report.resolved,
        frozenset(items if report.complete_scopes else ()),
        [
            pickle.dumps(rows[start : start + CHUNK_SIZE])
            for start in range(0, len(rows), CHUNK_SIZE)
        ],
    )


def _alert_key(stream: str, alert: Alert) -> str:
    # The stream first, so that one report's keys lie together in the index.
    own = alert.fingerprint or (alert.type, alert.title, sorted(alert.labels.items()))
    return stream[:16] + hash_key(stream, own)[:24]


def parse_batch(origin: Origin, body: bytes) -> Batch:
    return build_batch(origin, parse_report(body))


def parse_batch_in_child(origin: Origin, body: bytes) -> Batch:
    command = [sys.executable, "-c", _CHILD, *sys.path]
    done = subprocess.run(command, input=pickle.dumps((origin, body)), stdout=subprocess.PIPE)
    if done.returncode:
        raise Unavailable("The process that reads large reports failed. Nothing was stored.")
    result: Batch | InvalidReport = pickle.loads(done.stdout)
    if isinstance(result, InvalidReport):
        raise result
    return result


def child_main() -> None:
    try:
        pickle.dump(parse_batch(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    except InvalidReport as error:
        pickle.dump(error, sys.stdout.buffer)
