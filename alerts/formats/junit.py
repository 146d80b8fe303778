"""JUnit XML in its many dialects, read as a stream so that passing tests cost no memory."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from alerts.formats.findings import findings_report
from alerts.formats.limits import MAX_VALUE
from alerts.formats.report import Alert, InvalidReport, Report, check_alert_count, hash_key
from channels_core.i18n import Sentence

MAX_DEPTH = 100

_SUITES = ("testsuites", "testsuite")
# Runners copy terminal colours and other control characters from a test's output, though
# XML forbids them. Refusing the report for that would hide the failure.
_FORBIDDEN_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FORBIDDEN_REFERENCE = re.compile(
    r"&#(?:x0{0,8}(?:[0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef])"
    r"|0{0,8}(?:[0-8]|1[124-9]|2[0-9]|3[01]));",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Node:
    """An open suite or test case."""

    attributes: dict[str, str]
    suite: str
    depth: int
    # The text of its own failure and error elements; None while it has none.
    problem: list[str] | None = None
    skipped: bool = False
    flaky: bool = False
    cases: int = 0
    ran: bool = False
    # Whether anything inside accounts for the failures that a suite counts.
    explained: bool = False
    classes_run: set[str] = field(default_factory=set)


def read(document: str) -> Report:
    reader = _Parser()
    document = _FORBIDDEN_REFERENCE.sub("\ufffd", _FORBIDDEN_CHARACTER.sub("\ufffd", document))
    try:
        reader.parser.Parse(document, True)
    except expat.ExpatError as error:
        raise InvalidReport(
            Sentence("The XML is cut off or malformed: %(cause)s.", cause=str(error))
        ) from None
    notes = [] if reader.scopes or reader.alerts else ["No tests ran."]
    return findings_report("junit", reader.alerts, reader.scopes, notes)


def _number(attributes: dict[str, str], name: str) -> int:
    """Zero unless it is a number: a garbled count must not cost the failures listed beside it."""
    value = attributes.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) < 20 else 0


class _Parser:
    def __init__(self) -> None:
        self.alerts: list[Alert] = []
        self.scopes: set[str] = set()
        self.open: list[_Node] = []
        self.counts_tests = False
        self.depth = 0
        self.text_depth = 0
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self.doctype
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end

    def doctype(self, name: str, system: str | None, public: str | None, subset: bool) -> None:
        if system or subset:
            raise InvalidReport("XML entities and DTDs are not allowed. Remove the DOCTYPE.")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InvalidReport(f"The XML is nested more than {MAX_DEPTH} levels deep.")
        tag = tag.rpartition(":")[2].lower()
        if tag in _SUITES:
            self.open.append(_Node(attributes, attributes.get("name", "")[:MAX_VALUE], self.depth))
            return
        if not self.open:
            raise InvalidReport(f"The root is <{tag:.60}>, not <testsuites> or <testsuite>.")
        node = self.open[-1]
        if tag == "testcase":
            self.open.append(_Node(attributes, node.suite, self.depth))
        elif tag in ("failure", "error") and not self.text_depth:
            node.problem = node.problem or []
            node.problem += ["\n", attributes.get("message") or attributes.get("type", ""), "\n"]
            self.text_depth = self.depth
            self.parser.CharacterDataHandler = node.problem.append
        elif tag == "skipped":
            node.skipped = True
        elif tag in ("flakyfailure", "flakyerror"):
            # Failed, then passed on a rerun. One that never passed also has a <failure>.
            node.flaky = True

    def end(self, tag: str) -> None:
        if self.depth == self.text_depth:
            self.text_depth = 0
            self.parser.CharacterDataHandler = None
        elif self.depth == self.open[-1].depth:
            node = self.open.pop()
            if tag.lower().endswith("testcase"):
                self.end_case(node, self.open[-1])
            else:
                self.end_suite(node)
            self.scopes.update(hash_key("junit", node.suite, name) for name in node.classes_run)
            if self.open:
                parent = self.open[-1]
                parent.cases += node.cases
                parent.ran |= node.ran
                parent.explained |= node.explained or node.flaky or node.problem is not None
        self.depth -= 1

    def end_case(self, case: _Node, parent: _Node) -> None:
        case.cases += 1
        test_class = case.attributes.get("classname", "")
        status = case.attributes.get("status", "").lower()
        if case.problem is None and status in ("fail", "failed", "failure", "error"):
            case.problem = []
        if case.problem is not None:
            name = case.attributes.get("name") or "Unnamed test"
            # Some runners repeat the name as the class. A long class must not crowd it out.
            prefix = "" if name.startswith(test_class) else f"{test_class[-150:]}."
            self.fail(case, prefix + name, test_class)
        elif case.skipped or status in ("skipped", "notrun", "disabled"):
            return
        case.ran = True
        parent.classes_run.add(test_class)

    def end_suite(self, suite: _Node) -> None:
        counted = _number(suite.attributes, "failures") + _number(suite.attributes, "errors")
        if counted and suite.problem is None and not suite.explained:
            suite.problem = [f"The suite counts {counted} failing, but names no failing test."]
        if suite.problem is not None:
            self.fail(suite, f"Suite {suite.suite}" if suite.suite else "The test run", "")
            suite.classes_run.clear()
        elif suite.ran:
            suite.classes_run.add("")
        else:
            tests = _number(suite.attributes, "tests") - _number(suite.attributes, "skipped")
            self.counts_tests |= tests > 0
            if self.counts_tests and not (self.open or suite.cases or self.alerts):
                raise InvalidReport("The report counts tests but lists none.")

    def fail(self, node: _Node, name: str, test_class: str) -> None:
        labels = {"suite": node.suite, "class": test_class}
        failure = Alert(
            type="test.failed",
            title=f"{name} failed",
            severity="error",
            body="".join(node.problem or []).strip(),
            labels={key: value for key, value in labels.items() if value},
            scope=hash_key("junit", node.suite, test_class),
            path=node.attributes.get("file"),
            line=_number(node.attributes, "line"),
        )
        self.alerts.append(failure)
        check_alert_count(len(self.alerts))
