"""Bearer tokens: random, shown once and stored hashed."""

import hashlib
import secrets

from django.db.models import QuerySet

from channels_core import needs
from channels_core.errors import Invalid, NotFound, Unauthorized
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.models import Member, Token
from channels_core.schemas import TokenInfo
from channels_core.teams.roster import BAD_TOKEN, Actor
from channels_core.text import clean
from channels_core.vocabulary import MemberType, Role


def hash_token(secret: str) -> str:
    # 256 random bits need no salt or slow hash.
    return hashlib.sha256(clean(secret).encode()).hexdigest()


def issue_token(log: Log, actor: Actor, name: str, label: str = "") -> str:
    log.roster.admit(actor, Role.ADMIN)
    member = log.roster.member(name)
    if len(label) > 100:
        raise Invalid(Sentence("A token's label may be 100 characters at most."))
    # The prefix lets a client refuse a human's token before it is ever sent.
    secret = f"fw_{member.type}_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(
        member=Member.objects.get(team_id=log.team_id, name=name),
        digest=hash_token(secret),
        hint=secret[-4:],
        label=clean(label),
        issued_by=actor.name,
        issued_at=log.now,
    )
    record = log.record(
        "token.issued",
        actor.name,
        name,
        body=f"A token ending in {token.hint} was issued for {name}.",
        data={"token": token.pk},
    )
    if member.type is MemberType.HUMAN:
        needs.open_need(log, needs.CREDENTIAL, record.seq, name)
    log.roster_changed()
    return secret


def revoke_token(log: Log, actor: Actor, token_id: int) -> TokenInfo:
    log.roster.admit(actor, Role.ADMIN)
    token = _bearer_tokens(log.team_id).filter(pk=token_id).first()
    if token is None:
        raise NotFound(Sentence("This team has no token %(id)s.", id=token_id))
    if token.revoked_at is None:
        _revoke(log, actor.name, token)
    return _describe(token)


def revoke_former_admins_tokens(log: Log, author: str) -> None:
    """Whoever issued a token saw it, and could go on speaking as the person it was made for."""
    human = Token.objects.filter(
        member__team_id=log.team_id, member__type=MemberType.HUMAN, revoked_at=None
    )
    roster = log.roster
    for token in human.select_related("member").order_by("pk"):
        maker, name = token.issued_by, token.member.name
        if maker != name and not roster.is_admin(maker):
            body = f"A token of {name} was revoked: {maker} made it and is no longer an admin."
            _revoke(log, author, token, body)


def _revoke(log: Log, author: str, token: Token, body: str = "") -> None:
    token.revoked_at = log.now
    token.save(update_fields=["revoked_at"])
    log.record("token.revoked", author, token.member.name, body=body, data={"token": token.pk})
    log.roster_changed()


def list_tokens(team_id: int, **where: object) -> list[TokenInfo]:
    """Newest first."""
    return [_describe(token) for token in _bearer_tokens(team_id).filter(**where).order_by("-pk")]


def _bearer_tokens(team_id: int) -> QuerySet[Token]:
    """A row with no hint stands behind a person's account, and is left out."""
    return Token.objects.filter(member__team_id=team_id).exclude(hint="").select_related("member")


def _describe(token: Token) -> TokenInfo:
    return {
        "id": token.pk,
        "member": token.member.name,
        "label": token.label,
        "ends_with": token.hint,
        "issued_by": token.issued_by,
        "issued_at": token.issued_at,
        "revoked_at": token.revoked_at,
    }


def authenticate_token(secret: str) -> Actor:
    """Whose token this is. Safe to cache: `Roster.admit` sees a later revocation."""
    found = Token.objects.filter(digest=hash_token(secret), revoked_at=None).values_list(
        "member__team_id", "member__name", "id"
    )
    for row in found:
        return Actor(*row)
    raise Unauthorized(BAD_TOKEN)
