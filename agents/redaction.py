"""Erasing a run's own copies of a redacted body. Prompts hold none: they refer to the log."""

from typing import Any

from django.db.models import Q

from agents.models import Run, Turn
from channels_core.log.chain import REDACTED
from channels_core.log.transaction import Log
from channels_core.messages.envelope import escape

# Where a reply holds what the model wrote, rather than names, ids and signatures.
_MODEL_TEXT_KEYS = frozenset({"text", "content", "args", "arguments"})
_MIN_LENGTH = 8  # a shorter text is erased only from the reply that sent it


def redact_runs(log: Log, seq: int, text: str) -> None:
    text = text.strip()
    if not text:
        return
    forms = [escape(text), text] if escape(text) != text else [text]
    later = Q(closed_seq=None) | Q(closed_seq__gte=seq)
    for run in Run.objects.filter(later, team_id=log.team_id):
        for turn in Turn.objects.filter(run=run, reply__isnull=False).iterator():
            if len(text) >= _MIN_LENGTH or seq in turn.sent:
                _redact_row(
                    turn, forms, "results", "detail", reply=_redact_reply(turn.reply, forms)
                )
        if len(text) >= _MIN_LENGTH:
            for note in run.notes.all():
                _redact_row(note, forms, "text", "wordings")
            for seat in run.seats.all():
                _redact_row(seat, forms, "instructions", "role", "working_on", "remark")
            typed = ("context", "constraints", "roles", "personas")
            options = run.options | {key: _redact(run.options[key], forms) for key in typed}
            _redact_row(run, forms, "reason", "label", options=options)


def _redact_row(row: Any, forms: list[str], *fields: str, **redacted: Any) -> None:
    values = {field: _redact(getattr(row, field), forms) for field in fields} | redacted
    if changed := {field: new for field, new in values.items() if new != getattr(row, field)}:
        type(row).objects.filter(pk=row.pk).update(**changed)


def _redact_reply(value: Any, forms: list[str]) -> Any:
    if isinstance(value, dict):
        return {
            k: (_redact if k in _MODEL_TEXT_KEYS else _redact_reply)(v, forms)
            for k, v in value.items()
        }
    return [_redact_reply(item, forms) for item in value] if isinstance(value, list) else value


def _redact(value: Any, forms: list[str]) -> Any:
    if isinstance(value, str):
        for form in forms:
            value = value.replace(form, REDACTED)
        return value
    if isinstance(value, dict):
        return {key: _redact(item, forms) for key, item in value.items()}
    return [_redact(item, forms) for item in value] if isinstance(value, list) else value
