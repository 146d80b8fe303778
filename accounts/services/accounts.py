"""Accounts, which only human members have.

Only its holder can connect a single sign-on identity, by proving it while signed in or invited.
From then on issuer and subject decide; an email address never opens an account.
"""

import secrets

from django.db import transaction

from accounts.models import Account
from accounts.oidc.client import Identity, provider_name
from accounts.selectors import active_accounts, team_accounts
from channels_core import needs
from channels_core.errors import Conflict, Invalid, Unauthorized
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log, open_log
from channels_core.models import Member, Team, Token
from channels_core.team_changes import create_team
from channels_core.teams.roster import Actor
from channels_core.teams.spec import TeamSpec
from channels_core.vocabulary import HARNESS, MemberType, Role


def new_stamp() -> str:
    return secrets.token_urlsafe(24)


def get_or_create_account(log: Log, name: str) -> Account:
    """The member's account, made if need be. The log's lock keeps it to one."""
    member = log.roster.member(name)
    if member.type is not MemberType.HUMAN:
        raise Invalid(
            Sentence(
                "Only a human can sign in; %(name)s is of type %(type)s.",
                name=name,
                type=member.type,
            )
        )
    if account := team_accounts(log.team_id).filter(credential__member__name=name).first():
        return account
    credential = Token.objects.create(
        member=Member.objects.get(team_id=log.team_id, name=name),
        digest=f"account:{new_stamp()}",  # not hexadecimal, so no bearer token hashes to it
        issued_by=HARNESS,
        issued_at=log.now,
    )
    return Account.objects.create(credential=credential, stamp=new_stamp())


def create_first_account(team: Team, name: str, identity: Identity | None, body: str) -> Account:
    """For whoever made the team. Their single sign-on opens it too."""
    with open_log(team.pk) as log:
        account = get_or_create_account(log, name)
        log.record("account.created", name, name, body=body)
        if identity:
            connect_identity(log, account, identity)
    return account


@transaction.atomic
def create_team_with_admin(spec: TeamSpec, admin: str, identity: Identity | None) -> Account:
    team = create_team(spec, admin)
    return create_first_account(team, admin, identity, f"{admin} created the team.")


def change_credentials(log: Log, account: Account, **changes: str) -> None:
    """Change how the account is opened, and end its sessions and unused links."""
    changes["stamp"] = new_stamp()
    if not active_accounts().filter(pk=account.pk, stamp=account.stamp).update(**changes):
        raise Unauthorized(Sentence("This session has ended. Sign in again."))
    account.links.filter(expires_at__gt=log.now).update(expires_at=log.now)
    for field, value in changes.items():
        setattr(account, field, value)


def announce_credential(log: Log, what: str, author: str, name: str, body: str) -> None:
    """Log a new human credential and put it under "Needs you"."""
    needs.open_need(log, needs.CREDENTIAL, log.record(what, author, name, body=body).seq, name)


def reset_access(log: Log, actor: Actor, name: str) -> None:
    """End a person's sessions, password, single sign-on and unused links. They stay a member."""
    log.roster.admit(actor, Role.ADMIN)
    Token.objects.filter(pk=get_or_create_account(log, name).credential_id).update(
        revoked_at=log.now
    )
    body = f"The password, single sign-on, links and sessions of {name} were ended."
    log.record("access.reset", actor.name, name, body=body)
    log.roster_changed()


def connect_identity(log: Log, account: Account, identity: Identity) -> None:
    """Ends the account's sessions and unused links."""
    name = account.member.name
    in_team = team_accounts(log.team_id).filter(issuer=identity.issuer, subject=identity.subject)
    if taken := in_team.first():
        raise Conflict(
            Sentence(
                "At %(provider)s you are the person who is %(member)s in %(team)s. One person"
                " cannot be two members of a team.",
                provider=provider_name(),
                member=taken.member.name,
                team=log.roster.name,
            )
        )
    change_credentials(log, account, **identity._asdict())
    who = identity.email or f"the user {identity.subject}"
    body = f"Single sign-on was connected: {who} at {identity.issuer} now signs in as {name}."
    announce_credential(log, "account.connected", name, name, body)


def disconnect_identity(log: Log, account: Account) -> None:
    """Ends the account's sessions and unused links."""
    name = account.member.name
    change_credentials(log, account, issuer="", subject="", email="")
    log.record("account.disconnected", name, name, body=f"{name} disconnected single sign-on.")
