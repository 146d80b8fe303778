"""Sending through apprise. A receiver's URL is a secret, and no part of it leaves this module."""

import logging
import re
import sys
from functools import cache
from typing import Any
from urllib.parse import unquote

from alerts import ssrf
from alerts.formats.report import truncate
from channels_core.errors import Invalid
from channels_core.i18n import Joined, Sentence

TIMEOUT_SECONDS = 20
_TYPES = {"info": "info", "warning": "warning", "error": "failure", "critical": "failure"}
# Elsewhere the place of the host is often taken by a token, which must not be shown or looked up.
_NAMES_A_HOST = re.compile(r"(json|form|xml|apprise|mailto)s?")
# Chat services read @name, <!channel>, <url|label> and [label](url), in titles too.
_MARKUP = re.compile(r"(?<!\w)@(?=\S)|@(?=everyone|here|channel|all\b|room)|<(?=\S)|\](?=\()", re.I)


def escape_mentions(text: str) -> str:
    return _MARKUP.sub("\\g<0>\u200b", text)


def describe_url(url: str) -> str:
    """Check a URL, and return what may be shown of it."""
    with ssrf.block_private_addresses():
        plugin = _plugin(url)
    scheme = url.partition("://")[0].lower()
    if not _NAMES_A_HOST.fullmatch(scheme):
        return str(plugin.service_name)
    if ssrf.resolves_privately(getattr(plugin, "smtp_host", None) or plugin.host):
        raise Invalid(Joined(": ", ("url", ssrf.PRIVATE_ADDRESS_ERROR)))
    return f"{plugin.service_name} at {plugin.host}"


def send(url: str, title: str, body: str, severity: str) -> str | None:
    """Returns why it failed, or None."""
    with ssrf.block_private_addresses() as refused:
        try:
            causes = _notify(url, escape_mentions(title), escape_mentions(body), _TYPES[severity])
        except Invalid as invalid:
            return invalid.detail
        except Exception as error:  # its text may quote the URL
            causes = [f"Sending failed with {type(error).__name__}."]
    if causes is None:
        return None
    return (
        ssrf.PRIVATE_ADDRESS_ERROR
        if refused
        else truncate(_mask_secrets(" ".join(causes), url), 500)
    )


def _notify(url: str, title: str, body: str, kind: str) -> list[str] | None:
    plugin = _plugin(url)
    sender = _apprise().Apprise(plugin, asset=plugin.asset)
    with sender.notify(body or title, title, notify_type=kind, body_format="text") as result:
        if result:
            return None
        return [entry.message for entry in result.logs()] or ["The receiver did not take it."]


def _plugin(url: str) -> Any:
    apprise = _apprise()
    asset = apprise.AppriseAsset(
        app_id="Fivewire",
        app_desc="Fivewire",
        http_redirects=False,
        service_timeout=TIMEOUT_SECONDS,
        allow_path="",  # or ?template= would read this machine's files
        image_url_mask="",
        image_url_logo="",
        pgp_autogen=False,
        pem_autogen=False,
    )
    plugin = apprise.Apprise.instantiate(url, asset=asset)
    if plugin is None:
        raise Invalid(
            Sentence(
                "url: apprise cannot use this. Write it like slack://A/B/C, "
                "mailtos://user:password@example.com or, for a webhook, "
                "jsons://example.com/path."
            )
        )
    if not _uses_http_or_smtp(type(plugin)):
        raise Invalid(
            Sentence(
                "url: %(service)s is not sent over HTTP or e-mail, so is refused.",
                service=plugin.service_name,
            )
        )
    plugin.redirects = False  # a redirect would carry the secrets elsewhere, or drop the body
    return plugin


def _uses_http_or_smtp(plugin: type) -> bool:
    """The others run programs, write to this machine, or connect where `ssrf` cannot check."""
    modules = [
        vars(sys.modules[base.__module__])
        for base in plugin.__mro__
        if base.__module__.startswith("apprise.plugins.") and base.__name__ != "NotifyBase"
    ]
    return any("requests" in names or "smtplib" in names for names in modules) and not any(
        "subprocess" in names or "socket" in names for names in modules
    )


def _mask_secrets(text: str, url: str) -> str:
    parts = re.split(r"[/:@?&=#,]+", url.partition("://")[2])
    secrets = {form for part in parts for form in (part, unquote(part)) if len(form) > 3}
    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub(re.escape(secret), "***", text, flags=re.IGNORECASE)
    return text


@cache
def _apprise() -> Any:
    import apprise  # slow to import

    # Their logs can quote a URL. Failures are shown, masked, on the receiver instead.
    logging.getLogger("apprise").propagate = False
    for name in ("urllib3.connection", "urllib3.connectionpool"):
        logging.getLogger(name).addFilter(lambda _: not ssrf.is_blocking())
    return apprise
