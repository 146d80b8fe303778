"""How alerts would be routed now, by the code that routes real ones."""

from collections import defaultdict

from alerts import holds
from alerts.batch import Origin, parse_batch
from alerts.routing.config import parse_section
from alerts.routing.matcher import Routing
from alerts.schemas import DryRunOutcome, UploadQuery
from alerts.selectors.alerts import check_owner
from alerts.selectors.policy import Muter, Policy, get_policy
from channels_core import clock
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import MemberType, Role


def dry_run(
    roster: Roster,
    actor: Actor,
    body: bytes,
    query: UploadQuery,
    *,
    sender: str = "",
    draft: object = None,
) -> list[DryRunOutcome]:
    """One entry for each distinct outcome. `draft` replaces the team's `alerts` section."""
    roster.admit(actor, Role.VIEWER)
    check_owner(roster, query.to)
    policy = get_policy(roster)
    if draft is not None:
        policy = Policy(roster, parse_section(draft, roster.spec))
    sender = sender or next(iter(roster.graph.of_type(MemberType.SYSTEM)), "ci")
    origin = Origin(roster.team_id, sender, query.to, query.source, query.branch, query.commit)
    batch = parse_batch(origin, body)
    muter, quiet = Muter(policy, clock.now()), policy.is_quiet(clock.now())
    outcomes: dict[tuple[str, Routing, str | None], list[str]] = defaultdict(list)
    for number in range(len(batch.chunks)):
        for item in filter(lambda item: item.firing, batch.items(number)):
            facts = batch.facts(item)
            routing, hold = policy.route(facts, query.to), muter.mutes(facts)
            held_by = hold.name if hold else None
            if quiet and routing.operator != "never" and item.severity != "critical":
                held_by = held_by or holds.QUIET_HOURS
            outcomes[item.type, routing, held_by].append(item.title)
    return [
        DryRunOutcome(**vars(routing), type=type, title=titles[0], count=len(titles), held_by=held)
        for (type, routing, held), titles in outcomes.items()
    ]
