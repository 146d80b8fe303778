"""The round trip to the OpenID Connect provider: authorization code with PKCE, state and nonce.

It proves an identity and grants nothing. Discovery and keys are fetched for each sign-in, so a
changed key or endpoint needs no restart.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from accounts.oidc.settings import is_safe_address
from channels_core.errors import Rejected, Unauthorized, Unavailable
from channels_core.i18n import Sentence
from channels_core.text import clean, quoted

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10
_CLOCK_SKEW_SECONDS = 60
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")

Intent = dict[str, str]  # what to do afterwards; it is kept in the session, with the state


class Identity(NamedTuple):
    issuer: str
    subject: str
    email: str  # empty unless the provider has verified it


class UnknownState(Rejected):
    code = 400


def sso_enabled() -> bool:
    return settings.OIDC is not None


def provider_name() -> str:
    """Empty if there is no provider."""
    return settings.OIDC.name if settings.OIDC else ""


def sso_required() -> bool:
    return bool(settings.OIDC and settings.OIDC.required)


def authorization_url(request: HttpRequest, intent: Intent, *, force_login: bool) -> str:
    """Where to send the browser. With `force_login`, a session there already is not enough."""
    path = reverse("sso_return")
    back = settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    with _provider_errors():
        client = _discovered(_client())
        state_data = client.create_authorization_url(
            back, **({"prompt": "login"} if force_login else {})
        )
    client.save_authorize_data(request, redirect_uri=back, errand=intent, **state_data)
    return str(state_data["url"])


def pop_state(request: HttpRequest) -> tuple[Intent, dict[str, Any]]:
    """The intent and secrets of the sign-in that this browser is back from. It works once."""
    states, state = _client().framework, request.GET.get("state")
    state_data = states.get_state_data(request.session, state)
    if state_data is None:
        raise UnknownState(
            Sentence("This sign-in was used, has expired or began in another browser.")
        )
    states.clear_state_data(request.session, state)
    return state_data["errand"], state_data


def verify_identity(
    request: HttpRequest, state_data: dict[str, Any], *, with_email: bool
) -> Identity:
    if not request.GET.get("code"):
        cause = quoted(request.GET.get("error", ""))
        raise Unauthorized(
            Sentence(
                "%(provider)s did not sign you in. It answered %(cause)s.",
                provider=provider_name(),
                cause=cause,
            )
        )
    with _provider_errors():
        client = _discovered(_client())
        token = client.fetch_access_token(
            state_data["redirect_uri"],
            code=request.GET["code"],
            code_verifier=state_data["code_verifier"],
        )
        claims = client.parse_id_token(token, state_data["nonce"], leeway=_CLOCK_SKEW_SECONDS)
        subject = claims and claims["sub"]
        if not subject or not isinstance(subject, str) or clean(subject) != subject:
            raise ValueError("no ID token with a usable subject")
        # Some providers keep the address out of the ID token, as the standard allows.
        if with_email and "email" not in claims and "userinfo_endpoint" in client.server_metadata:
            claims = client.userinfo(token=token | {"userinfo": claims})
    verified = claims.get("email_verified") in (True, "true")
    email = clean(str(claims.get("email") or "")) if verified else ""
    return Identity(client.server_metadata["issuer"], subject, email)


def _client() -> Any:
    from authlib.integrations.django_client import OAuth

    provider = settings.OIDC
    assert provider, "the views return 404 without one"
    return OAuth().register(
        "sso",
        issuer=provider.issuer,  # both discovery and the ID token must name exactly this one
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_id=provider.client_id,
        client_secret=provider.client_secret or None,
        client_kwargs={
            "scope": "openid email",
            "code_challenge_method": "S256",
            "default_timeout": _TIMEOUT_SECONDS,
        },
    )


def _discovered(client: Any) -> Any:
    found = client.load_server_metadata()
    for name in (*_ENDPOINTS, *found.keys() & {"userinfo_endpoint"}):
        if not is_safe_address(str(found.get(name))):
            raise ValueError(f"{name} is not an https:// address")
    methods = found.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
    if client.client_secret and "client_secret_basic" not in methods:
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client


@contextmanager
def _provider_errors() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError
    from requests import RequestException

    name = provider_name()
    try:
        yield
    except RequestException as error:
        logger.warning("The sign-on provider cannot be reached: %s", error)
        raise Unavailable(
            Sentence("%(name)s cannot be reached. Try again in a moment.", name=name)
        ) from None
    # The last three are what a response of the wrong shape raises.
    except (AuthlibBaseError, JoseError, ValueError, TypeError, AttributeError) as error:
        logger.warning("The sign-on provider's response was refused: %s", error)
        raise Unauthorized(
            Sentence(
                "The answer from %(name)s was refused: %(cause)s", name=name, cause=str(error)[:300]
            )
        ) from None
