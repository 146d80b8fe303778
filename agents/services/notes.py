"""What a run's agents agreed on."""

from agents.models import Note, Run
from agents.similarity import is_near_duplicate
from channels_core.errors import Invalid
from channels_core.log.transaction import Log

MAX_NOTES = 200


def save_note(log: Log, run: Run, author: str, text: str, sources: list[int]) -> tuple[Note, bool]:
    """Returns the note, and whether it is one that was there already."""
    saved = list(run.notes.order_by("pk"))
    note = next((each for each in saved if is_near_duplicate(each.text, text)), None)
    merged = note is not None
    if note is None:
        if len(saved) >= MAX_NOTES:
            raise Invalid(f"A run keeps {MAX_NOTES} notes at most.")
        note = Note(run=run, text=text)
    elif text not in (note.text, *note.wordings):
        note.wordings.append(text)
    note.authors = list(dict.fromkeys([*note.authors, author]))
    note.sources = sorted({*note.sources, *sources})
    note.save()
    log.record("note.saved", author, author, data={"run": run.pk, "note": note.pk})
    return note, merged
