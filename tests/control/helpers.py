"""Short ways to ask the control services, as a client would."""

from channels_core.entry import load_entries
from channels_core.models import LogRow
from channels_core.validation import parse
from control.schemas import LeaseRequest
from control.selectors import list_leases
from control.services import leases
from control.services.gate import check_gate
from control.tool_calls import ToolCall


def gate(shop, name, tool="Edit", **call):
    return shop.do(name, check_gate, parse(ToolCall, {"tool": tool, **call}))


def lease(shop, name, *paths, **request):
    return shop.do(
        name,
        leases.acquire_leases,
        parse(LeaseRequest, {"paths": paths, **request}),
    )


def lease_id(shop, name, *paths, **request):
    return lease(shop, name, *paths, **request)["leases"][0]["id"]


def lease_holders(shop):
    found = list_leases(shop.roster, shop.actor("viewer"))
    return {each["target"]: each["holder"] for each in found}


def records(shop, kind):
    return load_entries(LogRow.objects.filter(team=shop.team, kind=kind).order_by("seq"))


def alerts(shop, name):
    return [message["body"] for message in shop.inbox(name, channels=["alert"], peek=True)]
