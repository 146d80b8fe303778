"""`ruff check --output-format json`."""

from alerts.formats.fields import Json, child, optional, required, text
from alerts.formats.findings import findings_report, lint_alert
from alerts.formats.report import Alert, Report, Severity

_SEVERITIES: dict[str, Severity] = {"info": "info", "error": "error", "fatal": "error"}
# Depending on its version, ruff gives a syntax error one of these codes, or none.
_SYNTAX_ERRORS = ("", "E999", "invalid-syntax")


def matches(first: Json) -> bool:
    return "filename" in first and "location" in first


def read(items: list[Json]) -> Report:
    return findings_report("ruff", map(_finding, items), scopes=["ruff"])


def _finding(item: Json) -> Alert:
    rule = text(item, "code") or text(item, "name")
    severity = _SEVERITIES.get(text(item, "severity"), "warning")
    return lint_alert(
        tool="ruff",
        scope="ruff",
        severity="error" if rule in _SYNTAX_ERRORS else severity,
        message=required(item, "message", str),
        rule=rule,
        path=text(item, "filename"),
        line=optional(child(item, "location"), "row", int),
        url=text(item, "url"),
    )
