"""How alerts would be routed now, by the matcher that routes real ones. Nothing is stored."""

from typing import Any

from alerts import waits
from alerts.batch import Origin, facts_of
from alerts.intake.uploads import Address, check_owner, pack_body
from alerts.routing.config import is_quiet, parse_section
from alerts.routing.hiding import Hider
from alerts.routing.policy import Policy, policy_of
from channels_core import clock
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import MemberType, Role


def dry_run(
    roster: Roster,
    actor: Actor,
    body: bytes,
    address: Address,
    *,
    sender: str = "",
    draft: object = None,
) -> list[dict[str, Any]]:
    """One entry for each different outcome. `draft` stands in for the team's `alerts` section."""
    roster.admit(actor, Role.VIEWER)
    check_owner(roster, address.to)
    policy = (
        policy_of(roster) if draft is None else Policy(roster, parse_section(draft, roster.spec))
    )
    sender = sender or next(iter(roster.graph.of_type(MemberType.SYSTEM)), "ci")
    parcel = pack_body(Origin(roster.team_id, sender, **address.model_dump()), body)
    hider, quiet = Hider(policy, clock.now()), is_quiet(policy.section.quiet_hours, clock.now())
    outcomes: dict[tuple[object, ...], dict[str, Any]] = {}
    for number in range(len(parcel.chunks)):
        for item in filter(lambda item: item.firing, parcel.items(number)):
            facts = facts_of(parcel, item)
            verdict, hidden = policy.route(facts, address.to), hider.hides(facts)
            held = hidden.wait if hidden else None
            if quiet and verdict.operator != "never" and item.severity != "critical":
                held = held or waits.QUIET_HOURS
            first = {"type": item.type, "title": item.title, "count": 0, "held_by": held}
            outcomes.setdefault((item.type, verdict, held), first | verdict._asdict())["count"] += 1
    return list(outcomes.values())
