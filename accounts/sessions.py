"""What a browser's session proves: a membership in each team that it signed in to."""

from enum import StrEnum
from typing import Any

from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from django.middleware.csrf import rotate_token

from accounts.cleanup import schedule_cleanup
from accounts.models import Account
from accounts.people import has_identity, live_accounts
from accounts.sso.provider import Identity, sso_required
from channels_core import clock
from channels_core.teams.roster import Actor, current_roster

_STAMPS, _WAYS, _LINKED, _SETUP, _IDENTITY = "stamps", "ways", "linked", "setup", "identity"
_LENDERS = "lenders"  # by team, the admin whose link let this browser in as someone else
_PROVED, _UNTIL = "proved", "until"  # the provider's last word, and by team when that runs out
_RESET_WINDOW = 15 * clock.MINUTE
_SSO_LIFE = 12 * clock.HOUR  # the provider does not tell us when it disables someone


class Way(StrEnum):
    """How a session came to be in a team."""

    PASSWORD = "password"
    ADMIN_LINK = "admin link"
    SERVER_LINK = "server link"
    SSO = "sso"


# Where single sign-on is required. Whoever runs the server's commands is never locked out.
_DESPITE_SSO = (Way.SSO, Way.SERVER_LINK)


def join(request: HttpRequest, account: Account, way: Way, lender: str = "") -> None:
    """Sign the browser in, in place of whoever it was in that team."""
    session, team = request.session, account.credential.member.team.name
    if _STAMPS not in session:  # later, it would break the forms in other open tabs
        rotate_token(request)
    stay(request, account)
    session[_WAYS] = session.get(_WAYS, {}) | {team: way}
    if way is Way.SSO:
        session[_UNTIL] = session.get(_UNTIL, {}) | {team: session.get(_PROVED, 0) + _SSO_LIFE}
    if lender and lender != account.credential.member.name:
        session[_LENDERS] |= {team: lender}
    if way in (Way.ADMIN_LINK, Way.SERVER_LINK):
        session[_LINKED] = [account.stamp, clock.now() + _RESET_WINDOW]
    session.set_expiry(None)
    schedule_cleanup()


def stay(request: HttpRequest, account: Account) -> None:
    """Keep this browser in, after a change that ended the account's sessions."""
    request.session.cycle_key()  # a key planted or copied earlier must not gain anything
    team = account.credential.member.team.name
    request.session[_STAMPS] = request.session.get(_STAMPS, {}) | {team: account.stamp}
    request.session[_LENDERS] = request.session.get(_LENDERS, {}) | {team: ""}


def hold_identity(session: SessionBase, identity: Identity) -> None:
    session[_IDENTITY], session[_PROVED] = identity, clock.now()


def held_identity(session: SessionBase) -> Identity | None:
    """Who the provider said that this browser's person is, while that opens one of its teams."""
    if _IDENTITY not in session:
        return None
    identity = Identity(*session[_IDENTITY])
    opened = (a for a in _held(session) if (a.issuer, a.subject) == identity[:2])
    return identity if any(map(has_identity, opened)) else None


def just_used_link(session: SessionBase, account: Account) -> bool:
    """A link is how a forgotten password is replaced, so for a while it stands in for it."""
    stamp, until = session.get(_LINKED, ("", 0))
    return bool(stamp == account.stamp and clock.now() < until)


def begin_setup(session: SessionBase) -> None:
    session.cycle_key()
    session[_SETUP] = clock.now() + 24 * clock.HOUR


def in_setup(session: SessionBase) -> bool:
    return bool(clock.now() < session.get(_SETUP, 0))


def end_setup(session: SessionBase) -> None:
    session.pop(_SETUP, None)


def may_create_team(session: SessionBase) -> bool:
    actors = (account.actor for account in _held(session))
    return in_setup(session) or any(current_roster(a.team_id).is_admin(a.name) for a in actors)


def founders_way(session: SessionBase) -> Way:
    """A team that a session creates stays open to it no longer than those it held before."""
    ways = {session.get(_WAYS, {}).get(team) for team in session_teams(session)}
    if in_setup(session) or Way.SERVER_LINK in ways:
        return Way.SERVER_LINK
    return Way.SSO if Way.SSO in ways else Way.PASSWORD


def session_teams(session: SessionBase) -> list[str]:
    """The teams that this session may open, in order of name."""
    return sorted(account.credential.member.team.name for account in _held(session))


def session_account(session: SessionBase, team_name: str) -> Account | None:
    stamp = stamps_of(session).get(team_name)
    account = live_accounts().filter(stamp=stamp).first() if stamp else None
    return account if account and is_vouched_for(session, account) else None


def session_actor(session_key: str | None, team_name: str) -> Actor | None:
    """Who the session is in that team right now."""
    account = session_account(SessionStore(session_key), team_name)
    return account.actor if account else None


def is_vouched_for(session: SessionBase | dict[str, Any], account: Account) -> bool:
    """An admin may have opened their link themselves, so its session lasts while they are one."""
    team = account.credential.member.team
    lender = session.get(_LENDERS, {}).get(team.name)
    return not lender or current_roster(team.pk).is_admin(lender)


def _held(session: SessionBase) -> list[Account]:
    accounts = live_accounts().filter(stamp__in=stamps_of(session).values())
    return [account for account in accounts if is_vouched_for(session, account)]


def stamps_of(session: SessionBase | dict[str, Any]) -> dict[str, str]:
    ways, until = session.get(_WAYS, {}), session.get(_UNTIL, {})
    return {
        team: stamp
        for team, stamp in session.get(_STAMPS, {}).items()
        if (not sso_required() or ways.get(team) in _DESPITE_SSO)
        and (ways.get(team) != Way.SSO or clock.now() < until.get(team, 0))
    }
