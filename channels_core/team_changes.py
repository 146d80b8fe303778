"""Creating and changing teams. Every change is a whole new spec, and is logged."""

import hashlib
from collections.abc import Callable
from typing import Any

import orjson
from django.db import transaction

from channels_core import clock
from channels_core.errors import Conflict, Invalid
from channels_core.i18n import Sentence
from channels_core.log.chain import genesis
from channels_core.log.transaction import Log, new_version, open_log
from channels_core.models import Head, Member, Team, Token
from channels_core.registry import registry
from channels_core.teams.roster import Actor, server_actor
from channels_core.teams.spec import TeamSpec, fold_name
from channels_core.tokens import revoke_former_admins_tokens
from channels_core.validation import parse
from channels_core.vocabulary import HARNESS, Role


def apply_team(spec: TeamSpec) -> tuple[Team, list[str]]:
    """Create or update a team from the server's side. Returns it with what changed."""
    team = Team.objects.filter(name=spec.team).first()
    if team is None:
        return create_team(spec), ["created"]
    with open_log(team.pk) as log:
        return team, replace_spec(log, server_actor(team.pk), spec)


def create_team(spec: TeamSpec, creator: str = HARNESS, *, at: int | None = None) -> Team:
    """`at` dates the first entry, for a log that goes on with entries from the past."""
    spec = _with_checked_sections(spec)
    with transaction.atomic():
        check_name_is_free(spec.team)
        team, is_new = Team.objects.get_or_create(
            name=spec.team, defaults={"spec": _as_json(spec), "created_at": clock.now()}
        )
        if not is_new:  # another process made it just now
            raise Conflict(Sentence("A team named %(name)s already exists.", name=repr(spec.team)))
        Head.objects.create(team=team, hash=genesis(spec.team), version=new_version())
        with open_log(team.pk) as log:
            log.now = at or log.now
            _store(log, creator, spec, ["created"])
    return team


def check_name_is_free(wanted: str) -> None:
    for name in Team.objects.values_list("name", flat=True):
        if fold_name(name) == fold_name(wanted):
            raise Conflict(Sentence("A team named %(name)s already exists.", name=repr(name)))


def edit_team(log: Log, actor: Actor, change: Callable[[dict[str, Any]], object]) -> list[str]:
    """Let `change` alter the team's data in place. Under the lock, so no edit undoes another."""
    log.roster.admit(actor, Role.ADMIN)
    data = log.roster.spec.as_data()
    change(data)
    return replace_spec(log, actor, parse(TeamSpec, data))


def replace_spec(log: Log, actor: Actor, spec: TeamSpec) -> list[str]:
    log.roster.admit(actor, Role.ADMIN)
    before, spec = log.roster.spec, _with_checked_sections(spec)
    if spec.team != before.team:
        raise Invalid(
            Sentence(
                "This file is for the team %(name)s, not %(team)s.",
                name=repr(spec.team),
                team=repr(before.team),
            )
        )
    if actor.name != HARNESS and all(m.role is not Role.ADMIN for m in spec.members.values()):
        raise Invalid(Sentence("This would leave the team with no admin."))
    _check_against_history(log, spec)
    changes = _differences(before.as_data(), spec.as_data())
    if changes:
        _store(log, actor.name, spec, changes)
        revoke_former_admins_tokens(log, actor.name)
    return changes


def _with_checked_sections(spec: TeamSpec) -> TeamSpec:
    checks = registry().section_checks
    given = {name: getattr(spec, name) for name in checks if getattr(spec, name) is not None}
    return spec.model_copy(update={name: checks[name](given[name], spec) for name in given})


def _check_against_history(log: Log, spec: TeamSpec) -> None:
    """A name keeps its meaning for good, or an agent's old words could pass for a human's."""
    wanted = {fold_name(name): name for name in spec.members}
    for name, type in Member.objects.filter(team_id=log.team_id).values_list("name", "type"):
        spelled = wanted.get(fold_name(name))
        if spelled and spelled != name:
            raise Invalid(
                Sentence(
                    "members.%(spelled)s: the log knows this member as %(name)s",
                    spelled=spelled,
                    name=repr(name),
                )
            )
        if spelled and spec.members[name].type != type:
            raise Invalid(
                Sentence(
                    "members.%(name)s: its type is %(type)s and cannot change; use a new name",
                    name=name,
                    type=type,
                )
            )


def _differences(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    old, new = before.pop("members"), after.pop("members")
    edited = [name for name in new if name in old and old[name] != new[name]]
    sections = [key for key in before | after if before.get(key) != after.get(key)]
    return [
        *(Sentence("added %(name)s", name=name) for name in new if name not in old),
        *(Sentence("changed %(name)s", name=name) for name in edited),
        *(Sentence("deactivated %(name)s", name=name) for name in old if name not in new),
        *(Sentence("changed %(name)s", name=key) for key in sections),
    ]


def _store(log: Log, author: str, spec: TeamSpec, changes: list[str]) -> None:
    members = Member.objects.filter(team_id=log.team_id)
    known = set(members.values_list("name", flat=True))
    Member.objects.bulk_create(
        Member(team_id=log.team_id, name=name, type=member.type, joined_at=log.now)
        for name, member in spec.members.items()
        if name not in known
    )
    before = log.roster
    gone = before.spec.members.keys() - spec.members.keys()
    members.filter(name__in=spec.members.keys() - before.spec.members.keys()).update(active=True)
    members.filter(name__in=gone).update(active=False)
    Token.objects.filter(member__in=members.filter(name__in=gone), revoked_at=None).update(
        revoked_at=log.now
    )
    Team.objects.filter(pk=log.team_id).update(
        spec=_as_json(spec), rules_version=before.rules_version + 1
    )
    log.roster_changed()
    log.record("team.changed", author, body=", ".join(changes), data=spec.as_data())
    for listener in registry().on_team_change:
        listener(log, before.graph)


def _as_json(spec: TeamSpec) -> str:
    return orjson.dumps(spec.as_data()).decode()


def fingerprint(data: object) -> str:
    return hashlib.sha256(orjson.dumps(data)).hexdigest()[:32]


def check_unchanged(data: object, opened: str) -> None:
    if fingerprint(data) != opened:
        raise Conflict(
            Sentence(
                "The team has changed since you opened this, so nothing was saved. Open it "
                "afresh and make your edit again."
            )
        )
