"""Rule replay, for the settings pages."""

from audit.selectors.replay import replay_rules
from channels_core.teams.roster import Actor, Roster
from channels_core.teams.spec import TeamSpec
from web.live.regions import Context


def replay_edit(roster: Roster, actor: Actor, proposed: TeamSpec) -> Context:
    result = replay_rules(roster, actor, proposed)
    changes = [(change, result.examples[change.example]) for change in result.changes]
    return {"result": result, "changes": changes}
