from channels_core.models.log import Delivery, Head, LogRow, SendKey, Standing
from channels_core.models.teams import Member, Team, Token
from channels_core.models.work import Job, Need, Pulse

__all__ = [
    "Delivery",
    "Head",
    "Job",
    "LogRow",
    "Member",
    "Need",
    "Pulse",
    "SendKey",
    "Standing",
    "Team",
    "Token",
]
