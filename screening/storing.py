"""Writing verdicts down."""

from collections.abc import Iterable

from channels_core.entry import Entry
from channels_core.log.transaction import open_log
from channels_core.vocabulary import HARNESS
from screening.models import Cursor, Finding
from screening.selectors import screened_to
from screening.vocabulary import FLAGS, RECORD_KIND, Label, ScreeningLabel


def store_verdicts(
    team_id: int, verdicts: Iterable[tuple[Entry, ScreeningLabel]], *, after: int, through: int
) -> bool:
    """Move the cursor from `after` to `through`, unless another process has moved it since."""
    findings = [
        Finding(
            team_id=team_id,
            seq=entry.seq,
            at=entry.at,
            sender=entry.sender,
            recipient=entry.recipient,
            **verdict._asdict(),
        )
        for entry, verdict in verdicts
        if verdict.label is not Label.OK
    ]
    with open_log(team_id) as log:
        if screened_to(team_id) != after:
            return False
        Finding.objects.bulk_create(findings)
        Cursor(team_id=team_id, seq=through).save()
        if flagged := {str(found.seq): found.label for found in findings if found.label in FLAGS}:
            log.record(RECORD_KIND, HARNESS, ref=int(next(iter(flagged))), data={"labels": flagged})
    return True
