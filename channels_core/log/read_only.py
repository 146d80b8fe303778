"""An imported team is a record of the past. It can be read, reviewed and redacted, and no more."""

from channels_core.errors import ReadOnly
from channels_core.i18n import Sentence
from channels_core.teams.roster import Roster
from channels_core.vocabulary import MemberType

_CREDENTIALS = ("access.", "account.", "link.", "password.", "token.")
_MAINTENANCE = ("log.", "message.redacted", "need.", "review.", "screening.", "team.")


def check_allowed_after_import(roster: Roster, kind: str, subject: str) -> None:
    """Every change is logged, so refusing the entry refuses the change."""
    if kind.startswith(_CREDENTIALS):
        is_person = roster.graph.types.get(subject, MemberType.HUMAN) is MemberType.HUMAN
        if not is_person or roster.is_imported_member(subject):
            raise ReadOnly(
                Sentence(
                    "%(team)s was imported, so nobody can act as %(subject)s.",
                    team=roster.name,
                    subject=subject,
                )
            )
    elif not kind.startswith(_MAINTENANCE):
        raise ReadOnly(Sentence("%(team)s was imported and is read-only.", team=roster.name))
