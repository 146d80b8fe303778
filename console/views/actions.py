"""What the composers, and the buttons on agents and messages, post to."""

from django.utils.translation import gettext as _

from channels_core import needs
from channels_core.errors import Conflict, Invalid, Rejected
from channels_core.messages import async_api, corrections, receipts
from channels_core.schemas import Send
from channels_core.validation import Strict, parse
from control.services import pauses
from web.actions import action, commit, service_action
from web.auth import TeamRequest


def _fields(request: TeamRequest) -> dict[str, object]:
    return {
        name: value
        for name, value in request.POST.dict().items()
        if value and name != "csrfmiddlewaretoken"
    }


class Draft(Strict):
    kind: str
    body: str = ""
    key: str | None = None
    reply_to: int | None = None
    standing: bool = False


class PauseScope(Strict):
    subtree: bool = False


@action
async def send(request: TeamRequest, name: str) -> None:
    request.roster.member(name)  # a group address would give several results
    draft = parse(Draft, _fields(request))
    if not draft.body.strip():
        raise Invalid(_("The message is empty."))
    [result] = await async_api.send(request.actor, [parse(Send, {"to": name, **dict(draft)})])
    if result["status"] == "refused":
        raise Conflict(result["detail"])  # it has used up its key
    if result["status"] == "error":
        rejection = Rejected(result["detail"])
        rejection.code = result["code"]
        raise rejection


@action
async def pause(request: TeamRequest, name: str | None = None) -> None:
    await commit(request, pauses.pause, name, subtree=parse(PauseScope, _fields(request)).subtree)


@action
async def resume(request: TeamRequest, name: str | None = None) -> None:
    await commit(request, pauses.resume, name, subtree=parse(PauseScope, _fields(request)).subtree)


pin = service_action(corrections.pin_correction)
withdraw = service_action(corrections.withdraw_correction)
retry = service_action(receipts.retry_delivery)
dismiss = service_action(needs.dismiss_need)
