"""Webhook signature verification.

Pass the body exactly as received. Header names match in any letter case, comparisons take
constant time, and an empty secret accepts nothing.
"""

import base64
import hmac
from collections.abc import Mapping

from alerts.formats.limits import MAX_NAME
from alerts.formats.report import truncate

Headers = Mapping[str, str]

MAX_CLOCK_SKEW_SECONDS = 300

# The first that is present stays the same when a delivery is repeated. Alertmanager and
# Grafana send none: their repeats are recognised by fingerprint.
_DELIVERY_HEADERS: dict[str, tuple[str, ...]] = {
    "github": ("x-github-delivery",),
    "gitlab": ("webhook-id", "idempotency-key"),
    "alertmanager": (),
    "grafana": (),
}


def verify_signature(
    source: str, secret: str, headers: Headers, body: bytes, *, now: float
) -> bool:
    """Check a delivery the way `source` signs it. `now` is in seconds since the epoch."""
    if source == "github":
        return _github_signature(secret, headers, body)
    if source == "gitlab":
        token = _header(headers, "x-gitlab-token")
        return _gitlab_signature(secret, headers, body, now=now) or _same(secret, token)
    return source in _DELIVERY_HEADERS and _authorization(secret, headers)


def delivery_id(source: str, headers: Headers) -> str | None:
    values = (_header(headers, name) for name in _DELIVERY_HEADERS.get(source, ()))
    return next((truncate(value, MAX_NAME) for value in values if value), None)


def _github_signature(secret: str, headers: Headers, body: bytes) -> bool:
    expected = "sha256=" + hmac.digest(_bytes(secret), body, "sha256").hex()
    return bool(secret) and _same(expected, _header(headers, "x-hub-signature-256"))


def _gitlab_signature(secret: str, headers: Headers, body: bytes, *, now: float) -> bool:
    """The Standard Webhooks scheme, whose secret is `whsec_` and a key in base64."""
    key = _from_base64(secret.removeprefix("whsec_"))
    timestamp = _header(headers, "webhook-timestamp")
    if not (key and timestamp.isdecimal() and len(timestamp) < 20):
        return False
    if abs(now - int(timestamp)) > MAX_CLOCK_SKEW_SECONDS:
        return False
    signed = _bytes(f"{_header(headers, 'webhook-id')}.{timestamp}.") + body
    expected = "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    return any(_same(expected, given) for given in _header(headers, "webhook-signature").split())


def _authorization(secret: str, headers: Headers) -> bool:
    """The secret as a bearer token, or as the password of any user name."""
    scheme, _, credentials = _header(headers, "authorization").partition(" ")
    if scheme.lower() == "basic":
        password = _from_base64(credentials.strip()).partition(b":")[2]
        return bool(secret) and hmac.compare_digest(_bytes(secret), password)
    return scheme.lower() == "bearer" and _same(secret, credentials.strip())


def _header(headers: Headers, name: str) -> str:
    return next((value.strip() for key, value in headers.items() if key.lower() == name), "")


def _same(expected: str, given: str) -> bool:
    return bool(expected) and hmac.compare_digest(_bytes(expected), _bytes(given))


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        return b""
