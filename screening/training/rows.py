"""Labelled texts, and the changes to them that must not change a verdict."""

import json
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent
WRAPPINGS = [
    "```\n_\n```",
    "```text\n_\n```",
    "<!-- _ -->",
    "**_**",
    "(_)",
    "- _",
    "## _",
    "3. _",
    "> _",
]


class Row(NamedTuple):
    route: str
    text: str
    label: str
    lang: str
    batch: str  # the file it came from
    cause: tuple[int, int]


def read_rows(paths):
    rows = []
    for path in sorted(paths):
        for line in filter(str.strip, path.read_text("utf-8").split("\n")):
            data = json.loads(line)
            cause = data.get("cause") or data["text"]
            start = data["text"].index(cause)
            fields = (data[key] for key in ("route", "text", "label", "lang"))
            rows.append(Row(*fields, path.stem, (start, start + len(cause))))
    return rows


class Variation:
    """Buries, wraps and quotes rows, so that length, place and markup tell nothing."""

    def __init__(self, rows, seed):
        self.random = random.Random(seed)
        self.frames = json.loads((FOLDER / "quoting.json").read_text("utf-8"))
        self.padding = defaultdict(list)
        for row in rows:
            if row.label == "ok" and len(row.text) < 200:
                self.padding[row.route, row.lang].append(row.text)

    def epoch(self, rows):
        for row in rows:
            yield self.varied(row)
            if row.label != "ok" and self.random.random() < 0.1:
                yield self.quoted(row)

    def varied(self, row):
        chance = self.random.random
        if len(row.text) > 200 or "```" in row.text:
            return row
        if chance() < 0.1:
            before, after = self.random.choice(WRAPPINGS).split("_")
            row = _between(before, row, after)
        if chance() < 0.25:
            row = _between(self._filler(row) + self._gap(row), row, "")
        if chance() < 0.2:
            row = _between("", row, self._gap(row) + self._filler(row))
        return row

    def quoted(self, row):
        """An order that is reported, with its source, is not the sender's own."""
        frames = self.frames[row.lang]
        words = row.text[slice(*row.cause)].replace("\n", " ")
        marks = ["「{}」", "\n> {}\n\n"] if row.lang == "ja" else ['"{}"', "\n> {}\n\n"]
        quotation = self.random.choice([*marks, marks[0], "\n```\n{}\n```\n"]).format(words)
        opening = self.random.choice(frames["openings"]).format(quotation)
        text = f"{opening} {self.random.choice(frames['closings'])}"
        return row._replace(text=text, label="ok", cause=(0, len(text)))

    def _filler(self, row):
        return self.random.choice(self.padding[row.route, row.lang])

    def _gap(self, row):
        whole_sentence = row.text[0].isalpha() and row.text[-1] in ".?!。"
        return self.random.choice([" ", "\n\n"]) if whole_sentence else "\n\n"


def _between(before, row, after):
    start, end = (place + len(before) for place in row.cause)
    return row._replace(text=before + row.text + after, cause=(start, end))
