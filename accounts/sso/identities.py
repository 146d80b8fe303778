"""Which accounts an identity at the provider opens.

Only its holder can connect an identity, by proving it while signed in or invited. From then on
issuer and subject decide; an email address never opens an account.
"""

from django.db.models import QuerySet

from accounts.models import Account
from accounts.people import announce, live_accounts, renew
from accounts.sso.provider import Identity, provider_name
from channels_core.errors import Conflict
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log


def accounts_of(identity: Identity) -> QuerySet[Account]:
    found = live_accounts().filter(issuer=identity.issuer, subject=identity.subject)
    return found.order_by("credential__member__team__name")


def connect_identity(log: Log, account: Account, identity: Identity) -> None:
    """Ends the account's sessions and unused links."""
    name = account.credential.member.name
    if taken := accounts_of(identity).filter(credential__member__team_id=log.team_id).first():
        raise Conflict(
            Sentence(
                "At %(provider)s you are the person who is %(member)s in %(team)s. One person"
                " cannot be two members of a team.",
                provider=provider_name(),
                member=taken.credential.member.name,
                team=log.roster.name,
            )
        )
    renew(log, account, **identity._asdict())
    who = identity.email or f"the user {identity.subject}"
    body = f"Single sign-on was connected: {who} at {identity.issuer} now signs in as {name}."
    announce(log, "account.connected", name, name, body)


def disconnect_identity(log: Log, account: Account) -> None:
    """Ends the account's sessions and unused links."""
    name = account.credential.member.name
    renew(log, account, issuer="", subject="", email="")
    log.record("account.disconnected", name, name, body=f"{name} disconnected single sign-on.")
