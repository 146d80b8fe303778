"""Seals a trial's criteria in the log. Only entries after that record count as its data."""

from collections.abc import Mapping, Sequence

from channels_core.errors import Invalid
from channels_core.log.transaction import Log
from channels_core.teams.roster import Actor
from channels_core.vocabulary import HARNESS, Role
from trials.schemas.judgments import NewJudgment
from trials.selectors.judgments import JUDGMENT, check_independent_teams
from trials.selectors.registrations import list_registrations, read_registration
from trials.verdicts import Registration, Threshold, limits_of


def register_trial(
    log: Log,
    actor: Actor,
    trial: str,
    name: str,
    criteria: Mapping[str, Threshold],
    terms: Mapping[str, object],
) -> Registration:
    """`trial` is "pilot", "study" or "judgment". Reusing a name records what it replaces."""
    log.roster.admit(actor, Role.OPERATOR)
    if not criteria:
        raise Invalid("criteria: give at least one, or the verdict could not fail")
    log.flush()
    replaces = next((r.seq for r in list_registrations(log.team_id, trial) if r.name == name), None)
    data = {"name": name, "criteria": limits_of(criteria), "terms": terms, "replaces": replaces}
    entry = log.record(f"{trial}.registered", actor.name, HARNESS, data=data)
    return read_registration(log.team_id, entry)


def register_judgment(
    log: Log, actor: Actor, new: NewJudgment, against: Sequence[Actor] = ()
) -> Registration:
    """Its periods start now. It keeps reading the other teams, so it needs an operator there."""
    log.roster.admit(actor, Role.OPERATOR)
    terms = new.model_dump(include={"period", "periods", "settings"})
    terms["against"] = check_independent_teams(actor, against, Role.OPERATOR)
    return register_trial(log, actor, JUDGMENT, new.name, new.criteria, terms)
