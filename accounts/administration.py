"""What the settings pages and the administration API share."""

from django.db.models import QuerySet

from accounts.models import Account
from accounts.people import has_identity, has_password, team_accounts
from accounts.schemas import Person
from channels_core.models import Token
from channels_core.teams.roster import Roster
from channels_core.teams.spec import fold_name


def people_of(roster: Roster) -> list[Person]:
    accounts = {a.credential.member.name: a for a in team_accounts(roster.team_id)}

    def describe(name: str) -> Person:
        account = accounts.get(name) or Account()
        sso = has_identity(account)
        email = account.email if sso else ""
        return Person(name, roster.role_of(name), has_password(account), sso, email)

    return [describe(name) for name in sorted(roster.graph.humans, key=fold_name)]


def bearer_tokens(team_id: int) -> QuerySet[Token]:
    """Newest first, without the rows that stand behind people's accounts."""
    tokens = Token.objects.filter(member__team_id=team_id, account=None)
    return tokens.select_related("member").order_by("-pk")
