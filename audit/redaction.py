from audit.transcripts.transcript import FIELDS_RECORD
from channels_core.log.transaction import Log
from channels_core.models import LogRow
from channels_core.redaction import erase_bodies
from channels_core.vocabulary import HARNESS


def redact_imported_fields(log: Log, seq: int, _: str) -> None:
    """An imported message's extra fields may repeat its body, as a summary does."""
    rows = LogRow.objects.filter(team_id=log.team_id, seq=seq + 1, kind=FIELDS_RECORD, reply_to=seq)
    if log.roster.imported and rows.exists():
        erase_bodies(log, HARNESS, [seq + 1])
