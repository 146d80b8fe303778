from typing import Any

from channels_core.log.writer import writer
from channels_core.teams.roster import Actor
from control import usage
from web.api.responses import ApiResponse


async def report_usage(actor: Actor, report: usage.Usage) -> ApiResponse[Any]:
    spend = await writer.submit(actor.team_id, lambda log: usage.report_usage(log, actor, report))
    return ApiResponse(200, spend)
