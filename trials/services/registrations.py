from collections.abc import Mapping, Sequence
from typing import Any

from channels_core.errors import Invalid
from channels_core.log.transaction import Log
from channels_core.teams.roster import Actor
from channels_core.vocabulary import HARNESS, Role
from trials.schemas.judgments import NewJudgment
from trials.selectors.judgments import JUDGMENT, check_independent_teams
from trials.selectors.registrations import list_registrations, read_registration
from trials.verdicts.criteria import Registration, Threshold


def register_trial(
    log: Log,
    actor: Actor,
    trial: str,
    name: str,
    criteria: Mapping[str, Threshold],
    terms: dict[str, Any],
) -> Registration:
    """`trial` is "pilot" or "study". A name used before starts afresh, and says so."""
    log.roster.admit(actor, Role.OPERATOR)
    if not criteria:
        raise Invalid("criteria: give at least one, or the verdict could not fail")
    log.flush()
    earlier = (found.seq for found in list_registrations(log.team_id, trial) if found.name == name)
    sealed = {
        "name": name,
        "criteria": {key: value.model_dump(exclude_none=True) for key, value in criteria.items()},
        "terms": terms,
        "replaces": next(earlier, None),
    }
    return read_registration(
        log.team_id, log.record(f"{trial}.registered", actor.name, HARNESS, data=sealed)
    )


def register_judgment(
    log: Log, actor: Actor, new: NewJudgment, against: Sequence[Actor] = ()
) -> Registration:
    """Its periods start now. It goes on reading the independent teams, so it needs a say there."""
    log.roster.admit(actor, Role.OPERATOR)
    terms = new.model_dump(include={"period", "periods", "settings"})
    terms["against"] = check_independent_teams(actor, against, Role.OPERATOR)
    return register_trial(log, actor, JUDGMENT, new.name, new.criteria, terms)
