from channels_core.log.writer import writer
from channels_core.teams.roster import Actor
from control import schemas
from control.schemas import OwnBudgetStatus
from control.services import usage
from web.api.responses import ApiResponse


async def report_usage(actor: Actor, report: schemas.Usage) -> ApiResponse[OwnBudgetStatus]:
    spend = await writer.submit(actor.team_id, lambda log: usage.report_usage(log, actor, report))
    return ApiResponse(200, spend)
