"""A body made ready for storing. No database is used, so a child process can do it."""

import pickle
import sys
from dataclasses import replace
from typing import NamedTuple

import orjson

from alerts.formats.registry import parse_report
from alerts.formats.report import Alert, InvalidReport, Report, hash_key
from alerts.routing.facts import Facts

CHUNK_SIZE = 1000  # alerts stored in one transaction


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


def build_batch(origin: Origin, report: Report) -> Batch:
    plain = report.format == "fivewire"
    source = origin.source or (origin.sender if plain else report.source)
    branch, commit = report.branch or origin.branch, report.commit or origin.commit
    stream = hash_key(origin.team_id, origin.sender, source, report.source, branch)
    items: dict[str, tuple[object, ...]] = {}
    times: dict[str, int] = {}
    for alert in report.alerts:
        key = key_of(stream, alert)
        times[key] = times.get(key, 0) + 1
        labels = alert.labels
        items[key] = (
            *(key, alert.status == "firing", times[key], alert.type, alert.severity),
            branch or labels.get("branch", ""),
            commit or labels.get("commit") or labels.get("sha", ""),
            *(alert.scope, alert.title, alert.body, orjson.dumps(labels).decode()),
            labels.get("rule", "") if plain else alert.rule or "",
            labels.get("path") or labels.get("file", "") if plain else alert.path or "",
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


def facts_of(parcel: Batch, item: Item) -> Facts:
    sender, source, labels = parcel.origin.sender, parcel.report.source, orjson.loads(item.labels)
    shared = (item.type, item.severity, sender, source, item.branch, item.commit)
    return Facts(*shared, item.title, item.path, labels)


def key_of(stream: str, alert: Alert) -> str:
    # The stream first, so that one report's keys lie together in the index.
    own = alert.fingerprint or (alert.type, alert.title, sorted(alert.labels.items()))
    return stream[:16] + hash_key(stream, own)[:24]


def pack_from_parent() -> None:
    """The child's side of `uploads.unpack`."""
    origin, body = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump(build_batch(origin, parse_report(body)), sys.stdout.buffer)
    except InvalidReport as refusal:
        pickle.dump(refusal, sys.stdout.buffer)
