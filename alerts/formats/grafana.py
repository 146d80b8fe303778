"""Grafana's webhooks: unified alerting, and the legacy dashboard alerts."""

from alerts.formats import alertmanager
from alerts.formats.fields import Json, children, one_of, optional, required, text, texts
from alerts.formats.report import Alert, Report, Status, hash_key

_LEGACY_STATES: dict[str, Status | None] = {
    "alerting": "firing",
    "no_data": "firing",
    "ok": "resolved",
    **dict.fromkeys(("pending", "paused", "unknown")),
}


def matches(data: Json) -> bool:
    if "alerts" in data:
        return "orgId" in data or (alertmanager.matches(data) and "state" in data)
    return "evalMatches" in data or ("state" in data and ("ruleName" in data or "ruleId" in data))


def read(data: Json) -> Report:
    return alertmanager.read(data, "grafana") if "alerts" in data else _legacy(data)


def _legacy(data: Json) -> Report:
    report = Report("grafana-legacy", "grafana")
    status = one_of("state", required(data, "state", str), _LEGACY_STATES)
    if status is None:
        return report
    name, tags = text(data, "ruleName") or text(data, "title"), texts(data, "tags")
    values = [
        f"{text(match, 'metric')}: {match['value']}"
        for match in children(data, "evalMatches")
        if isinstance(match.get("value"), int | float | str)
    ]
    alert = Alert(
        type="monitor.alert",
        title=name or "Unnamed alert",
        severity=alertmanager.severity_of(tags),
        status=status,
        body="\n".join(filter(None, [text(data, "message"), *values])),
        labels={"alertname": name, **tags},
        fingerprint=hash_key(optional(data, "orgId", int), optional(data, "ruleId", int) or name),
        url=text(data, "ruleUrl"),
    )
    report.alerts.append(alert)
    return report
