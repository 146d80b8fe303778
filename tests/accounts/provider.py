"""An OpenID Connect provider on Authlib's server side, which a test can make misbehave."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass

import flask
import httpx
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, AuthorizationCodeMixin, ClientMixin
from authlib.oauth2.rfc7636 import CodeChallenge
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import make_server

from channels_core import clock

CLIENT_ID, SECRET = "fivewire", "a secret: with/odd+signs"
KEY = RSAKey.generate_key(2048, {"kid": "first"})
_FORM = (
    '<form method="post"><label>User <input name="subject"></label><button>Allow</button></form>'
)


class _Client(ClientMixin):
    def __init__(self, methods):
        self.methods = methods

    def get_client_id(self):
        return CLIENT_ID

    def get_allowed_scope(self, scope):
        return scope

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri.endswith("/sign-in/sso/return/")

    def check_client_secret(self, client_secret):
        return client_secret == SECRET

    def check_endpoint_auth_method(self, method, endpoint):
        return method in self.methods

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return grant_type == "authorization_code"


@dataclass
class _Code(AuthorizationCodeMixin):
    code: str
    subject: str
    asked: dict

    def __post_init__(self):
        self.code_challenge = self.asked["code_challenge"]
        self.code_challenge_method = self.asked["code_challenge_method"]

    def get_redirect_uri(self):
        return self.asked["redirect_uri"]

    def get_scope(self):
        return self.asked["scope"]


class StandIn:
    """Anyone may sign in, as SUBJECT@acme.example. The attributes bend what it then says."""

    def __init__(self):
        self.claims = {}  # laid over the ID token's; None leaves one out
        self.discovery = {}
        self.published_key = KEY
        self.sign = lambda claims: jwt.encode({"alg": "RS256", "kid": KEY.kid}, claims, KEY)
        self.auth_methods = ["client_secret_basic"]
        self.asked = []
        self.http = make_server("127.0.0.1", 0, self._app(), threaded=True)
        # To a browser this is another site than 127.0.0.1, as a real provider would be.
        self.issuer = f"http://localhost:{self.http.port}"

    @property
    def variables(self):
        given = {"ISSUER": self.issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": SECRET}
        return {f"FIVEWIRE_OIDC_{k}": v for k, v in (given | {"NAME": "Acme"}).items()} | {
            "no_proxy": "*"
        }

    def stop(self):
        self.http.shutdown()
        self.http.server_close()

    def _profile(self, subject):
        return {"sub": subject, "email": f"{subject}@acme.example", "email_verified": True}

    def _id_token(self, code):
        now = clock.now() // 1000
        claims = {"iss": self.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 300}
        claims |= self._profile(code.subject) | {"nonce": code.asked["nonce"]} | self.claims
        return self.sign({name: value for name, value in claims.items() if value is not None})

    def _app(self):
        app, codes, holders = flask.Flask(__name__), {}, {}

        class Grant(AuthorizationCodeGrant):
            def save_authorization_code(self, code, request):
                codes[code] = _Code(code, request.user, dict(request.payload.data))

            def query_authorization_code(self, code, client):
                return codes.get(code)

            def delete_authorization_code(self, authorization_code):
                del codes[authorization_code.code]

            def authenticate_user(self, authorization_code):
                return authorization_code.subject

        def save_token(token, request):
            holders[token["access_token"]] = request.user
            if id_token := self._id_token(request.authorization_code):
                token["id_token"] = id_token

        server = AuthorizationServer(
            app, lambda name: _Client(self.auth_methods) if name == CLIENT_ID else None, save_token
        )
        server.register_grant(Grant, [CodeChallenge()])

        @app.get("/.well-known/openid-configuration")
        def discovery():
            return {
                "issuer": self.issuer,
                "authorization_endpoint": f"{self.issuer}/authorize",
                "token_endpoint": f"{self.issuer}/token",
                "userinfo_endpoint": f"{self.issuer}/userinfo",
                "jwks_uri": f"{self.issuer}/keys",
                "token_endpoint_auth_methods_supported": self.auth_methods,
            } | self.discovery

        @app.route("/authorize", methods=["GET", "POST"])
        def authorize():
            if flask.request.method == "GET":
                return f'<link rel="icon" href="data:,">{_FORM}'
            self.asked.append(flask.request.args.to_dict())
            subject = flask.request.form["subject"] or None  # nobody: the person said no
            grant = server.get_consent_grant(end_user=subject)
            return server.create_authorization_response(grant=grant, grant_user=subject)

        @app.get("/userinfo")
        def userinfo():
            return self._profile(holders[flask.request.authorization.token])

        app.post("/token", endpoint="token")(lambda: server.create_token_response())
        app.get("/keys", endpoint="keys")(lambda: KeySet([self.published_key]).as_dict(False))
        return app


@contextmanager
def run_provider():
    provider = StandIn()
    threading.Thread(target=provider.http.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield provider
    finally:
        provider.stop()


def answer_at_provider(leaving, subject):
    """The address that the provider sends the browser back to."""
    url = leaving.headers["Refresh"].removeprefix("0; url=")
    return httpx.post(url, data={"subject": subject}, trust_env=False).headers["Location"]
