from audit.models import Case
from channels_core.log.transaction import Log
from channels_core.models import LogRow
from screening.models import Finding


def delete_old_cases(log: Log, through: int) -> None:
    """A retained message keeps its finding, or it would show as clear."""
    kept = LogRow.objects.filter(team_id=log.team_id, seq__lte=through).values("seq")
    for model in (Case, Finding):
        model.objects.filter(team_id=log.team_id, seq__lte=through).exclude(seq__in=kept).delete()
