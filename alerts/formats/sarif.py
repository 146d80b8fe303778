"""SARIF 2.1.0. Section numbers refer to the OASIS standard."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from alerts.formats.fields import Json, child, children, objects, one_of, optional, required, text
from alerts.formats.findings import findings_report, lint_alert
from alerts.formats.limits import MAX_NAME, MAX_VALUE
from alerts.formats.report import Alert, InvalidReport, Report, Severity, hash_key

_LEVELS: dict[str, Severity] = {
    "error": "error",
    "warning": "warning",
    "note": "info",
    "none": "info",
}
_NOT_PROBLEMS = ("pass", "notApplicable", "informational")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([0-9]{1,3})\}")
_FILE_SCHEME = re.compile(r"^file:(//(localhost)?(?=/))?(/(?=[A-Za-z]:))?")


def matches(data: Json) -> bool:
    return "runs" in data


def read(data: Json) -> Report:
    version = required(data, "version", str)
    if not version.startswith("2.1"):
        raise InvalidReport(f"Version {version!r:.40} is not read. Export version 2.1.0.")
    runs = [_Run(run) for run in objects(required(data, "runs", list), "'runs'")]
    unfinished = [run for run in runs if run.error]
    report = findings_report(
        "sarif",
        (finding for run in runs for finding in run.findings()),
        scopes={run.scope for run in runs} - {run.scope for run in unfinished},
        notes=[run.error for run in unfinished] if runs else ["The file holds no runs."],
    )
    failed = [run for run in unfinished if not run.claims_success()]
    if failed and not report.alerts:
        raise InvalidReport(failed[0].error)
    return report


def _at(items: list[Json], index: int | None) -> Json:
    return items[index] if index is not None and 0 <= index < len(items) else {}


class _Component:
    """The tool's driver or one of its extensions, each with rules of its own."""

    def __init__(self, data: Json) -> None:
        self.name = text(data, "name")
        self.rules = children(data, "rules")
        self.rules_by_id = {text(rule, "id"): rule for rule in self.rules}
        self.messages = child(data, "globalMessageStrings")


class _Run:
    def __init__(self, run: Json) -> None:
        self.run = run
        tool = required(run, "tool", dict)
        self.driver = _Component(required(tool, "driver", dict))
        self.extensions = dict(enumerate(map(_Component, children(tool, "extensions"))))
        self.extensions_by_name = {each.name: each for each in self.extensions.values()}
        self.tool = self.driver.name[:MAX_NAME] or "Unnamed tool"
        # Up to its last slash, this id names the analysis; the rest names one run of it (3.17.3).
        category = text(child(run, "automationDetails"), "id").rpartition("/")[0]
        self.scope = hash_key("sarif", self.tool, category)
        self.artifacts = children(run, "artifacts")
        self.invocations = children(run, "invocations")
        self.overrides = {
            (number, self._rule(child(override, "descriptor"), {})[0]): override
            for number, invocation in enumerate(self.invocations)
            for override in children(invocation, "ruleConfigurationOverrides")
        }
        self.error = self._find_error()

    def claims_success(self) -> bool:
        """A scanner may succeed and still report an error about a file that it skipped."""
        claims = {optional(each, "executionSuccessful", bool) for each in self.invocations}
        return claims == {True} and self.run.get("results") is not None

    def _find_error(self) -> str:
        """Why the results are incomplete, if they are (3.14.23, 3.20.21)."""
        for invocation in self.invocations:
            errors = [
                text(child(notice, "message"), "text")
                for key in ("toolExecutionNotifications", "toolConfigurationNotifications")
                for notice in children(invocation, key)
                if text(notice, "level") == "error"
            ]
            if errors or optional(invocation, "executionSuccessful", bool) is False:
                cause = next(filter(None, errors), "its invocation failed.")
                return f"{self.tool} did not finish: {cause}"
        if self.run.get("results") is None:
            return f"{self.tool} did not finish: 'results' is missing or null."
        if child(self.run, "externalPropertyFileReferences").get("results"):
            return f"{self.tool} keeps results in other files."
        return ""

    def findings(self) -> Iterator[Alert]:
        for result in filter(_is_open, children(self.run, "results")):
            rule_id, rule, component = self._rule(child(result, "rule"), result)
            place = child(_at(children(result, "locations"), 0), "physicalLocation")
            yield lint_alert(
                tool=self.tool,
                scope=self.scope,
                severity=one_of("level", self._level(result, rule_id, rule).lower(), _LEVELS),
                message=_message(child(result, "message"), rule, component),
                rule=rule_id,
                path=self._path(child(place, "artifactLocation")),
                line=optional(child(place, "region"), "startLine", int),
                url=text(rule, "helpUri"),
            )

    def _rule(self, reference: Json, result: Json) -> tuple[str, Json, _Component]:
        component = self.driver
        if owner := child(reference, "toolComponent"):
            position = optional(owner, "index", int)
            component = self.extensions_by_name.get(text(owner, "name"), component)
            component = self.extensions.get(-1 if position is None else position, component)
        rule_id = text(result, "ruleId") or text(reference, "id")
        rule = (
            _at(component.rules, optional(result, "ruleIndex", int))
            or _at(component.rules, optional(reference, "index", int))
            or component.rules_by_id.get(rule_id)
            or component.rules_by_id.get(rule_id.rpartition("/")[0], {})
        )
        return (rule_id or text(rule, "id"))[:MAX_NAME], rule, component

    def _level(self, result: Json, rule_id: str, rule: Json) -> str:
        """Section 3.27.10."""
        if level := text(result, "level"):
            return level
        if text(result, "kind") not in ("", "fail"):
            return "none"
        invocation = optional(child(result, "provenance"), "invocationIndex", int) or 0
        override = self.overrides.get((invocation, rule_id), {})
        return (
            text(child(override, "configuration"), "level")
            or text(child(rule, "defaultConfiguration"), "level")
            or "warning"
        )

    def _path(self, location: Json) -> str:
        uri = text(location, "uri") or text(
            child(_at(self.artifacts, optional(location, "index", int)), "location"), "uri"
        )
        return unquote(_FILE_SCHEME.sub("", uri[:MAX_VALUE], count=1))


def _is_open(result: Json) -> bool:
    statuses = [text(each, "status") for each in children(result, "suppressions")]
    suppressed = statuses and all(status in ("", "accepted") for status in statuses)
    gone = text(result, "baselineState") == "absent"
    return not (suppressed or gone or text(result, "kind") in _NOT_PROBLEMS)


def _message(message: Json, rule: Json, component: _Component) -> str:
    """Section 3.11. Shared text is cut short, as every result may repeat it."""
    template = text(message, "text") or text(message, "markdown")
    if not template:
        key = text(message, "id")
        shared = child(rule, "messageStrings", key) or child(component.messages, key)
        template = text(shared or child(rule, "shortDescription"), "text")[:MAX_VALUE]
    arguments = optional(message, "arguments", list)
    if not arguments:
        return template

    def fill(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        value = arguments[int(match[1])] if int(match[1]) < len(arguments) else None
        return str(value)[:MAX_NAME] if isinstance(value, str | int | float) else match[0]

    return _PLACEHOLDER.sub(fill, template, count=20)
