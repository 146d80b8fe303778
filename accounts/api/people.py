"""People and their invitations, for admins."""

from django.http import HttpResponse
from ninja import Router
from pydantic import BaseModel, Field

from accounts import invitations
from accounts.administration import people_of
from accounts.models import Link
from accounts.people import reset_access
from channels_core.log.transaction import open_log
from channels_core.teams.roster import Roster, admin_roster
from channels_core.text import clean
from channels_core.vocabulary import Role
from web.api.base import Request, ok, respond, responses
from web.api.responses import JsonResponse

router = Router(tags=["Administration"])


class Person(BaseModel):
    name: str
    role: Role
    password: bool = Field(description="Whether they can sign in with one.")
    sso: bool = Field(description="Whether they can sign in through single sign-on.")
    email: str = Field(description="As the provider verified it when they connected.")


class People(BaseModel):
    people: list[Person]


class Invitation(BaseModel):
    name: str
    role: Role
    email: str
    invited_by: str
    expires_at: int


class NewInvitation(Invitation):
    url: str


class Invitations(BaseModel):
    invitations: list[Invitation]


@router.get("/people", response=responses({200: People}))
def list_people(request: Request) -> HttpResponse:
    return ok({"people": [person._asdict() for person in people_of(admin_roster(request.auth))]})


@router.post("/people/{name}/reset", response=responses({200: Person}, 404, 409))
def reset_person(request: Request, name: str) -> HttpResponse:
    """End a person's password, single sign-on, links and sessions. Their tokens stay."""
    with open_log(request.auth.team_id) as log:
        reset_access(log, request.auth, clean(name))
    return ok(next(p for p in people_of(log.roster) if p.name == clean(name))._asdict())


@router.get("/invitations", response=responses({200: Invitations}))
def list_invitations(request: Request) -> HttpResponse:
    """Those that can still be accepted."""
    roster = admin_roster(request.auth)
    pending = invitations.pending_invitations(roster).values()
    return ok({"invitations": [_describe(link, roster) for link in pending]})


@router.post("/invitations", response=responses({201: NewInvitation}, 409))
def invite(request: Request, body: invitations.Invitee) -> HttpResponse:
    """Add a person and make their invitation. Its URL is in this answer only."""
    with open_log(request.auth.team_id) as log:
        link, url = invitations.invite(log, request.auth, body)
    return respond(JsonResponse(201, _describe(link, log.roster) | {"url": url}))


@router.delete("/invitations/{name}", response=responses({200: Invitation}, 404))
def withdraw_invitation(request: Request, name: str) -> HttpResponse:
    """The person stays a member, with no way in."""
    with open_log(request.auth.team_id) as log:
        link = invitations.withdraw_invitation(log, request.auth, clean(name))
    return ok(_describe(link, log.roster))


def _describe(link: Link, roster: Roster) -> dict[str, object]:
    name = invitations.invited(link).credential.member.name
    return {
        "name": name,
        "role": roster.member(name).role,
        "email": link.email,
        "invited_by": link.issued_by,
        "expires_at": link.expires_at,
    }
