"""The team file and tokens, for admins."""

from django.http import HttpResponse
from ninja import Query
from pydantic import BaseModel, Field

from accounts.selectors import bearer_tokens
from channels_core import tokens
from channels_core.errors import NotFound
from channels_core.log.transaction import open_log
from channels_core.models import Token
from channels_core.team_changes import check_unchanged, fingerprint, replace_spec
from channels_core.teams.roster import admin_roster
from channels_core.teams.team_file import read_team, write_team
from channels_core.validation import Strict, Text
from web.api.base import Request, ok, respond, responses
from web.api.responses import ApiResponse
from web.api.router import Router

router = Router(tags=["Administration"])


class TeamFile(BaseModel):
    yaml: str
    version: str


class NewTeamFile(Strict):
    yaml: Text
    version: str | None = Field(None, description="As read earlier; 409 if the team has changed.")


class Applied(BaseModel):
    changes: list[str]
    version: str


class NewToken(Strict):
    member: Text
    label: Text = ""


class TokenFilter(Strict):
    revoked: bool = Field(False, description="Also list revoked tokens.")


class TokenInfo(BaseModel):
    id: int
    member: str
    label: str
    ends_with: str
    issued_by: str
    issued_at: int
    revoked_at: int | None


class IssuedToken(TokenInfo):
    token: str


class TokenList(BaseModel):
    tokens: list[TokenInfo]


@router.get("/team/file", response=responses({200: TeamFile}))
def read_team_file(request: Request) -> HttpResponse:
    spec = admin_roster(request.auth).spec
    return ok({"yaml": write_team(spec), "version": fingerprint(spec.as_data())})


@router.put("/team/file", response=responses({200: Applied}, 409, 413))
def apply_team_file(request: Request, body: NewTeamFile) -> HttpResponse:
    """Replace the whole team. A member that the file leaves out is deactivated."""
    team_id = admin_roster(request.auth).team_id
    spec = read_team(body.yaml)
    with open_log(team_id) as log:
        if body.version is not None:
            check_unchanged(log.roster.spec.as_data(), body.version)
        changes = replace_spec(log, request.auth, spec)
    return ok({"changes": changes, "version": fingerprint(log.roster.spec.as_data())})


@router.get("/tokens", response=responses({200: TokenList}))
def list_tokens(request: Request, query: Query[TokenFilter]) -> HttpResponse:
    found = bearer_tokens(admin_roster(request.auth).team_id)
    found = found if query.revoked else found.filter(revoked_at=None)
    return ok({"tokens": [_describe(token) for token in found]})


@router.post("/tokens", response=responses({201: IssuedToken}, 404))
def issue_token(request: Request, body: NewToken) -> HttpResponse:
    """The token is in this answer only."""
    with open_log(request.auth.team_id) as log:
        secret = tokens.issue_token(log, request.auth, body.member, body.label)
    token = Token.objects.get(digest=tokens.hash_token(secret))
    return respond(ApiResponse(201, _describe(token) | {"token": secret}))


@router.delete("/tokens/{int:token_id}", response=responses({200: TokenInfo}, 404))
def revoke_token(request: Request, token_id: int) -> HttpResponse:
    found = bearer_tokens(admin_roster(request.auth).team_id).filter(pk=token_id)
    if not found.exists():
        raise NotFound(f"This team has no token {token_id}.")
    with open_log(request.auth.team_id) as log:
        tokens.revoke_token(log, request.auth, token_id)
    return ok(_describe(found.get()))


def _describe(token: Token) -> dict[str, object]:
    return {
        "id": token.pk,
        "member": token.member.name,
        "label": token.label,
        "ends_with": token.hint,
        "issued_by": token.issued_by,
        "issued_at": token.issued_at,
        "revoked_at": token.revoked_at,
    }
