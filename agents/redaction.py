"""Erasing a run's own copies of a redacted body. Prompts hold none: they refer to the log."""

from typing import Any

from django.db.models import Q

from agents.models import Run, Turn
from channels_core.log.chain import REDACTED
from channels_core.log.transaction import Log
from channels_core.messages.envelope import escape

# Where a reply holds what the model wrote, rather than names, ids and signatures.
_WRITTEN = frozenset({"text", "content", "args", "arguments"})
_DISTINCTIVE = 8  # a shorter text is erased only from the reply that sent it


def redact_runs(log: Log, seq: int, text: str) -> None:
    text = text.strip()
    if not text:
        return
    forms = [escape(text), text] if escape(text) != text else [text]
    later = Q(closed_seq=None) | Q(closed_seq__gte=seq)
    for run in Run.objects.filter(later, team_id=log.team_id):
        for turn in Turn.objects.filter(run=run, reply__isnull=False).iterator():
            if len(text) >= _DISTINCTIVE or seq in turn.sent:
                _erase_in(turn, forms, "results", "detail", reply=_in_reply(turn.reply, forms))
        if len(text) >= _DISTINCTIVE:
            for note in run.notes.all():
                _erase_in(note, forms, "text", "wordings")
            for seat in run.seats.all():
                _erase_in(seat, forms, "instructions", "role", "working_on", "remark")
            typed = ("context", "constraints", "roles", "personas")
            options = run.options | {key: _without(run.options[key], forms) for key in typed}
            _erase_in(run, forms, "reason", "label", options=options)


def _erase_in(row: Any, forms: list[str], *fields: str, **ready: Any) -> None:
    values = {field: _without(getattr(row, field), forms) for field in fields} | ready
    if changed := {field: new for field, new in values.items() if new != getattr(row, field)}:
        type(row).objects.filter(pk=row.pk).update(**changed)


def _in_reply(value: Any, forms: list[str]) -> Any:
    if isinstance(value, dict):
        return {k: (_without if k in _WRITTEN else _in_reply)(v, forms) for k, v in value.items()}
    return [_in_reply(item, forms) for item in value] if isinstance(value, list) else value


def _without(value: Any, forms: list[str]) -> Any:
    if isinstance(value, str):
        for form in forms:
            value = value.replace(form, REDACTED)
        return value
    if isinstance(value, dict):
        return {key: _without(item, forms) for key, item in value.items()}
    return [_without(item, forms) for item in value] if isinstance(value, list) else value
