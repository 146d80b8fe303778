"""A run's notes as a Markdown file."""

import re

from agents.models import Run
from agents.selectors import list_notes, run_goal
from channels_core.text import one_line

_MARKUP = re.compile(r"([\\`*_\[\]<>&#|~!])")


def notes_markdown(run: Run, team_url: str) -> str:
    """Agents' text is escaped, so that it can add no image, link or heading to the file."""
    outcome = f"{run.shown_status}, {run.turns} turns, {run.failed_turns} failed"
    lines = [f"# Notes of run {run.pk}", "", f"Goal: {_escape(one_line(run_goal(run), 500))}", ""]
    lines += [f"Status: {_escape(outcome)}", ""]
    for note in list_notes(run):
        links = ", ".join(f"[#{seq}]({team_url}messages/{seq}/source)" for seq in note.sources)
        texts = [note.text, *(f"Also worded: {wording}" for wording in note.wordings)]
        paragraphs = [
            *map(_escape, texts),
            f"Saved by {_escape(', '.join(note.authors))}, from {links}",
        ]
        lines += ["- " + "\n  ".join("\n\n".join(paragraphs).splitlines()), ""]
    return "\n".join(line.rstrip() for line in "\n".join(lines).split("\n"))


def _escape(text: str) -> str:
    return re.sub(r"(?m)^(\s*)([-=])", r"\1\\\2", _MARKUP.sub(r"\\\1", text))
