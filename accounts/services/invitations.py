"""Invitations: one-time links that let a person choose how they will sign in.

Opening one spends nothing, so a chat app's preview does no harm. It is spent in the transaction
that stores the password or the identity.
"""

from typing import Any

from django.contrib.auth.hashers import make_password
from django.urls import reverse

from accounts.models import Account, Link
from accounts.oidc.client import Identity, sso_enabled
from accounts.schemas import Invitee
from accounts.selectors import can_sign_in, invited_account, pending_invitations
from accounts.services import links
from accounts.services.accounts import announce_credential, connect_identity, get_or_create_account
from accounts.services.passwords import store_password
from channels_core import clock
from channels_core.errors import Conflict, Forbidden, Invalid, NotFound
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log, open_log
from channels_core.team_changes import edit_team
from channels_core.teams.roster import Actor
from channels_core.teams.spec import fold_name
from channels_core.text import quoted
from channels_core.vocabulary import MemberType, Role
from web.base_url import base_url

LIFETIME = 7 * clock.DAY


def invite(log: Log, actor: Actor, invitee: Invitee) -> tuple[Link, str]:
    """Add the person if need be, and replace their earlier invitation. The URL is not kept."""
    log.roster.admit(actor, Role.ADMIN)
    if invitee.email and not sso_enabled():
        raise Invalid(
            Sentence("email: Only single sign-on can check an address, and it is not set up.")
        )
    name = _member_for(log, actor, invitee)
    account = get_or_create_account(log, name)
    if can_sign_in(account):
        raise Conflict(
            Sentence("name: %(name)s can already sign in. Reset their sign-in first.", name=name)
        )
    account.links.filter(is_invitation=True, used_at=None).update(withdrawn=True)
    link, secret = links.create_link(
        account, LIFETIME, issued_by=actor.name, is_invitation=True, email=invitee.email
    )
    body = f"{name} was invited with the {log.roster.member(name).role} role."
    only = f" Only {invitee.email} can accept." if invitee.email else ""
    announce_credential(log, "link.invited", actor.name, name, body + only)
    return link, base_url() + reverse("invitation", args=[secret])


def withdraw_invitation(log: Log, actor: Actor, name: str) -> Link:
    """The person stays a member, but cannot sign in."""
    log.roster.admit(actor, Role.ADMIN)
    link = pending_invitations(log.roster).get(name)
    if link is None:
        raise NotFound(Sentence("No invitation is pending for %(name)s.", name=quoted(name)))
    Link.objects.filter(pk=link.pk).update(withdrawn=True)
    log.record("link.withdrawn", actor.name, name, body=f"The invitation of {name} was withdrawn.")
    return link


def accept_with_password(link: Link, password: str) -> Account:
    if link.email:
        raise Forbidden(Sentence("This invitation can be accepted only through single sign-on."))
    hashed = make_password(password)  # slow, so not under the log's lock
    with open_log(invited_account(link).member.team_id) as log:
        account = invited_account(links.redeem_link(link.digest, is_invitation=True))
        store_password(log, account, hashed)
    return account


def accept_with_identity(link: Link, identity: Identity) -> Account:
    if link.email and not identity.email:
        raise Forbidden(
            Sentence("This invitation needs a verified email address, and yours is not.")
        )
    # As bytes only ASCII letters fold, so that no look-alike can pass for one.
    if link.email and link.email.encode().lower() != identity.email.encode().lower():
        raise Forbidden(Sentence("This invitation is not for %(email)s.", email=identity.email))
    with open_log(invited_account(link).member.team_id) as log:
        account = invited_account(links.redeem_link(link.digest, is_invitation=True))
        connect_identity(log, account, identity)
    return account


def _member_for(log: Log, actor: Actor, invitee: Invitee) -> str:
    def add(data: dict[str, Any]) -> None:
        data["members"][invitee.name] = {"type": "human", "role": invitee.role}

    name = {fold_name(known): known for known in log.roster.spec.members}.get(
        fold_name(invitee.name)
    )
    if name is None:
        edit_team(log, actor, add)
        return invitee.name
    member = log.roster.member(name)
    if member.type is not MemberType.HUMAN:
        raise Conflict(
            Sentence(
                "name: %(name)s is a member of type %(type)s. Choose another name.",
                name=name,
                type=member.type,
            )
        )
    if invitee.role not in (None, member.role):
        raise Conflict(
            Sentence(
                "role: %(name)s is already a member, with the %(role)s role.",
                name=name,
                role=member.role,
            )
        )
    return name
