"""Accounts, which only human members have."""

import secrets

from django.conf import settings
from django.db.models import QuerySet

from accounts.models import Account
from accounts.sso.provider import sso_required
from channels_core import needs
from channels_core.errors import Invalid, Unauthorized
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.models import LogRow, Member, Token
from channels_core.teams.roster import Actor
from channels_core.vocabulary import HARNESS, MemberType, Role

CREDENTIAL_RECORDS = [
    "token.issued",
    "token.revoked",
    "link.issued",
    "link.invited",
    "link.withdrawn",
    "password.set",
    "access.reset",
    "account.created",
    "account.connected",
    "account.disconnected",
]


def new_stamp() -> str:
    return secrets.token_urlsafe(24)


def live_accounts() -> QuerySet[Account]:
    return Account.objects.filter(credential__revoked_at=None).select_related(
        "credential__member__team"
    )


def team_accounts(team_id: int) -> QuerySet[Account]:
    return live_accounts().filter(credential__member__team_id=team_id)


def has_password(account: Account) -> bool:
    return bool(account.password) and not sso_required()


def has_identity(account: Account) -> bool:
    return bool(settings.OIDC and account.issuer == settings.OIDC.issuer)


def has_way_in(account: Account) -> bool:
    return has_password(account) or has_identity(account)


def credential_history(account: Account) -> QuerySet[LogRow]:
    """Newest first."""
    member = account.credential.member
    return LogRow.objects.filter(
        team_id=member.team_id,
        recipient=member.name,
        recipient_channel="",
        kind__in=CREDENTIAL_RECORDS,
    ).order_by("-seq")


def account_for(log: Log, name: str) -> Account:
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


def renew(log: Log, account: Account, **changes: str) -> None:
    """Change how the account is opened, and end its sessions and unused links."""
    changes["stamp"] = new_stamp()
    if not live_accounts().filter(pk=account.pk, stamp=account.stamp).update(**changes):
        raise Unauthorized(Sentence("This session has ended. Sign in again."))
    account.links.filter(expires_at__gt=log.now).update(expires_at=log.now)
    for field, value in changes.items():
        setattr(account, field, value)


def announce(log: Log, what: str, author: str, name: str, body: str) -> None:
    """Log a new human credential and put it under "Needs you"."""
    needs.open_need(log, needs.CREDENTIAL, log.record(what, author, name, body=body).seq, name)


def reset_access(log: Log, actor: Actor, name: str) -> None:
    """End a person's sessions, password, single sign-on and unused links. They stay a member."""
    log.roster.admit(actor, Role.ADMIN)
    Token.objects.filter(pk=account_for(log, name).credential_id).update(revoked_at=log.now)
    body = f"The password, single sign-on, links and sessions of {name} were ended."
    log.record("access.reset", actor.name, name, body=body)
    log.roster_changed()
