"""Requests and results. Times and durations are in milliseconds."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from alerts.formats.report import Severity, Status
from alerts.routing.config import Match
from alerts.routing.matcher import Routing
from channels_core.teams.spec import Name
from channels_core.validation import AnyCase, Cleaned, Duration, Strict, Text

_Id = Annotated[int, Field(ge=0, lt=2**63)]
_Short = Annotated[str, Field(max_length=200), Cleaned]


class UploadQuery(Strict):
    to: _Short = Field("", description="The agent that owns these alerts.")
    source: _Short = Field("", description="Keeps one project's reports apart from another's.")
    branch: _Short = Field("", description="A clean report resolves only its own branch.")
    commit: _Short = Field("", description="Failures of one commit are one incident.")


class DryRunRequest(UploadQuery):
    alert: dict[str, Any] | list[Any] | Text = Field(description="As JSON, or a report's text.")
    sender: Text = Field("", description="By default, the team's first system member.")
    section: dict[str, Any] | None = Field(None, description="A draft of the `alerts` section.")


class PageQuery(Strict):
    before: _Id | None = Field(None, description="Only those below this id.")
    limit: int = Field(100, ge=1, le=1000)


class StatusQuery(PageQuery):
    status: Status | None = None


class AlertQuery(StatusQuery):
    type: Text | None = None
    owner: Text | None = None
    message: _Id | None = Field(None, description="The seq of a summary in an agent's inbox.")
    incident: _Id | None = None
    notification: _Id | None = None


class NotificationQuery(PageQuery):
    after: _Id | None = Field(None, description="Only those above this id, and oldest first.")
    wait: float = Field(0, ge=0, le=300, description="Seconds to wait while there is none.")


class NewSilence(Strict):
    match: Match = Field(description="As in a rule. An empty one silences everything.")
    duration: Duration
    comment: Annotated[Text, Field(max_length=500)] = ""


class NewWebhook(Strict):
    name: Name
    kind: Annotated[Literal["github", "gitlab", "alertmanager", "grafana"], AnyCase]
    sender: Name | None = None  # a system member; needed only if the team has several
    to: Name | None = None


class NewReceiver(Strict):
    name: Name
    url: Annotated[Text, Field(max_length=4000, repr=False, description="An apprise URL.")]
    severity: Annotated[Severity, AnyCase] = Field("info", description="The lowest that it gets.")
    digests: bool = True
    escalations_only: bool = False


class Done(TypedDict):
    done: Literal[True]


class IngestResult(TypedDict):
    format: str
    firing: Annotated[int, Field(description="In the body, before any grouping.")]
    resolved: Annotated[int, Field(description="Those that the body itself marks as resolved.")]
    new: Annotated[int, Field(description="Of the firing, those that were not known.")]
    cleared: Annotated[int, Field(description="Stored alerts that this resolved.")]
    notes: list[str]


class IgnoredDelivery(TypedDict):
    format: str
    firing: int
    resolved: int
    ignored: str


@dataclass(frozen=True)
class DryRunOutcome(Routing):
    type: str
    title: str
    count: int
    held_by: str | None


class DryRunResult(TypedDict):
    outcomes: list[DryRunOutcome]


class Alert(TypedDict):
    id: int
    type: str
    severity: Severity
    status: Status
    title: str
    body: str
    labels: dict[str, str]
    rule: Annotated[str, Field(description="The linter's.")]
    path: str
    line: int | None
    url: str
    sender: str
    source: str
    format: str
    branch: str
    commit: str
    owner: str
    at: int
    last_at: int
    times: int
    resolved_at: int | None
    resolved_by: str | None
    routing: Routing
    waits_for: Annotated[str | None, Field(description="What keeps it from the operator.")]
    incident: int | None
    notification: int | None
    message: int | None


class Alerts(TypedDict):
    alerts: list[Alert]


class Incident(TypedDict):
    id: int
    seq: int
    title: str
    severity: Severity
    owner: str
    firing: int
    opened_at: int
    escalated: bool
    acknowledged_at: int | None
    acknowledged_by: str
    resolved_at: int | None


class Incidents(TypedDict):
    incidents: list[Incident]


class Notification(TypedDict):
    id: int
    seq: int
    at: int
    delivery: Literal["immediate", "digest"]
    reason: Literal["new", "promoted", "repeat", "escalation", "digest"]
    severity: Severity
    count: int
    title: str
    body: str
    incident: int | None


class Notifications(TypedDict):
    notifications: list[Notification]


class PendingDigest(TypedDict):
    count: int
    every: int
    or_count: int | None
    due_at: int | None


class Digests(TypedDict):
    digests: list[PendingDigest]


class Silence(TypedDict):
    id: int
    match: dict[str, Any]
    comment: str
    author: str
    starts_at: int
    ends_at: int


class Silences(TypedDict):
    silences: list[Silence]


class Webhook(TypedDict):
    name: str
    kind: str
    sender: str
    to: str
    path: str
    url: str
    last_delivery_at: int | None
    last_result: str
    last_error_at: int | None
    last_error: str


class WebhookWithSecret(Webhook):
    secret: str


class Webhooks(TypedDict):
    webhooks: list[Webhook]


class Receiver(TypedDict):
    name: str
    service: str
    severity: Severity
    digests: bool
    escalations_only: bool
    waiting: int
    failures: int
    retry_at: int
    last_sent_at: int | None
    last_error_at: int | None
    last_error: str


class Receivers(TypedDict):
    receivers: list[Receiver]


class ReceiverTestResult(TypedDict):
    sent: bool
    error: str | None
