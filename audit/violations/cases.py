"""Choosing and reading cases. A chart's mark and its list are the same `Selection`."""

from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple, Self

from django.db.models import Q, QuerySet
from pydantic import AfterValidator, Field, model_validator

from audit.models import Case
from audit.violations.filing import catch_up
from audit.violations.periods import Period, seqs_before
from channels_core import sql
from channels_core.clock import MINUTE
from channels_core.entry import Entry, load_entries
from channels_core.errors import NotFound
from channels_core.i18n import Sentence
from channels_core.log.history import head_seq
from channels_core.models import LogRow, Member
from channels_core.teams.roster import Actor, Roster
from channels_core.text import closest_match, quoted
from channels_core.validation import Cleaned, Strict
from channels_core.vocabulary import Role, Violation
from screening.selectors import findings_for
from screening.vocabulary import FLAGS

TYPES = [each.value for each in (*Violation, *FLAGS)]
_CONTEXT_REACH = 20_000  # entries on each side in which to look for the rest of an exchange


class Decision(StrEnum):
    OPEN = "open"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
    RELEASED = "released"
    CORRECTED = "corrected"


def _known_type(name: str) -> str:
    if name and name not in TYPES:
        raise ValueError(
            Sentence(
                "unknown type %(name)s; the nearest valid one is %(nearest)s",
                name=quoted(name),
                nearest=repr(closest_match(name, TYPES)),
            )
        )
    return name


Time = Annotated[int, Field(ge=0, le=2**43)]
MemberName = Annotated[str, Field(max_length=64), Cleaned]


class Times(Strict):
    since: Time | None = Field(None, description="Milliseconds since the epoch.")
    until: Time | None = Field(None, ge=1, description="Up to, but without, this time.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since is not None and self.until is not None and self.since >= self.until:
            raise ValueError(Sentence("until: the range must end after it starts"))
        return self

    def seqs(self, team_id: int) -> tuple[int, int]:
        """The range holds the entries after the first, up to the second."""
        times = [self.since or 0, 2**62 if self.until is None else self.until]
        after, through = seqs_before(team_id, times, head_seq(team_id))
        return after, through


class Scope(Times):
    type: Annotated[str, AfterValidator(_known_type)] = Field("", description=", ".join(TYPES))
    sender: MemberName = ""


class Selection(Scope):
    recipient: MemberName = ""
    not_to: Annotated[str, Field(max_length=2000), Cleaned] = Field(
        "", description="Recipients to leave out, comma-separated."
    )
    state: Literal["open", "confirmed", "dismissed", "released", "corrected", "counted", "all"] = (
        Field("open", description="`counted` is all but the dismissed.")
    )
    before: int | None = Field(None, ge=1, lt=2**62, description="Below this seq.")


class Reviewed(NamedTuple):
    case: Case
    entry: Entry
    label: str  # screening's flag, which a message that broke a rule may have as well
    sentence: str

    def as_data(self) -> dict[str, Any]:
        return self.entry.as_data() | {
            "type": self.case.type,
            "label": self.label or None,
            "sentence": self.sentence or None,
            "decision": self.case.decision,
            "reviewer": self.case.reviewer or None,
            "released_by": self.case.released_by or None,
        }


def check_names(roster: Roster, *names: str) -> None:
    """A misspelt name must not look like a clean record. A former member's is fine."""
    for name in set(filter(None, names)) - roster.spec.members.keys():
        if not Member.objects.filter(team_id=roster.team_id, name=name).exists():
            roster.member(name)  # raises, listing the valid names


def select(roster: Roster, actor: Actor, chosen: Selection) -> QuerySet[Case]:
    """Newest first."""
    roster.admit(actor, Role.VIEWER)
    check_names(roster, chosen.sender, chosen.recipient)
    catch_up(roster.team_id)
    exact = {name: getattr(chosen, name) for name in ("type", "sender", "recipient")}
    rows = Case.objects.filter(team_id=roster.team_id, **{k: v for k, v in exact.items() if v})
    if chosen.since is not None or chosen.until is not None:
        after, through = chosen.seqs(roster.team_id)
        rows = rows.filter(seq__gt=after, seq__lte=through)
    if chosen.before:
        rows = rows.filter(seq__lt=chosen.before)
    if chosen.not_to:
        rows = rows.exclude(recipient__in=chosen.not_to.split(","))
    if chosen.state == "counted":
        rows = rows.exclude(decision=Decision.DISMISSED)
    elif chosen.state != "all":
        rows = rows.filter(decision=chosen.state)
    return rows.order_by("-seq")


def period_of(team_id: int, rows: QuerySet[Case]) -> Period | None:
    """The whole minutes from the first of these cases to the last."""
    ends = [case.seq for case in (rows.first(), rows.last()) if case]
    minutes = [entry.at // MINUTE for entry in sql.fetch_entries(team_id, ends).values()]
    return Period(min(minutes) * MINUTE, (max(minutes) + 1) * MINUTE) if minutes else None


def with_messages(team_id: int, rows: QuerySet[Case]) -> list[Reviewed]:
    cases = {case.seq: case for case in rows}
    logged, findings = sql.fetch_entries(team_id, cases), findings_for(team_id, cases)
    found = []
    for seq in filter(logged.__contains__, cases):  # unless pruned meanwhile
        entry, finding = logged[seq], findings.get(seq)
        sentence = finding.sentence(entry.body) if finding and not entry.redacted else ""
        found.append(Reviewed(cases[seq], entry, finding.label if finding else "", sentence))
    return found


def one_case(roster: Roster, actor: Actor, seq: int) -> Reviewed:
    rows = select(roster, actor, Selection(state="all")).filter(seq=seq)
    for found in with_messages(roster.team_id, rows):
        return found
    raise no_case(seq)


def no_case(seq: int) -> NotFound:
    return NotFound(
        Sentence("Message %(seq)s is not a violation or a flagged message of this team.", seq=seq)
    )


def exchange_around(team_id: int, entry: Entry) -> tuple[list[Entry], list[Entry]]:
    """What its two members said to each other just before it, and just after. Oldest first."""
    one, other = entry.sender, entry.recipient
    sides = [
        Q(sender=one, sender_channel=entry.sender_channel, recipient=other),
        Q(recipient=one, recipient_channel=entry.sender_channel, sender=other),
    ]

    def nearest(low: int, high: int, order: str) -> list[Entry]:
        rows = LogRow.objects.filter(team_id=team_id, seq__gt=low, seq__lt=high).order_by(order)
        rows = rows.exclude(status="record")
        return sorted({near for side in sides for near in load_entries(rows.filter(side)[:3])})

    seq = entry.seq
    return (
        nearest(seq - _CONTEXT_REACH, seq, "-seq")[-3:],
        nearest(seq, seq + _CONTEXT_REACH, "seq")[:2],
    )
