"""ESLint's `json` and `json-with-metadata` formatters."""

from collections.abc import Iterator

from alerts.formats.fields import Json, child, objects, optional, required, text
from alerts.formats.findings import findings_report, lint_alert
from alerts.formats.limits import MAX_VALUE
from alerts.formats.report import Alert, InvalidReport, Report, truncate


def matches(first: Json) -> bool:
    return "filePath" in first


def matches_with_metadata(data: Json) -> bool:
    # Many tools print {"results": [], "metadata": ...}; none of them is a clean ESLint run.
    metadata, results = data.get("metadata"), data.get("results")
    if isinstance(results, list) and results:
        return isinstance(results[0], dict) and matches(results[0])
    return "results" in data and isinstance(metadata, dict) and "rulesMeta" in metadata


def read(files: list[Json]) -> Report:
    return _report(files, {})


def read_with_metadata(data: Json) -> Report:
    files = objects(required(data, "results", list), "'results'")
    return _report(files, child(data, "metadata", "rulesMeta"))


def _report(files: list[Json], rules: Json) -> Report:
    findings = (finding for file in files for finding in _findings(file, rules))
    report = findings_report("eslint", findings, scopes=["eslint"])
    if any(optional(message, "fatal", bool) for file in files for message in file["messages"]):
        # No rule ran on a file that did not parse, so its earlier findings are not fixed.
        report.complete_scopes = frozenset()
    return report


def _findings(file: Json, rules: Json) -> Iterator[Alert]:
    path = truncate(required(file, "filePath", str), MAX_VALUE)
    messages = objects(required(file, "messages", list), "'messages'")
    counts = [optional(file, key, int) for key in ("errorCount", "warningCount")]
    if any(counts) and not messages:
        raise InvalidReport(f"Problems are counted but not listed for {path}.")
    for message in messages:
        rule = text(message, "ruleId")
        level, fatal = optional(message, "severity", int), optional(message, "fatal", bool)
        yield lint_alert(
            tool="eslint",
            scope="eslint",
            severity="error" if fatal or level == 2 else "warning",
            message=text(message, "message"),
            rule=rule,
            path=path,
            line=optional(message, "line", int),
            url=text(child(rules, rule, "docs"), "url") if rules else "",
        )
