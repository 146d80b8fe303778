"""What a browser's session proves: a membership in each team that it signed in to."""

from enum import StrEnum
from typing import Any

from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from django.middleware.csrf import rotate_token

from accounts.models import Account
from accounts.oidc.client import Identity, sso_required
from accounts.retention import schedule_cleanup
from accounts.selectors import active_accounts, has_identity
from channels_core import clock
from channels_core.teams.roster import Actor, current_roster

_STAMPS, _METHODS, _LINKED, _SETUP, _IDENTITY = "stamps", "ways", "linked", "setup", "identity"
_ISSUERS = "lenders"  # by team, the admin whose link let this browser in as someone else
_PROVED, _UNTIL = "proved", "until"  # the provider's last word, and by team when that runs out
_RESET_WINDOW = 15 * clock.MINUTE
_SSO_LIFE = 12 * clock.HOUR  # the provider does not notify us when it disables someone


class SignInMethod(StrEnum):
    """How a session came to be in a team."""

    PASSWORD = "password"
    ADMIN_LINK = "admin link"
    SERVER_LINK = "server link"
    SSO = "sso"


# Where single sign-on is required. Whoever runs the server's commands is never locked out.
_DESPITE_SSO = (SignInMethod.SSO, SignInMethod.SERVER_LINK)


def sign_in(request: HttpRequest, account: Account, method: SignInMethod, issuer: str = "") -> None:
    """Sign the browser in, in place of whoever it was in that team."""
    session, team = request.session, account.member.team.name
    if _STAMPS not in session:  # later, it would break the forms in other open tabs
        rotate_token(request)
    refresh_session(request, account)
    session[_METHODS] = session.get(_METHODS, {}) | {team: method}
    if method is SignInMethod.SSO:
        session[_UNTIL] = session.get(_UNTIL, {}) | {team: session.get(_PROVED, 0) + _SSO_LIFE}
    if issuer and issuer != account.member.name:
        session[_ISSUERS] |= {team: issuer}
    if method in (SignInMethod.ADMIN_LINK, SignInMethod.SERVER_LINK):
        session[_LINKED] = [account.stamp, clock.now() + _RESET_WINDOW]
    session.set_expiry(None)
    schedule_cleanup()


def refresh_session(request: HttpRequest, account: Account) -> None:
    """Keep this browser in, after a change that ended the account's sessions."""
    request.session.cycle_key()  # a key planted or copied earlier must not gain anything
    team = account.member.team.name
    request.session[_STAMPS] = request.session.get(_STAMPS, {}) | {team: account.stamp}
    request.session[_ISSUERS] = request.session.get(_ISSUERS, {}) | {team: ""}


def store_identity(session: SessionBase, identity: Identity) -> None:
    session[_IDENTITY], session[_PROVED] = identity, clock.now()


def stored_identity(session: SessionBase) -> Identity | None:
    """Who the provider said that this browser's person is, while that opens one of its teams."""
    if _IDENTITY not in session:
        return None
    identity = Identity(*session[_IDENTITY])
    opened = (a for a in _session_accounts(session) if (a.issuer, a.subject) == identity[:2])
    return identity if any(map(has_identity, opened)) else None


def just_used_link(session: SessionBase, account: Account) -> bool:
    """A link is how a forgotten password is replaced, so for a while it stands in for it."""
    stamp, until = session.get(_LINKED, ("", 0))
    return bool(stamp == account.stamp and clock.now() < until)


def begin_setup(session: SessionBase) -> None:
    session.cycle_key()
    session[_SETUP] = clock.now() + clock.DAY


def in_setup(session: SessionBase) -> bool:
    return bool(clock.now() < session.get(_SETUP, 0))


def end_setup(session: SessionBase) -> None:
    session.pop(_SETUP, None)


def may_create_team(session: SessionBase) -> bool:
    actors = (account.actor for account in _session_accounts(session))
    return in_setup(session) or any(current_roster(a.team_id).is_admin(a.name) for a in actors)


def creators_method(session: SessionBase) -> SignInMethod:
    """A team that a session creates stays open to it no longer than those it held before."""
    methods = {session.get(_METHODS, {}).get(team) for team in session_teams(session)}
    if in_setup(session) or SignInMethod.SERVER_LINK in methods:
        return SignInMethod.SERVER_LINK
    return SignInMethod.SSO if SignInMethod.SSO in methods else SignInMethod.PASSWORD


def session_teams(session: SessionBase) -> list[str]:
    """The teams that this session may open, in order of name."""
    return sorted(account.member.team.name for account in _session_accounts(session))


def session_account(session: SessionBase, team_name: str) -> Account | None:
    stamp = session_stamps(session).get(team_name)
    account = active_accounts().filter(stamp=stamp).first() if stamp else None
    return account if account and link_issuer_is_admin(session, account) else None


def session_actor(session_key: str | None, team_name: str) -> Actor | None:
    """Who the session is in that team right now."""
    account = session_account(SessionStore(session_key), team_name)
    return account.actor if account else None


def link_issuer_is_admin(session: SessionBase | dict[str, Any], account: Account) -> bool:
    """An admin may have opened their link themselves, so its session lasts while they are one."""
    team = account.member.team
    issuer = session.get(_ISSUERS, {}).get(team.name)
    return not issuer or current_roster(team.pk).is_admin(issuer)


def _session_accounts(session: SessionBase) -> list[Account]:
    accounts = active_accounts().filter(stamp__in=session_stamps(session).values())
    return [account for account in accounts if link_issuer_is_admin(session, account)]


def session_stamps(session: SessionBase | dict[str, Any]) -> dict[str, str]:
    methods, until = session.get(_METHODS, {}), session.get(_UNTIL, {})
    return {
        team: stamp
        for team, stamp in session.get(_STAMPS, {}).items()
        if (not sso_required() or methods.get(team) in _DESPITE_SSO)
        and (methods.get(team) != SignInMethod.SSO or clock.now() < until.get(team, 0))
    }
