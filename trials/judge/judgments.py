"""Judging a team's own history: the past to explore it, or registered periods for a verdict."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from channels_core import clock
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.log.history import head_seq, seq_at
from channels_core.log.transaction import Log
from channels_core.teams.roster import Actor, current_roster, find_team
from channels_core.validation import Cleaned, Duration, Strict, parse
from channels_core.vocabulary import Role
from trials.judge.periods import History, faults_of_independent, independent_run
from trials.judge.report import Report, judge_conditions
from trials.judge.society import DEFAULT_CRITERIA, Criteria, JudgeSettings
from trials.verdicts.deciding import log_faults
from trials.verdicts.registering import Registration, register, registration, registrations

TRIAL = "judgment"
MOST_PERIODS = 200
MOST_COMPARED = 3
EXPLORATORY = Sentence(
    "This is exploratory: its criteria were not registered before the history existed."
)

Periods = Annotated[int, Field(ge=2, le=MOST_PERIODS)]
Moment = Annotated[int, Field(ge=0, lt=2**53)]


class Cut(Strict):
    """Without `period`, each period has an equal share of the agents' messages."""

    periods: Periods = 20
    period: Duration | None = None  # counted from `since`, or else back from `until`
    since: Moment | None = None
    until: Moment | None = None
    partial: bool = False

    @model_validator(mode="after")
    def _is_one_stretch(self) -> Self:
        if self.since is not None and self.until is not None:
            if self.period:
                raise ValueError("with period, give since or until, not both")
            if self.since >= self.until:
                raise ValueError("since must be before until")
        return self


class NewJudgment(Strict):
    name: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80), Cleaned
    ]
    period: Duration
    periods: Periods = 20
    criteria: Criteria = DEFAULT_CRITERIA
    settings: JudgeSettings = JudgeSettings()

    @model_validator(mode="after")
    def _leaves_time_for_a_tradition(self) -> Self:
        if self.periods <= self.settings.min_age:
            raise ValueError(f"a tradition needs more than {self.settings.min_age} periods")
        return self


def explore(actor: Actor, cut: Cut, against: Sequence[Actor] = ()) -> Report:
    """The verdict is always withheld. `against` is who the caller is in each independent team."""
    current_roster(actor.team_id).admit(actor, Role.VIEWER)
    _check_independent(actor, against, Role.VIEWER)
    team_id, now = actor.team_id, clock.now()
    until = now if cut.until is None else min(cut.until, now)
    if cut.period:
        since = until + 1 - cut.periods * cut.period if cut.since is None else cut.since
        ends, finished = _by_time(team_id, since, cut.period, cut.periods, now + 1)
        history = History(team_id, seq_at(team_id, since - 1), ends[-1])
    else:
        after = 0 if cut.since is None else seq_at(team_id, cut.since - 1)
        through = head_seq(team_id) if cut.until is None else seq_at(team_id, until)
        history = History(team_id, after, through)
        ends = history.equal_shares(cut.periods)
        finished = len(ends)
    society = history.society(ends, finished)
    return judge_conditions(
        {society.name: [society]},
        None,
        DEFAULT_CRITERIA,
        JudgeSettings(),
        faults=[EXPLORATORY],
        partial=cut.partial,
        others=[independent_run(other.team_id, head_seq(other.team_id)) for other in against],
    )


def register_judgment(
    log: Log, actor: Actor, new: NewJudgment, against: Sequence[Actor] = ()
) -> Registration:
    """Its periods start now. It goes on reading the independent teams, so it needs a say there."""
    log.roster.admit(actor, Role.OPERATOR)
    terms = new.model_dump(include={"period", "periods", "settings"})
    terms["against"] = _check_independent(actor, against, Role.OPERATOR)
    return register(log, actor, TRIAL, new.name, new.criteria, terms)


def judgments(actor: Actor) -> list[Registration]:
    current_roster(actor.team_id).admit(actor, Role.VIEWER)
    return registrations(actor.team_id, TRIAL)


def find_judgment(actor: Actor, seq: int) -> Registration:
    current_roster(actor.team_id).admit(actor, Role.VIEWER)
    return registration(actor.team_id, TRIAL, seq)


def judge_registered(sealed: Registration, *, partial: bool = False) -> Report:
    terms = dict(sealed.terms)
    others = [find_team(name).pk for name in terms.pop("against")]
    plan, now = parse(NewJudgment, terms | {"name": sealed.name}), clock.now()
    ends, finished = _by_time(sealed.team_id, sealed.at, plan.period, plan.periods, now)
    society = History(sealed.team_id, sealed.seq, ends[-1]).society(ends, finished)
    # What the other teams say once it is over cannot change the verdict.
    last_moment = sealed.at + plan.periods * plan.period - 1
    reaches = [(other, seq_at(other, last_moment)) for other in others]
    theirs = [fault for each in reaches for fault in faults_of_independent(*each, sealed.at)]
    return judge_conditions(
        {society.name: [society]},
        None,
        sealed.criteria,
        plan.settings,
        faults=[*log_faults(sealed), *theirs],
        partial=partial,
        others=[independent_run(*each) for each in reaches],
    )


def _by_time(
    team_id: int, since: int, period: int, periods: int, now: int
) -> tuple[list[int], int]:
    """The last seq of each period, and how many of them are over."""
    ends = [since + period * n for n in range(1, periods + 1)]
    return [seq_at(team_id, end - 1) for end in ends], sum(end <= now for end in ends)


def _check_independent(actor: Actor, against: Sequence[Actor], role: Role) -> list[str]:
    teams = [other.team_id for other in (actor, *against)]
    if len(set(teams)) < len(teams):
        raise Invalid("against: name each team once, and not the one that is judged.")
    if len(against) > MOST_COMPARED:
        raise Invalid(f"against: name {MOST_COMPARED} teams at most.")
    rosters = [current_roster(other.team_id) for other in against]
    for roster, other in zip(rosters, against, strict=True):
        roster.admit(other, role)
    return [roster.name for roster in rosters]


def as_data(sealed: Registration) -> dict[str, object]:
    criteria = {name: each.model_dump(exclude_none=True) for name, each in sealed.criteria.items()}
    facts = {key: getattr(sealed, key) for key in ("name", "at", "author", "hash", "replaces")}
    return {"id": sealed.seq, **facts, "criteria": criteria, **sealed.terms}
