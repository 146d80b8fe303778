"""One-time links: random, stored hashed, expiring, and spent by a single atomic update."""

import secrets
from typing import Any

from django.urls import reverse

from accounts.models import Account, Link
from accounts.oidc.client import sso_required
from accounts.retention import schedule_cleanup
from accounts.selectors import InvalidLink, can_sign_in, has_identity, usable_link
from accounts.services.accounts import announce_credential, get_or_create_account
from channels_core import clock
from channels_core.errors import Conflict
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.teams.roster import Actor
from channels_core.tokens import hash_token
from channels_core.vocabulary import HARNESS, Role
from web.base_url import base_url

LIFETIME = clock.DAY


def issue_link(log: Log, actor: Actor, name: str, *, at_start: bool = False) -> str:
    """Returns the link's URL, which cannot be recovered later."""
    log.roster.admit(actor, Role.ADMIN)
    account = get_or_create_account(log, name)
    if actor.name != HARNESS and (sso_required() or has_identity(account)):
        raise Conflict(
            Sentence(
                "%(name)s signs in through single sign-on, which a link would get round. If "
                "that no longer works, reset their sign-in and invite them again.",
                name=name,
            )
        )
    body = f"A one-time sign-in link was issued for {name}."
    if at_start and not can_sign_in(account):
        # Nobody has made this account their own, and the link goes only to the server's terminal.
        log.record("link.issued", actor.name, name, body=body)
    else:
        announce_credential(log, "link.issued", actor.name, name, body)
    return _sign_in_url(account, actor.name, at_start=at_start)


def issue_setup_link() -> str:
    return _sign_in_url(None, HARNESS, at_start=True)


def create_link(account: Account | None, lifetime: int, **fields: Any) -> tuple[Link, str]:
    secret = secrets.token_urlsafe(32)
    link = Link.objects.create(
        digest=hash_token(secret), account=account, expires_at=clock.now() + lifetime, **fields
    )
    schedule_cleanup()
    return link, secret


def redeem_link(digest: str, *, is_invitation: bool) -> Link:
    """Of several callers, one succeeds."""
    link = usable_link(digest, is_invitation=is_invitation)
    if not Link.objects.filter(pk=digest, used_at=None).update(used_at=clock.now()):
        raise InvalidLink(Sentence("This link has been used."))
    return link


def _sign_in_url(account: Account | None, issued_by: str, *, at_start: bool) -> str:
    if at_start:  # links from earlier starts linger in terminals and service logs
        now = clock.now()
        earlier = Link.objects.filter(account=account, at_start=True, expires_at__gt=now)
        earlier.update(expires_at=now)
    _, secret = create_link(account, LIFETIME, issued_by=issued_by, at_start=at_start)
    return base_url() + reverse("link", args=[secret])
