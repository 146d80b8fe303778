"""Reading accounts, links and the history of credentials."""

from collections.abc import Collection

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet

from accounts.models import Account, Link
from accounts.oidc.client import Identity, sso_required
from accounts.schemas import Person
from channels_core import clock
from channels_core.errors import Rejected
from channels_core.i18n import Sentence
from channels_core.models import LogRow, Member, Team
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.teams.spec import fold_name
from channels_core.vocabulary import HARNESS, Status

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


class InvalidLink(Rejected):
    code = 410


def active_accounts() -> QuerySet[Account]:
    return Account.objects.filter(credential__revoked_at=None).select_related(
        "credential__member__team"
    )


def team_accounts(team_id: int) -> QuerySet[Account]:
    return active_accounts().filter(credential__member__team_id=team_id)


def has_password(account: Account) -> bool:
    return bool(account.password) and not sso_required()


def has_identity(account: Account) -> bool:
    return bool(settings.OIDC and account.issuer == settings.OIDC.issuer)


def can_sign_in(account: Account) -> bool:
    return has_password(account) or has_identity(account)


def _credential_records(account: Account) -> QuerySet[LogRow]:
    """Newest first."""
    member = account.member
    return LogRow.objects.filter(
        team_id=member.team_id,
        recipient=member.name,
        recipient_channel="",
        kind__in=CREDENTIAL_RECORDS,
    ).order_by("-seq")


def credential_history(account: Account) -> list[LogRow]:
    return list(_credential_records(account)[:10])


def other_issuer(account: Account, since: int) -> str | None:
    """The admin who last made a link or a token that acts as this person."""
    made = _credential_records(account).filter(
        kind__in=["link.issued", "token.issued"], at__gt=since
    )
    by_others = made.exclude(sender__in=[account.member.name, HARNESS])
    return by_others.values_list("sender", flat=True).first()


def list_people(roster: Roster) -> list[Person]:
    accounts = {a.member.name: a for a in team_accounts(roster.team_id)}

    def describe(name: str) -> Person:
        account = accounts.get(name) or Account()
        sso = has_identity(account)
        email = account.email if sso else ""
        return Person(name, roster.role_of(name), has_password(account), sso, email)

    return [describe(name) for name in sorted(roster.graph.humans, key=fold_name)]


def former_members(team_id: int) -> list[Member]:
    return list(Member.objects.filter(team_id=team_id, active=False).order_by("name"))


def any_team_exists(besides: Collection[str] = ()) -> bool:
    return Team.objects.exclude(name__in=besides).exists()


def team_history(team_id: int, page: str | None) -> Page[LogRow]:
    """Who changed the team or its credentials, newest first."""
    kinds = ["team.changed", *CREDENTIAL_RECORDS]
    records = LogRow.objects.filter(team_id=team_id, status=Status.RECORD, kind__in=kinds)
    return Paginator(records.defer("data").order_by("-seq"), 100).get_page(page)


def accounts_for_identity(identity: Identity) -> list[Account]:
    found = active_accounts().filter(issuer=identity.issuer, subject=identity.subject)
    return list(found.order_by("credential__member__team__name"))


def _links() -> QuerySet[Link]:
    return Link.objects.select_related("account__credential__member__team")


def usable_link(digest: str, *, is_invitation: bool) -> Link:
    link = _links().filter(digest=digest, is_invitation=is_invitation).first()
    if link is None:
        raise InvalidLink(Sentence("This link is incomplete or very old."))
    if link.account and is_withdrawn(link, current_roster(link.account.member.team_id)):
        raise InvalidLink(Sentence("This link was withdrawn."))
    if link.used_at:
        raise InvalidLink(Sentence("This link has been used."))
    if link.expires_at <= clock.now():
        raise InvalidLink(Sentence("This link has expired."))
    return link


def is_withdrawn(link: Link, roster: Roster) -> bool:
    if link.withdrawn or (link.account and link.account.credential.revoked_at is not None):
        return True
    if link.issued_by == HARNESS:
        return False
    # Its maker saw the secret, so it would be their way back in.
    return not roster.is_admin(link.issued_by) or (sso_required() and not link.is_invitation)


def pending_invitations(roster: Roster) -> dict[str, Link]:
    """By member, soonest to expire first."""
    unused = _links().filter(
        is_invitation=True,
        used_at=None,
        expires_at__gt=clock.now(),
        account__credential__member__team_id=roster.team_id,
    )
    return {
        invited_account(link).member.name: link
        for link in unused.order_by("expires_at")
        if not is_withdrawn(link, roster)
    }


def get_invitation(digest: str) -> Link:
    return usable_link(digest, is_invitation=True)


def invited_account(link: Link) -> Account:
    assert link.account, "only the setup link has no account"
    return link.account


def last_issued_seq(actor: Actor) -> str:
    records = LogRow.objects.filter(
        team_id=actor.team_id,
        sender=actor.name,
        sender_channel="",
        kind__in=["token.issued", "link.issued", "link.invited"],
    )
    return str(records.order_by("-seq").values_list("seq", flat=True).first() or 0)
