"""The team file and tokens, for admins."""

from ninja import Query
from pydantic import Field
from typing_extensions import TypedDict

from channels_core import tokens
from channels_core.log.transaction import open_log, write_as
from channels_core.schemas import TokenInfo
from channels_core.team_changes import check_unchanged, fingerprint, replace_spec
from channels_core.teams.roster import admin_roster
from channels_core.teams.team_file import read_team, write_team
from channels_core.validation import Strict, Text
from web.api.base import Request
from web.api.router import Router, errors

router = Router(tags=["Administration"])


class TeamFile(TypedDict):
    yaml: str
    version: str


class NewTeamFile(Strict):
    yaml: Text
    version: str | None = Field(None, description="As read earlier; 409 if the team has changed.")


class Applied(TypedDict):
    changes: list[str]
    version: str


class NewToken(Strict):
    member: Text
    label: Text = ""


class TokenFilter(Strict):
    revoked: bool = Field(False, description="Also list revoked tokens.")


class IssuedToken(TokenInfo):
    token: str


class TokenList(TypedDict):
    tokens: list[TokenInfo]


@router.get("/team/file")
def read_team_file(request: Request) -> TeamFile:
    spec = admin_roster(request.auth).spec
    return {"yaml": write_team(spec), "version": fingerprint(spec.as_data())}


@router.put("/team/file", response=errors(409, 413))
def apply_team_file(request: Request, body: NewTeamFile) -> Applied:
    """Replace the whole team. A member that the file leaves out is deactivated."""
    team_id = admin_roster(request.auth).team_id
    spec = read_team(body.yaml)
    with open_log(team_id) as log:
        if body.version is not None:
            check_unchanged(log.roster.spec.as_data(), body.version)
        changes = replace_spec(log, request.auth, spec)
    return {"changes": changes, "version": fingerprint(log.roster.spec.as_data())}


@router.get("/tokens")
def list_tokens(request: Request, query: Query[TokenFilter]) -> TokenList:
    found = tokens.list_tokens(admin_roster(request.auth).team_id)
    return {"tokens": [token for token in found if query.revoked or token["revoked_at"] is None]}


@router.post("/tokens", response=errors(404, status=201))
def issue_token(request: Request, body: NewToken) -> IssuedToken:
    """The token is in this response only."""
    secret = write_as(request.auth, tokens.issue_token, body.member, body.label)
    [token] = tokens.list_tokens(request.auth.team_id, digest=tokens.hash_token(secret))
    return {**token, "token": secret}


@router.delete("/tokens/{int:token_id}", response=errors(404))
def revoke_token(request: Request, token_id: int) -> TokenInfo:
    return write_as(request.auth, tokens.revoke_token, token_id)
