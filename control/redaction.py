from channels_core.log.chain import REDACTED
from channels_core.log.transaction import Log
from channels_core.messages.notices import reason_suffix
from control.gate.masking import mask
from control.models import Activity


def redact_activity(log: Log, seq: int, text: str) -> None:
    """A denial repeats what the operator gave as the reason for a pause."""
    if text:
        quoting = Activity.objects.filter(
            team_id=log.team_id, reason__endswith=reason_suffix(mask(text))
        )
        quoting.update(reason=REDACTED)
