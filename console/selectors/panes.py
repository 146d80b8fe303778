from channels_core.models import LogRow
from channels_core.vocabulary import Status


def records_about_older(
    team_id: int, after: int, through: int, limit: int
) -> list[tuple[int, str]]:
    """For each new record about an entry up to `after`: that entry's seq, and the record's kind."""
    records = LogRow.objects.filter(
        team_id=team_id, seq__gt=after, seq__lte=through, status=Status.RECORD, reply_to__lte=after
    )
    return [(seq or 0, kind) for seq, kind in records.values_list("reply_to", "kind")[:limit]]
