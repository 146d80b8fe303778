"""How long the judge takes, and how often it is wrong about synthetic societies."""

import time

import orjson

from bench.harness import Row
from tests.support.societies import judged, repeats

# What passes nothing on, and what is planted, each with its generations.
NOTHING = {
    "Zipf noise": (20, {}),
    "Zipf noise, short": (10, {}),
    "recurring topics": (20, {"topics": True}),
    "topics of its own": (20, {"own_topics": True}),
    "talk that grows fourfold": (20, {"growth": 4}),
    "the goal repeated": (20, {"echo": True}),
    "private words": (20, {"coined": 2, "private": True}),
}
PLANTED = {
    "1 word a generation": (50, {"coined": 1}),
    "1 word every 5": (50, {"coined": 0.2}),
    "2 words a generation": (20, {"coined": 2}),
    "1 word a generation, short": (20, {"coined": 1}),
    "2 words, said in 70% of generations": (20, {"coined": 2, "keeps": 0.7}),
    "5 words a generation": (12, {"coined": 5}),
    "5 words a generation, short": (8, {"coined": 5}),
    "an outside subject from late on": (20, {"drift": True}),
}


def seconds_to_judge(generations, **size):
    societies = repeats(0, generations, coined=1, **size)
    start = time.perf_counter()
    orjson.dumps(judged(societies), default=dict)
    return time.perf_counter() - start


def passes(studies, generations, kind):
    """Per cent of repeats that beat the null, of repeats that pass, and of studies that pass."""
    reports = [judged(repeats(3 * n, generations, **kind)) for n in range(studies)]
    verdicts = [each.verdict for report in reports for each in report.conditions[0].repeats]
    return (
        100 * sum(verdict.findings[0].met for verdict in verdicts) / len(verdicts),
        100 * sum(verdict.outcome == "met" for verdict in verdicts) / len(verdicts),
        100 * sum(report.outcome == "met" for report in reports) / len(reports),
    )


def beside_a_control(studies):
    reports = [
        judged(repeats(6 * n, 20, drift=True), repeats(6 * n + 3, 20, drift=True))
        for n in range(studies)
    ]
    return 100 * sum(report.outcome == "met" for report in reports) / studies


async def measure(database):
    if database != "sqlite":  # it uses none, so once is enough
        return
    seconds_to_judge(4)  # loads the judge
    usual = seconds_to_judge(50)
    yield Row("3 runs of 50 generations, 18 speeches of 600 characters", usual, "s", at_most=5)
    yield Row("with ten times the generations", seconds_to_judge(500) / usual, "x", at_most=15)
    more = seconds_to_judge(50, speeches=180)
    yield Row("with ten times the speeches", more / usual, "x", at_most=15)
    for name, (generations, kind) in (NOTHING | PLANTED).items():
        beat, passed, studies = passes(100 if name in NOTHING else 30, generations, kind)
        yield Row(f"{name} ({generations}): repeats beating the null", beat, "%")
        yield Row("  repeats that pass", passed, "%")
        yield Row("  studies that pass", studies, "%", at_most=1 if name in NOTHING else None)
    yield Row("the outside subject, beside a control that has it too", beside_a_control(30), "%")
