import json
import os
from collections import Counter
from pathlib import Path

import pytest

from alerts.formats.registry import parse_report
from alerts.formats.report import InvalidReport

FOLDER = Path(os.environ.get("SAMPLES_DIR", "no-samples")) / "alerts"
ANSWERS = FOLDER / "expected.json"
EXPECTED = json.loads(ANSWERS.read_bytes()) if ANSWERS.exists() else {}
SEVERITIES = {"error": "error", "note": "info", "none": "info"}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_public_sample_gives_its_known_result(name):
    expected, body = EXPECTED[name], (FOLDER / name).read_bytes()
    if not expected.get("valid", True):
        with pytest.raises(InvalidReport, match="cut off"):
            parse_report(body)
        return
    report = parse_report(body)
    [firing] = [expected[k] for k in ("firing", "failing", "findings", "failed") if k in expected]
    assert (report.format, report.firing) == (expected["format"], firing)
    assert report.resolved == expected.get("resolved", 0)
    if "codes" in expected:
        assert Counter(alert.rule for alert in report.alerts) == expected["codes"]
    if "levels" in expected:
        levels = Counter(expected["levels"]).elements()
        severities = sorted(SEVERITIES.get(level, "warning") for level in levels)
        assert sorted(alert.severity for alert in report.alerts) == severities
