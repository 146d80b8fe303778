"""Judges a team's own history: the past to explore it, or registered periods for a verdict."""

from collections.abc import Sequence

from channels_core import clock
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.log.history import head_seq, seq_at
from channels_core.teams.roster import Actor, current_roster, find_team
from channels_core.validation import parse
from channels_core.vocabulary import Role
from trials.judge.conditions import judge_conditions
from trials.judge.results import JudgeReport
from trials.judge.society import DEFAULT_CRITERIA, JudgeSettings
from trials.schemas.judgments import HistoryRange, Judgment, JudgmentReport, NewJudgment
from trials.selectors.history import History, independent_run_faults, read_independent_run
from trials.selectors.registrations import get_registration, list_registrations, log_faults
from trials.verdicts.criteria import Registration, limits_of

JUDGMENT = "judgment"
MAX_COMPARED = 3
EXPLORATORY = Sentence(
    "This is exploratory: its criteria were not registered before the history existed."
)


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
        others=[read_independent_run(other.team_id, head_seq(other.team_id)) for other in against],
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
    theirs = [fault for each in reaches for fault in independent_run_faults(*each, sealed.at)]
    report = judge_conditions(
        {society.name: [society]},
        None,
        sealed.criteria,
        plan.settings,
        faults=[*log_faults(sealed), *theirs],
        partial=partial,
        others=[read_independent_run(*each) for each in reaches],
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
