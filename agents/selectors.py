"""Reads of runs, which are open to every human of the team."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q

from agents.models import Run, Turn
from agents.providers.catalogue import find_model
from agents.schemas import RunAgent, RunNote, RunSummary, TurnSummary
from channels_core.entry import Entry, load_entries
from channels_core.errors import Invalid, NotFound
from channels_core.log.history import head_seq
from channels_core.models import LogRow
from channels_core.schemas import from_row
from channels_core.sql import fetch_entries
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Channel, MemberType, Role, Status


def get_run(roster: Roster, actor: Actor, run_id: int, role: Role = Role.VIEWER) -> Run:
    roster.admit(actor, role)
    run = Run.objects.filter(team_id=roster.team_id, pk=run_id).first()
    if run is None:
        raise NotFound(f"{roster.name} has no run {run_id}.")
    return run


def list_runs(roster: Roster, actor: Actor, *, limit: int, before: int | None = None) -> list[Run]:
    """Newest first, without the runs of a series."""
    roster.admit(actor, Role.VIEWER)
    runs = Run.objects.filter(team_id=roster.team_id, series="", pk__lt=before or 2**62)
    return list(runs.defer("tools").order_by("-pk")[:limit])


def agent_names(run: Run) -> list[str]:
    return list(run.seats.order_by("pk").values_list("name", flat=True))


def run_goals(team_id: int, runs: Iterable[Run]) -> dict[int, str]:
    seqs = {run.pk: run.goal_seq for run in runs}
    found = fetch_entries(team_id, set(seqs.values()))
    return {pk: found[seq].body if seq in found else "" for pk, seq in seqs.items()}


def find_goal_entry(run: Run) -> Entry | None:
    return fetch_entries(run.team_id, [run.goal_seq]).get(run.goal_seq)


def run_goal(run: Run) -> str:
    return goal.body if (goal := find_goal_entry(run)) else ""


def list_messages(
    run: Run,
    *,
    limit: int,
    before: int | None = None,
    after: int | None = None,
    refused: bool = False,
) -> list[Entry]:
    """What the run's agents said, and what was said to them, without the goal and the alerts.

    The newest `limit`, newest first; or with `after`, the next `limit`, oldest first.
    """
    names = agent_names(run)
    # A fixed upper bound, or a commit between the two queries would leave a gap.
    last = min((before or 2**62) - 1, run.closed_seq or head_seq(run.team_id))
    rows = LogRow.objects.filter(
        Q() if refused else ~Q(status=Status.REFUSED),
        team_id=run.team_id,
        seq__gt=max(after or 0, run.opened_seq),
        seq__lte=last,
    ).order_by("-seq" if after is None else "seq")
    sent = rows.filter(sender__in=names, sender_channel__in=list(Channel))
    received = rows.filter(recipient__in=names, recipient_channel__in=list(Channel))
    received = received.exclude(sender__in=names).exclude(sender_type=MemberType.SYSTEM)
    return sorted(
        load_entries(sent[:limit]) + load_entries(received[:limit]), reverse=after is None
    )[:limit]


def list_turns(run: Run, *, after: int = 0, limit: int | None = None) -> list[Turn]:
    turns = Turn.objects.filter(run=run, number__gt=after).order_by("number")
    return list(turns.defer("pinned", "fresh", "reply", "results")[:limit])


def list_latest_turns(run: Run, *, before: int | None, limit: int) -> list[Turn]:
    turns = Turn.objects.filter(run=run, number__lt=before or 2**31).order_by("-number")
    return list(turns.defer("pinned", "fresh", "results")[:limit])


def get_turn(run: Run, number: int) -> Turn:
    turn = Turn.objects.filter(run=run, number=number).first()
    if turn is None:
        raise NotFound(f"Run {run.pk} has made no call {number}.")
    return turn


def find_open_turn(run: Run) -> Turn | None:
    return Turn.objects.filter(run=run, number=run.calls, status=Turn.CALLING).first()


def handoff_path(run: Run) -> list[tuple[str, int | None]]:
    """Each holder of a handoff's work in order, with the call in which it was handed to them."""
    moves = Turn.objects.filter(run=run).exclude(handed_to="").order_by("number")
    return [(run.options["first"], None), *moves.values_list("handed_to", "number")]


def summarize_run(run: Run, goal: str) -> RunSummary:
    return from_row(RunSummary, run, status=run.shown_status, goal=goal)


def summarize_turn(turn: Turn) -> TurnSummary:
    cause, served_by, tokens = turn.cause or None, turn.served_by or None, turn.tokens._asdict()
    return from_row(TurnSummary, turn, cause=cause, served_by=served_by, tokens=tokens)


def list_agents(run: Run) -> list[RunAgent]:
    replied = Turn.objects.filter(run=run).exclude(served_by="")
    served_by = defaultdict(list)
    for agent, model in sorted(replied.values_list("agent", "served_by").distinct()):
        served_by[agent].append(model)
    return [
        RunAgent(s.name, s.model, served_by[s.name], s.role, s.working_on, s.decision or None)
        for s in run.seats.defer("instructions").order_by("pk")
    ]


def list_notes(run: Run) -> list[RunNote]:
    return [from_row(RunNote, note) for note in run.notes.order_by("pk")]


def key_problem(model: str) -> str | None:
    """Why a run on this model could not start, if it could not."""
    try:
        return find_model(model).server.missing_key()
    except Invalid as problem:
        return problem.detail
