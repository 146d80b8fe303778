"""Limits on password guesses. They are in the database, so they bind every process.

Unknown browsers share one allowance for a name. A browser that has signed in to the account carries
a device cookie and has another, so that no stranger can lock its person out.
"""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from ipaddress import IPv6Address, ip_address

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac

from accounts.models import Account, Attempts
from accounts.retention import schedule_cleanup
from channels_core import clock
from channels_core.errors import Throttled
from channels_core.i18n import Sentence
from channels_core.teams.spec import fold_name

WINDOW = 15 * clock.MINUTE
PER_NAME = 8
PER_ADDRESS = 40

_COOKIE = "fivewire_browser"
_COOKIE_SECONDS = 365 * 24 * 3600
_MAX_TOKENS = 30
_SALT = "console.accounts.throttle"  # browsers hold tokens that were made with it


def limit_unknown_browser(address: str, name: str) -> AbstractContextManager[None]:
    """The name counts as typed, known or not, so a refusal does not reveal which exist.

    The team plays no part, or leaving it out would be a second allowance.
    """
    return _count_attempt(
        {_key("from", _network(address)): PER_ADDRESS, _key("as", name): PER_NAME}
    )


def limit_known_browser(account: Account) -> AbstractContextManager[None]:
    return _count_attempt({_key("own", account.stamp): PER_NAME})


def device_token(account: Account) -> str:
    """Whatever ends the account's sessions also voids its device tokens."""
    return _key("mark", account.stamp)[:32]


def device_tokens(request: HttpRequest) -> list[str]:
    return re.findall("[0-9a-f]{32}", request.COOKIES.get(_COOKIE, ""))[:_MAX_TOKENS]


def remember_browser(
    request: HttpRequest, response: HttpResponse, accounts: Iterable[Account]
) -> HttpResponse:
    devices = list(dict.fromkeys([*map(device_token, accounts), *device_tokens(request)]))
    response.set_cookie(
        _COOKIE,
        ".".join(devices[:_MAX_TOKENS]),
        max_age=_COOKIE_SECONDS,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@contextmanager
def _count_attempt(limits: dict[str, int]) -> Iterator[None]:
    """Count a guess before it is checked, and give it back if the block does not raise.

    A success returns only its own guess: signing in to one account must not buy more at another.
    """
    schedule_cleanup()
    with transaction.atomic():
        for key, limit in limits.items():
            _count(key, limit)
    yield
    for key in limits:
        Attempts.objects.filter(key=key, count__gt=0).update(count=F("count") - 1)


def _count(key: str, limit: int) -> None:
    now = clock.now()
    row, _ = Attempts.objects.select_for_update().get_or_create(key=key, defaults={"expires_at": 0})
    if row.expires_at <= now:
        row.count, row.expires_at = 0, now + WINDOW
    if row.count >= limit:
        wait = row.expires_at - now
        raise Throttled(
            Sentence(
                "Too many wrong passwords. Try again in %(minutes)s min, or use a one-time link.",
                minutes=math.ceil(wait / clock.MINUTE),
            ),
            wait / clock.SECOND,
        )
    row.count += 1
    row.save()


def _key(*parts: str) -> str:
    # Keyed, since people sometimes type their password where the name goes.
    return salted_hmac(_SALT, repr([*map(fold_name, parts)]), algorithm="sha256").hexdigest()


def _network(address: str) -> str:
    """One IPv6 customer holds a whole /64."""
    parsed = ip_address(address) if ":" in address else None
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or int(parsed) >> 64)
    return address
