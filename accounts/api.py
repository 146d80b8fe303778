"""People and their invitations, for admins."""

from accounts import selectors
from accounts.models import Link
from accounts.schemas import Invitation, Invitations, Invitee, NewInvitation, People, Person
from accounts.services import invitations
from accounts.services.accounts import reset_access
from channels_core.log.transaction import open_log
from channels_core.teams.roster import Roster, admin_roster
from channels_core.text import clean
from web.api.base import Request
from web.api.router import Router, errors

router = Router(tags=["Administration"])


@router.get("/people")
def list_people(request: Request) -> People:
    return People(selectors.list_people(admin_roster(request.auth)))


@router.post("/people/{name}/reset", response=errors(404, 409))
def reset_person(request: Request, name: str) -> Person:
    """End a person's password, single sign-on, links and sessions. Their tokens stay."""
    with open_log(request.auth.team_id) as log:
        reset_access(log, request.auth, clean(name))
    return next(p for p in selectors.list_people(log.roster) if p.name == clean(name))


@router.get("/invitations")
def list_invitations(request: Request) -> Invitations:
    """Those that can still be accepted."""
    roster = admin_roster(request.auth)
    pending = selectors.pending_invitations(roster).values()
    return Invitations([_describe(link, roster) for link in pending])


@router.post("/invitations", response=errors(409, status=201))
def invite(request: Request, body: Invitee) -> NewInvitation:
    """Add a person and make their invitation. Its URL is in this response only."""
    with open_log(request.auth.team_id) as log:
        link, url = invitations.invite(log, request.auth, body)
    return NewInvitation(**vars(_describe(link, log.roster)), url=url)


@router.delete("/invitations/{name}", response=errors(404))
def withdraw_invitation(request: Request, name: str) -> Invitation:
    """The person stays a member, but cannot sign in."""
    with open_log(request.auth.team_id) as log:
        link = invitations.withdraw_invitation(log, request.auth, clean(name))
    return _describe(link, log.roster)


def _describe(link: Link, roster: Roster) -> Invitation:
    name = selectors.invited_account(link).member.name
    return Invitation(name, roster.role_of(name), link.email, link.issued_by, link.expires_at)
