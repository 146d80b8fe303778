"""Ending alerts."""

from collections import Counter
from collections.abc import Collection

from channels_core import sql
from channels_core.log.transaction import Log

SUPERSEDED = "a later alert"


def resolve_rows(log: Log, ids: Collection[int], by: str) -> set[int]:
    """Returns the incidents touched, which the caller passes to `incidents.close_finished`."""
    if not ids:
        return set()
    rows = sql.run(
        "UPDATE alert SET resolved_at = %s, resolved_by = %s "
        f"WHERE id IN ({sql.placeholders(ids)}) AND resolved_at IS NULL RETURNING group_id",
        *(log.now, by, *ids),
    )
    touched = set()
    for group_id, number in Counter(group_id for (group_id,) in rows).items():
        [(incident_id,)] = sql.run(
            "UPDATE alert_group SET firing = firing - %s, "
            "untold_resolved = untold_resolved + CASE WHEN message_seq > 0 THEN %s ELSE 0 END, "
            "operator_wait = CASE WHEN firing > %s THEN operator_wait ELSE '' END, "
            "agent_wait = CASE WHEN firing > %s THEN agent_wait ELSE '' END "
            "WHERE id = %s RETURNING incident_id",
            *(number, 0 if by == SUPERSEDED else number, number, number, group_id),
        )
        if incident_id:
            touched.add(incident_id)
    if touched and by != SUPERSEDED:
        # Nothing may join them now, or an alert that fires again would do so unheard.
        sql.run(
            f"UPDATE alert_incident SET cause = '' WHERE id IN ({sql.placeholders(touched)})",
            *touched,
        )
    return touched
