"""What the settings pages and the administration API share."""

import hashlib
from typing import NamedTuple

import orjson
from django.db.models import QuerySet

from channels_core.errors import Conflict
from channels_core.models import Token
from channels_core.sentences import Sentence
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.teams.spec import fold
from channels_core.vocabulary import Role
from console.accounts.people import has_identity, has_password, team_accounts
from console.models import Account


class Person(NamedTuple):
    name: str
    role: Role | None
    password: bool
    sso: bool
    email: str


def admin_roster(actor: Actor) -> Roster:
    roster = current_roster(actor.team_id)
    roster.admit(actor, Role.ADMIN)
    return roster


def people_of(roster: Roster) -> list[Person]:
    accounts = {a.credential.member.name: a for a in team_accounts(roster.team_id)}

    def describe(name: str) -> Person:
        account = accounts.get(name) or Account()
        sso = has_identity(account)
        email = account.email if sso else ""
        return Person(name, roster.member(name).role, has_password(account), sso, email)

    return [describe(name) for name in sorted(roster.graph.humans, key=fold)]


def fingerprint(data: object) -> str:
    return hashlib.sha256(orjson.dumps(data)).hexdigest()[:32]


def refuse_if_changed(data: object, opened: str) -> None:
    if fingerprint(data) != opened:
        raise Conflict(
            Sentence(
                "The team has changed since you opened this, so nothing was saved. Open it "
                "afresh and make your edit again."
            )
        )


def bearer_tokens(team_id: int) -> QuerySet[Token]:
    """Newest first, without the rows that stand behind people's accounts."""
    tokens = Token.objects.filter(member__team_id=team_id, account=None)
    return tokens.select_related("member").order_by("-pk")
