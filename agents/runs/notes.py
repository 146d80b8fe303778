"""What a run's agents agreed on."""

import re
from difflib import SequenceMatcher
from typing import Any

from agents.models import Note, Run
from channels_core.errors import Invalid
from channels_core.log.transaction import Log
from channels_core.teams.spec import fold_name
from control.notices import one_line

MOST_NOTES = 200
_ALIKE = 0.8
# Scripts that put no spaces between words are compared by character.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\u3040-\u9fff]+|[<>=+%$€£]")
_FILLER = frozenset({"a", "an", "the"})
_DECISIVE = re.compile(
    r".*\d.*|no|not|never|none|nor|cannot|t|without|except|unless|only|[<>]|안|못|.*[않없].*|[なず不無非ん]"
)
_MARKUP = re.compile(r"([\\`*_\[\]<>&#|~!])")


def says_the_same(one: str, other: str) -> bool:
    """The same words in the same order, but for a few added that are no number or negation."""
    short, long = sorted((words_in(one), words_in(other)), key=len)
    if not short:
        return one == other
    if len(short) < _ALIKE * len(long) or not set(short) <= set(long):
        return False
    for change, _, _, start, end in SequenceMatcher(None, short, long).get_opcodes():
        if change in ("replace", "delete"):
            return False
        if change == "insert" and any(map(_DECISIVE.fullmatch, long[start:end])):
            return False
    return True


def words_in(text: str) -> list[str]:
    return [word for word in _WORD.findall(fold_name(text)) if word not in _FILLER]


def save_note(log: Log, run: Run, author: str, text: str, sources: list[int]) -> tuple[Note, bool]:
    """Returns the note, and whether it is one that was there already."""
    saved = list(run.notes.order_by("pk"))
    note = next((each for each in saved if says_the_same(each.text, text)), None)
    merged = note is not None
    if note is None:
        if len(saved) >= MOST_NOTES:
            raise Invalid(f"A run keeps {MOST_NOTES} notes at most.")
        note = Note(run=run, text=text)
    elif text not in (note.text, *note.wordings):
        note.wordings.append(text)
    note.authors = list(dict.fromkeys([*note.authors, author]))
    note.sources = sorted({*note.sources, *sources})
    note.save()
    log.record("note.saved", author, author, data={"run": run.pk, "note": note.pk})
    return note, merged


def notes_of(run: Run) -> list[dict[str, Any]]:
    return [
        dict(n)
        for n in run.notes.order_by("pk").values("id", "text", "wordings", "authors", "sources")
    ]


def as_markdown(run: Run, goal: str, team_url: str) -> str:
    """Agents' text is escaped, so that it can add no image, link or heading to the file."""
    outcome = f"{run.shown_status}, {run.turns} turns, {run.failed_turns} failed"
    lines = [f"# Notes of run {run.pk}", "", f"Goal: {_plain(one_line(goal, 500))}", ""]
    lines += [f"Status: {_plain(outcome)}", ""]
    for note in notes_of(run):
        links = ", ".join(f"[#{seq}]({team_url}messages/{seq}/source)" for seq in note["sources"])
        texts = [note["text"], *(f"Also worded: {wording}" for wording in note["wordings"])]
        paragraphs = [
            *map(_plain, texts),
            f"Saved by {_plain(', '.join(note['authors']))}, from {links}",
        ]
        lines += ["- " + "\n  ".join("\n\n".join(paragraphs).splitlines()), ""]
    return "\n".join(line.rstrip() for line in "\n".join(lines).split("\n"))


def _plain(text: str) -> str:
    return re.sub(r"(?m)^(\s*)([-=])", r"\1\\\2", _MARKUP.sub(r"\\\1", text))
