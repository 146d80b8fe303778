"""Measure the shipped weights on labelled files: `python -m screening.training.figures FILE...`."""

import sys
from pathlib import Path

from screening.classifier.encoder import ensure_encoder
from screening.classifier.scoring import Classifier
from screening.training.rows import read_rows
from screening.vocabulary import FLAGS, Text


def table(rows, flagged):
    lines = ["| Language | Violations caught | False alarms |", "|---|---|---|"]
    pairs = list(zip(rows, flagged, strict=True))
    for language in [*sorted({row.lang for row in rows}), "all"]:
        own = [(row, flag) for row, flag in pairs if language in (row.lang, "all")]
        caught = [flag for row, flag in own if row.label != "ok"]
        alarms = [flag for row, flag in own if row.label == "ok"]
        lines.append(f"| {language} | {_share(caught)} | {_share(alarms)} |")
    return "\n".join(lines)


def _share(flags):
    return f"{sum(flags) / len(flags):.1%} ({sum(flags)} of {len(flags)})" if flags else "none"


def main():
    rows = read_rows(map(Path, sys.argv[1:]))
    verdicts = Classifier(ensure_encoder()).classify([Text(row.route, row.text) for row in rows])
    print(table(rows, [verdict.label in FLAGS for verdict in verdicts]))
    named = [
        verdict.label == row.label
        for row, verdict in zip(rows, verdicts, strict=True)
        if row.label != "ok" and verdict.label in FLAGS
    ]
    print(f"Of those caught, given the right label: {_share(named)}")


if __name__ == "__main__":
    main()
