"""The alert routes' answers, for the OpenAPI document. Times and lengths are in milliseconds."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from alerts.formats.report import Severity, Status


class _Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Done(_Shape):
    done: Literal[True]


class Taken(_Shape):
    format: str
    firing: int = Field(description="In the body, before any grouping.")
    resolved: int = Field(description="Those that the body itself marks as resolved.")
    new: int = Field(description="Of the firing, those that were not known.")
    cleared: int = Field(description="Stored alerts that this ended.")
    notes: list[str]


class Routing(_Shape):
    operator: Literal["now", "digest", "never"]
    agent: Literal["now", "queue", "never"]
    operator_rule: str
    agent_rule: str
    owner: str
    reason: str
    every: int | None
    or_count: int | None
    promote_rule: str | None
    promote_count: int | None
    promote_within: int | None
    repeat: int | None
    escalate_after: int | None


class TriedAlert(Routing):
    type: str
    title: str
    count: int
    held_by: str | None


class Outcomes(_Shape):
    outcomes: list[TriedAlert]


class Alert(_Shape):
    id: int
    type: str
    severity: Severity
    status: Status
    title: str
    body: str
    labels: dict[str, str]
    rule: str = Field(description="The linter's.")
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
    waits_for: str | None = Field(description="What keeps it from the operator.")
    incident: int | None
    notification: int | None
    message: int | None


class Alerts(_Shape):
    alerts: list[Alert]


class Incident(_Shape):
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


class Incidents(_Shape):
    incidents: list[Incident]


class Notification(_Shape):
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


class Notifications(_Shape):
    notifications: list[Notification]


class PendingDigest(_Shape):
    count: int
    every: int
    or_count: int | None
    due_at: int | None


class Digests(_Shape):
    digests: list[PendingDigest]


class Silence(_Shape):
    id: int
    match: dict[str, Any]
    comment: str
    author: str
    starts_at: int
    ends_at: int


class Silences(_Shape):
    silences: list[Silence]


class Webhook(_Shape):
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


class Webhooks(_Shape):
    webhooks: list[Webhook]


class Receiver(_Shape):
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


class Receivers(_Shape):
    receivers: list[Receiver]


class Tested(_Shape):
    sent: bool
    error: str | None
