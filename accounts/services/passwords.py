"""Setting and checking passwords. An account has none until its person chooses one."""

from collections.abc import Collection
from functools import cache
from typing import Any

from django.contrib.auth import password_validation
from django.contrib.auth.hashers import check_password, make_password

from accounts.models import Account
from accounts.oidc.client import sso_required
from accounts.selectors import active_accounts
from accounts.services.accounts import announce_credential, change_credentials
from accounts.services.throttle import device_token, limit_known_browser, limit_unknown_browser
from channels_core.errors import Forbidden, Unauthorized
from channels_core.i18n import Joined, Sentence
from channels_core.log.transaction import Log, open_log
from channels_core.teams.spec import fold_name

MIN_LENGTH = 10


def authenticate(
    address: str, devices: Collection[str], team: str, name: str, password: str
) -> Account:
    """Every failure reads alike and costs one hash. The team may be empty if the name is unique."""
    _refuse_if_off()
    account = _find(team, name)
    if account and device_token(account) in devices:
        limit = limit_known_browser(account)
    else:
        limit = limit_unknown_browser(address, name)
    with limit:
        if not _matches(account, password) or account is None:
            lines = [Sentence("The team, name or password is wrong.")]
            if not team:
                lines.append(Sentence("If you have a password in several teams, name the team."))
            raise Unauthorized(Joined(" ", lines))
    return account


def confirm_password(account: Account, password: str) -> None:
    with limit_known_browser(account):
        if not _matches(account, password):
            raise Unauthorized(Sentence("current: This is not your current password."))


def check_strength(password: str) -> None:
    password_validation.validate_password(password, password_validators=_validators())


def set_password(account: Account, password: str) -> None:
    hashed = make_password(password)  # slow, so not under the log's lock
    with open_log(account.member.team_id) as log:
        store_password(log, account, hashed)


def store_password(log: Log, account: Account, hashed: str) -> None:
    """Ends every session and unused link of the account."""
    _refuse_if_off()
    name, verb = account.member.name, "changed" if account.password else "set"
    change_credentials(log, account, password=hashed)
    announce_credential(log, "password.set", name, name, f"The password of {name} was {verb}.")


def _refuse_if_off() -> None:
    if sso_required():
        raise Forbidden(Sentence("Passwords are turned off on this server. Use single sign-on."))


def _find(team: str, name: str) -> Account | None:
    # Compared here, since the two databases fold letter case differently.
    names = active_accounts().exclude(password="")
    found = [
        pk
        for pk, its_team, its_name in names.values_list(
            "pk", "credential__member__team__name", "credential__member__name"
        )
        if fold_name(its_name) == fold_name(name) and fold_name(team) in ("", fold_name(its_team))
    ]
    return names.filter(pk=found[0]).first() if len(found) == 1 else None


def _matches(account: Account | None, password: str) -> bool:
    def rehash(password: str) -> None:
        Account.objects.filter(password=stored).update(password=make_password(password))

    stored = account.password if account else ""
    return check_password(password, stored, rehash)  # it hashes even when nothing is stored


@cache
def _validators() -> list[Any]:
    return [
        password_validation.MinimumLengthValidator(MIN_LENGTH),
        password_validation.CommonPasswordValidator(),
        password_validation.NumericPasswordValidator(),
    ]
