"""Alertmanager's webhook, which Grafana's unified alerting extends."""

from alerts.formats.fields import Json, objects, one_of, optional, required, text, texts
from alerts.formats.report import (
    Alert,
    InvalidReport,
    Report,
    Severity,
    Status,
    check_alert_count,
    hash_key,
)

_GROUP_KEYS = ("receiver", "groupKey", "groupLabels", "commonLabels", "externalURL")
_STATUSES: dict[str, Status] = {"firing": "firing", "resolved": "resolved"}
_SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(("critical", "crit", "page", "fatal", "emergency", "disaster"), "critical"),
    **dict.fromkeys(("error", "high", "major"), "error"),
    **dict.fromkeys(("info", "information", "informational", "notice", "low", "none"), "info"),
}


def matches(data: Json) -> bool:
    return any(key in data for key in _GROUP_KEYS) or ("alerts" in data and "status" in data)


def severity_of(labels: dict[str, str]) -> Severity:
    """The `severity` label is only a convention, so any other word reads as a warning."""
    return _SEVERITIES.get(labels.get("severity", "").strip().lower(), "warning")


def read(data: Json, format: str = "alertmanager") -> Report:
    items = objects(required(data, "alerts", list), "'alerts'")
    check_alert_count(len(items))
    if not items:
        raise InvalidReport("'alerts' is empty.")
    left_out = optional(data, "truncatedAlerts", int)
    return Report(
        format,
        format,
        [_alert(item, text(data, "status")) for item in items],
        notes=(f"The sender left out {left_out} more of this group's alerts.",) if left_out else (),
    )


def _alert(item: Json, group_status: str) -> Alert:
    required(item, "labels", dict)
    labels, annotations = texts(item, "labels"), texts(item, "annotations")
    summary = annotations.pop("summary", "").strip()
    lines = [annotations.pop("description", ""), text(item, "valueString")]
    lines += [f"{name}: {value}" for name, value in annotations.items()]
    return Alert(
        type="monitor.alert",
        title=": ".join(filter(None, [labels.get("alertname"), summary])) or "Unnamed alert",
        severity=severity_of(labels),
        status=one_of("status", (text(item, "status") or group_status).lower(), _STATUSES),
        body="\n".join(filter(None, lines)),
        labels=labels,
        # The labels are the identity; a summary often holds a value that changes.
        fingerprint=hash_key(sorted(labels.items())),
        url=text(item, "generatorURL"),
    )
