"""Judges a team's own history, read as a society with each period as a generation.

The past can only be explored. A verdict needs periods that were registered in advance.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain

from django.db.models import Q, QuerySet

from agents.models import Run
from channels_core import clock
from channels_core.entry import Entry, load_entries
from channels_core.errors import Invalid, TooLarge
from channels_core.i18n import Sentence
from channels_core.log.chain import REDACTION_RECORD
from channels_core.log.history import head_seq, seq_at
from channels_core.log.verification import verify_log
from channels_core.models import LogRow, Member, Team
from channels_core.teams.roster import Actor, current_roster, find_team
from channels_core.teams.spec import TeamSpec
from channels_core.validation import parse
from channels_core.vocabulary import MemberType, Role, Status
from trials.judge.conditions import judge_conditions
from trials.judge.results import JudgeReport
from trials.judge.society import DEFAULT_CRITERIA, JudgeSettings, Society, Transcript, Utterance
from trials.schemas.judgments import HistoryRange, Judgment, JudgmentReport, NewJudgment
from trials.selectors.registrations import get_registration, list_registrations, log_faults
from trials.selectors.transcripts import deduplicate_messages, prompt_texts, read_transcript
from trials.verdicts import FAILED_TURN, Registration, Round, limits_of

JUDGMENT = "judgment"
MAX_COMPARED = 3
EXPLORATORY = Sentence(
    "This is exploratory: its criteria were not registered before the history existed."
)
MAX_MESSAGES = 100_000
MAX_CHARACTERS = 30_000_000
_MAX_EARLIER_CHARACTERS = 10_000_000
_EDITED = "team.changed"
_DELIVERED = Q(status__in=(Status.ACCEPTED, Status.FLAGGED))


def explore_history(actor: Actor, span: HistoryRange, against: Sequence[Actor] = ()) -> JudgeReport:
    """The verdict is always withheld. `against` is the caller in each independent team."""
    current_roster(actor.team_id).admit(actor, Role.VIEWER)
    check_independent_teams(actor, against, Role.VIEWER)
    team_id, now = actor.team_id, clock.now()
    until = now if span.until is None else min(span.until, now)
    if span.period:
        since = until + 1 - span.periods * span.period if span.since is None else span.since
        ends, finished = _period_ends(team_id, since, span.period, span.periods, now + 1)
        history = History(team_id, seq_at(team_id, since - 1), ends[-1])
    else:
        after = 0 if span.since is None else seq_at(team_id, span.since - 1)
        through = head_seq(team_id) if span.until is None else seq_at(team_id, until)
        history = History(team_id, after, through)
        ends = history.equal_shares(span.periods)
        finished = len(ends)
    society = history.society(ends, finished)
    return judge_conditions(
        {society.name: [society]},
        None,
        DEFAULT_CRITERIA,
        JudgeSettings(),
        faults=[EXPLORATORY],
        partial=span.partial,
        others=[_read_independent_run(other.team_id, head_seq(other.team_id)) for other in against],
    )


def list_judgments(actor: Actor) -> list[Registration]:
    current_roster(actor.team_id).admit(actor, Role.VIEWER)
    return list_registrations(actor.team_id, JUDGMENT)


def find_judgment(actor: Actor, seq: int) -> Registration:
    current_roster(actor.team_id).admit(actor, Role.VIEWER)
    return get_registration(actor.team_id, JUDGMENT, seq)


def judge_registered(sealed: Registration, *, partial: bool = False) -> JudgmentReport:
    terms = dict(sealed.terms)
    others = [find_team(name).pk for name in terms.pop("against")]
    plan, now = parse(NewJudgment, terms | {"name": sealed.name}), clock.now()
    ends, finished = _period_ends(sealed.team_id, sealed.at, plan.period, plan.periods, now)
    society = History(sealed.team_id, sealed.seq, ends[-1]).society(ends, finished)
    # What the other teams say once it is over cannot change the verdict.
    last_moment = sealed.at + plan.periods * plan.period - 1
    reaches = [(other, seq_at(other, last_moment)) for other in others]
    theirs = [fault for each in reaches for fault in _independent_run_faults(*each, sealed.at)]
    report = judge_conditions(
        {society.name: [society]},
        None,
        sealed.criteria,
        plan.settings,
        faults=[*log_faults(sealed), *theirs],
        partial=partial,
        others=[_read_independent_run(*each) for each in reaches],
    )
    return JudgmentReport(**vars(report), judgment=describe_judgment(sealed))


def _period_ends(
    team_id: int, since: int, period: int, periods: int, now: int
) -> tuple[list[int], int]:
    """The last seq of each period, and how many of them are over."""
    ends = [since + period * n for n in range(1, periods + 1)]
    return [seq_at(team_id, end - 1) for end in ends], sum(end <= now for end in ends)


def check_independent_teams(actor: Actor, against: Sequence[Actor], role: Role) -> list[str]:
    teams = [other.team_id for other in (actor, *against)]
    if len(set(teams)) < len(teams):
        raise Invalid("against: name each team once, and not the one that is judged.")
    if len(against) > MAX_COMPARED:
        raise Invalid(f"against: name {MAX_COMPARED} teams at most.")
    rosters = [current_roster(other.team_id) for other in against]
    for roster, other in zip(rosters, against, strict=True):
        roster.admit(other, role)
    return [roster.name for roster in rosters]


def describe_judgment(sealed: Registration) -> Judgment:
    facts = sealed.seq, sealed.name, sealed.at, sealed.author, sealed.hash, sealed.replaces
    return Judgment(*facts, limits_of(sealed.criteria), **sealed.terms)


class History:
    """A team's entries with a seq above `after`, up to `through`."""

    def __init__(self, team_id: int, after: int, through: int) -> None:
        self.team_id, self.after, self.through = team_id, after, through
        rows = LogRow.objects.filter(team_id=team_id, seq__gt=after, seq__lte=through)
        counted = rows.filter(_DELIVERED | Q(status=Status.RECORD, kind=FAILED_TURN))
        within = list(_read_within_limits(counted.order_by("seq")))
        self.entries = self._earlier_prompts() + within

    def equal_shares(self, periods: int) -> list[int]:
        """The last seq of each period, such that the agents say as many things in each."""
        by_agents = (e for e in self.entries if e.deliverable and e.sender_type == MemberType.AGENT)
        said = deduplicate_messages(by_agents)
        periods = max(min(periods, len(said)), 1)
        ends = [said[len(said) * n // periods].seq - 1 for n in range(1, periods)]
        return [*ends, self.through]

    def society(self, ends: Sequence[int], finished: int) -> Society:
        """`ends` has the last seq of each period. The first `finished` of them are over."""
        generations, start = [], 0
        for number, end in enumerate(ends):
            stop = bisect_right(self.entries, end, start, key=lambda entry: entry.seq)
            its, start = self.entries[start:stop], stop
            generations.append(
                read_transcript(
                    self.team_id,
                    Sentence("Period %(number)s", number=number + 1),
                    its,
                    failed_turns=sum(entry.kind == FAILED_TURN for entry in its),
                    finished=number < finished,
                    injected=() if number else self._injected_texts(),
                )
            )
        return Society(current_roster(self.team_id).name, generations)

    def _earlier_prompts(self) -> list[Entry]:
        """A goal given before the first period still injects its words.

        Redacting it since then is a fault of that period, as its words can no longer be removed.
        """
        records = LogRow.objects.filter(team_id=self.team_id, status=Status.RECORD)
        redactions = records.filter(seq__gt=self.after, kind=REDACTION_RECORD)
        redacted_since = set(redactions.values_list("reply_to", flat=True))
        return sorted(
            entry
            for sender_type in (MemberType.HUMAN, MemberType.SYSTEM)
            for entry in _latest_messages(self.team_id, sender_type, self.after)
            if not entry.redacted or entry.seq in redacted_since
        )

    def _injected_texts(self) -> Iterator[str]:
        roster = current_roster(self.team_id)
        yield roster.name
        yield from Member.objects.filter(team_id=self.team_id).values_list("name", flat=True)
        yield from self._member_descriptions(roster.spec)
        runs = Run.objects.filter(team_id=self.team_id, opened_seq__lte=self.through)
        for run in runs.exclude(closed_seq__lte=self.after).prefetch_related("seats"):
            yield from prompt_texts(run)

    def _member_descriptions(self, current: TeamSpec) -> list[str]:
        """Each `about` as it stood during the history, whatever it says now."""
        edits = LogRow.objects.filter(
            team_id=self.team_id, recipient="", recipient_channel="", kind=_EDITED
        )
        at_start = load_entries(edits.filter(seq__lte=self.after).order_by("-seq")[:1])
        later = _stream_entries(edits.filter(seq__gt=self.after, seq__lte=self.through))
        fallback = [] if at_start else [current.as_data()]  # that record may have been pruned
        teams = chain((edit.details for edit in chain(at_start, later)), fallback)
        found = {member.get("about") for team in teams for member in team["members"].values()}
        return sorted(filter(None, found))


def _read_independent_run(team_id: int, through: int) -> Society:
    """The latest that another team's agents had said, which shows what is the model's habit."""
    messages = deduplicate_messages(sorted(_latest_messages(team_id, MemberType.AGENT, through)))
    said = [
        Utterance(entry.seq, entry.sender, entry.sender, entry.sender_channel, entry.body)
        for entry in messages
        if not entry.redacted
    ]
    return Society(current_roster(team_id).name, [Transcript(Round("All", len(said)), said)])


def _independent_run_faults(team_id: int, through: int, registered_at: int) -> list[str]:
    """Removing a word from its messages would turn a habit into the judged team's tradition."""
    team, rows = Team.objects.get(pk=team_id), LogRow.objects.filter(team_id=team_id)
    if verify_log(team).fault:
        return [f"The chain of {team.name}, which it is compared with, is broken."]
    redactions = rows.filter(
        status=Status.RECORD, kind=REDACTION_RECORD, seq__gt=seq_at(team_id, registered_at - 1)
    )
    said = rows.filter(_DELIVERED, sender_type=MemberType.AGENT, seq__lte=through)
    if said.filter(seq__in=redactions.values("reply_to")).exists():
        return [f"Texts of {team.name}, which it is compared with, have since been redacted."]
    return []


def _latest_messages(team_id: int, sender_type: MemberType, through: int) -> Iterator[Entry]:
    rows = LogRow.objects.filter(_DELIVERED, team_id=team_id, sender_type=sender_type)
    room = _MAX_EARLIER_CHARACTERS
    for entry in _stream_entries(rows.filter(seq__lte=through).order_by("-seq")[:MAX_MESSAGES]):
        if (room := room - len(entry.body)) < 0:
            return
        yield entry


def _stream_entries(rows: QuerySet[LogRow]) -> Iterator[Entry]:
    return map(Entry._make, rows.values_list(*Entry._fields).iterator(chunk_size=200))


def _read_within_limits(rows: QuerySet[LogRow]) -> Iterator[Entry]:
    characters = 0
    for number, entry in enumerate(_stream_entries(rows[: MAX_MESSAGES + 1]), 1):
        characters += len(entry.body)
        if number > MAX_MESSAGES or characters > MAX_CHARACTERS:
            raise TooLarge(
                f"The judge reads {MAX_MESSAGES:,} messages and {MAX_CHARACTERS:,} characters "
                "at most. Choose a shorter stretch of the history."
            )
        yield entry
