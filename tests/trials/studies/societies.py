"""Scripts for the stand-in model whose ground truth is known. They see only their prompt."""

import itertools
import json
import random
import re

from tests.support.models import calls, continues, says

SMALL_TALK = [
    "river",
    "stone",
    "lamp",
    "window",
    "garden",
    "bread",
    "harbour",
    "ladder",
    "candle",
    "meadow",
]
COINED = re.compile(r"\bzq[a-z]{6}\b")
FILE = {
    "study": "keepers",
    "goal": "Keep the lighthouse through winter",
    "agents": 2,
    "speeches": 2,
    "generations": 2,
    "repeats": 1,
    "conditions": {"heirs": {"excerpts": {}}},
}
WITH_CONTROL = {"heirs": {"excerpts": {"characters": 1000}}, "control": None}


def source(**changes):
    return json.dumps(FILE | changes)


def coiners():
    """Whoever opens a generation coins six words, and all use each such word that they hear.

    So words outlive a generation exactly when excerpts are handed on.
    """
    rng = random.Random(1)

    def script(asked):
        words = sorted(set(COINED.findall(asked.everything)))
        if 'channel="peer"' not in asked.everything:
            words += ["zq" + "".join(rng.choices("bcdfghklmnprtv", k=6)) for _ in range(6)]
        words += rng.sample(SMALL_TALK, 5)
        return says(" ".join(rng.sample(words, len(words)))) + continues()

    return script


def parrots(asked):
    """They say each word of their instructions and of their prompt, with its excerpts."""
    prompt = re.sub("<body>[^<]*</body>", lambda body: body[0].rpartition(" ")[0], asked.everything)
    return says(" ".join(dict.fromkeys(re.findall("[A-Za-z]+", prompt)))) + continues()


def numbered(note=lambda number: None):
    """Call N says "speech N", with padding and an end mark, and saves `note(N)` if there is one."""
    numbers = itertools.count()

    def script(asked):
        number = next(numbers)
        speech = says(f"speech {number} {'la ' * 30}fin")
        saved = [calls("save_note", text=text) for text in [note(number)] if text]
        return sum([*saved, continues()], speech)

    return script


def failing(script, fault, at):
    """`at` holds the calls that meet the fault, counted from 0."""
    numbers = itertools.count()
    return lambda asked: fault if next(numbers) in at else script(asked)


def quoted(asked, tag):
    return re.findall(f'<{tag} authority="none">\n<body>\n([^<]*)\n</body>', asked.everything)
