"""What the scripted `ci` uploads, in the formats of the real tools."""

import json
from itertools import cycle, islice
from xml.etree.ElementTree import Element, SubElement, tostring

from console.demo.script import Story

_RULES = [
    ("E501", "Line too long (104 > 100)"),
    ("ANN201", "Missing return type annotation for public function"),
    ("UP006", "Use `list` instead of `List` for type annotation"),
    ("RET504", "Unnecessary assignment to `result` before `return` statement"),
    ("SIM102", "Use a single `if` statement instead of nested `if` statements"),
]


def junit_report(story: Story, *, failing: bool) -> bytes:
    tests = story.tests
    names = [*tests.passing, tests.flawed]
    suite = Element("testsuite", name="pytest", tests=str(len(names)), failures=str(int(failing)))
    cases = [SubElement(suite, "testcase", classname=tests.module, name=name) for name in names]
    if failing:
        SubElement(cases[-1], "failure", message=tests.message).text = tests.trace
    return bytes(tostring(suite, encoding="utf-8"))


def ruff_report(story: Story, count: int) -> bytes:
    places = islice(zip(cycle(_RULES), cycle(story.files), strict=False), count)
    findings = [
        {
            "code": code,
            "message": message,
            "filename": path,
            "location": {"row": 12 + 7 * number, "column": 5},
        }
        for number, ((code, message), path) in enumerate(places)
    ]
    return json.dumps(findings).encode()
