"""What every parser returns, and the rule for what a report resolves."""

import re
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import islice
from typing import Literal

from alerts.formats.limits import (
    MAX_ALERTS,
    MAX_BODY,
    MAX_LABELS,
    MAX_NAME,
    MAX_TITLE,
    MAX_URL,
    MAX_VALUE,
)
from channels_core.errors import Invalid
from channels_core.text import clean

Severity = Literal["info", "warning", "error", "critical"]
Status = Literal["firing", "resolved"]


_WEB_URL = re.compile(r"https?://[^\s\x00-\x1f\x7f\ud800-\udfff]+", re.IGNORECASE)


class InvalidReport(Invalid):
    """The body is rejected. The message names the cause and is safe to show to the sender."""

    def __init__(self, cause: str) -> None:
        super().__init__(truncate(cause, MAX_VALUE))


class UnsupportedEvent(InvalidReport):
    """A GitHub or GitLab event that says nothing about a build, such as a push.

    A webhook should respond with success: GitLab disables hooks that keep failing.
    """


@dataclass(slots=True)
class Alert:
    """A parsed alert. Its text is sanitised and truncated on construction."""

    type: str
    title: str
    severity: Severity = "warning"
    status: Status = "firing"
    body: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    # Unique within one sender, source and branch. None asks for the default fingerprint.
    fingerprint: str | None = None
    # The job, tool or test class that can clear this alert: see `Report.resolves`.
    scope: str = ""
    rule: str | None = None
    path: str | None = None
    line: int | None = None
    url: str | None = None

    def __post_init__(self) -> None:
        self.title = " ".join(truncate(self.title.strip(), MAX_TITLE).split())
        self.body = truncate(self.body, MAX_BODY)
        self.labels = {
            truncate(name, MAX_NAME): truncate(value, MAX_VALUE)
            for name, value in islice(self.labels.items(), MAX_LABELS)
        }
        self.rule = truncate(self.rule, MAX_NAME) if self.rule else None
        self.path = truncate(self.path, MAX_VALUE).replace("\\", "/") if self.path else None
        if self.line is not None and not 0 < self.line < 2**31:
            self.line = None
        if not (self.url and len(self.url) <= MAX_URL and _WEB_URL.fullmatch(self.url)):
            self.url = None


@dataclass(slots=True)
class Report:
    """The parsed content of one upload or webhook delivery."""

    format: str
    # The repository for builds, otherwise the name of the format.
    source: str
    alerts: list[Alert] = field(default_factory=list)
    branch: str | None = None
    # Failures with the same source and commit are one incident.
    commit: str | None = None
    # Scopes whose firing alerts this report lists in full.
    complete_scopes: frozenset[str] = frozenset()
    # Within a scope, a later run compares greater, as text. Empty when the format cannot tell.
    order: str = ""
    # Where one scope can stand for several jobs: the prefix of this job's own `order`s.
    order_prefix: str = ""
    # Runs that this report shows to be on a fork's branch, and the run that it belongs to.
    fork_runs: tuple[str, ...] = ()
    parent_run: str = ""
    # Caveats to show with the alerts, such as a tool that did not finish.
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.source = truncate(self.source, MAX_NAME)
        self.branch = truncate(self.branch, MAX_NAME) if self.branch else None
        self.commit = truncate(self.commit, MAX_NAME) if self.commit else None
        self.notes = tuple(truncate(note, MAX_VALUE) for note in self.notes[:10])

    @property
    def firing(self) -> int:
        return sum(alert.status == "firing" for alert in self.alerts)

    @property
    def resolved(self) -> int:
        """Alerts that the body itself marks as resolved; `resolves` may clear others."""
        return len(self.alerts) - self.firing

    def resolves(self, scope: str, order: str = "") -> bool:
        """Whether this report clears an earlier alert, given its scope and its report's order.

        Ask only about alerts of the same sender, source and branch whose fingerprint is not
        in this report.
        """
        return scope in self.complete_scopes and self.order >= order

    def may_be_other_job(self, order: str, commit: str) -> bool:
        """Whether that run, in the same scope, may be of another job with the same name."""
        return commit == (self.commit or "") and not order.startswith(self.order_prefix)


def truncate(text: str, limit: int) -> str:
    return clean(text if len(text) <= limit else text[: limit - 1] + "…")


def hash_key(*parts: object) -> str:
    """A short, stable key for a scope or a fingerprint."""
    return blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


def check_alert_count(count: int) -> None:
    if count > MAX_ALERTS:
        raise InvalidReport(f"The report holds more than {MAX_ALERTS:,} alerts. Split it.")
