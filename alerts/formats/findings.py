"""What linters and test runners share: many findings, in one report."""

from collections.abc import Iterable

from alerts.formats.limits import MAX_NAME, MAX_TITLE
from alerts.formats.report import Alert, Report, Severity, check_alert_count, hash_key


def lint_alert(
    *,
    tool: str,
    scope: str,
    severity: Severity,
    message: str,
    rule: str,
    path: str,
    line: int | None,
    url: str = "",
) -> Alert:
    title = f"{rule[:MAX_NAME]}: {message}" if rule and message else rule or message
    return Alert(
        type="lint.error" if severity == "error" else "lint.warning",
        title=title.strip() or "Finding without a message",
        severity=severity,
        body=message if len(title) > MAX_TITLE or "\n" in message else "",
        labels={"tool": tool},
        scope=scope,
        rule=rule,
        path=path,
        line=line,
        url=url,
    )


def findings_report(
    format: str, findings: Iterable[Alert], scopes: Iterable[str], notes: Iterable[str] = ()
) -> Report:
    """`scopes` are listed in full. Fingerprints omit the line, so a moved finding is not new."""
    alerts: list[Alert] = []
    repeats: dict[str, int] = {}
    for alert in findings:
        key = hash_key(alert.scope, alert.path, alert.title)
        repeats[key] = repeats.get(key, 0) + 1
        alert.fingerprint = f"{key}-{repeats[key]}"
        alerts.append(alert)
        check_alert_count(len(alerts))
    return Report(format, format, alerts, complete_scopes=frozenset(scopes), notes=tuple(notes))
