"""Reading runs. Any human of the team may."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet

from agents.models import Run, Turn
from agents.providers.catalogue import find_model
from channels_core.entry import Entry, load_entries
from channels_core.errors import Invalid, NotFound
from channels_core.log.history import head_seq
from channels_core.models import LogRow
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
    """A series lists its own."""
    roster.admit(actor, Role.VIEWER)
    runs = Run.objects.filter(team_id=roster.team_id, series="", pk__lt=before or 2**62)
    return list(runs.defer("tools").order_by("-pk")[:limit])


def agent_names(run: Run) -> list[str]:
    return list(run.seats.order_by("pk").values_list("name", flat=True))


def run_goals(team_id: int, runs: Iterable[Run]) -> dict[int, str]:
    seqs = {run.pk: run.goal_seq for run in runs}
    found = fetch_entries(team_id, set(seqs.values()))
    return {pk: found[seq].body if seq in found else "" for pk, seq in seqs.items()}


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


def list_turns(run: Run) -> QuerySet[Turn]:
    return Turn.objects.filter(run=run).order_by("number")


def get_turn(run: Run, number: int) -> Turn:
    turn = list_turns(run).filter(number=number).first()
    if turn is None:
        raise NotFound(f"Run {run.pk} has made no call {number}.")
    return turn


def handoff_path(run: Run) -> list[tuple[str, int | None]]:
    """Each holder of a handoff's work in order, with the call in which it was handed to them."""
    moves = list_turns(run).exclude(handed_to="").values_list("handed_to", "number")
    return [(run.options["first"], None), *moves]


def summarize_run(run: Run, goal: str) -> dict[str, Any]:
    return {
        "id": run.pk,
        "status": run.shown_status,
        "reason": run.reason,
        "goal": goal,
        "label": run.label,
        "pattern": run.pattern,
        "turns": run.turns,
        "failed_turns": run.failed_turns,
        "failure_rate": run.failure_rate,
        "max_turns": run.max_turns,
        "speeches": run.speeches,
        "tokens": run.tokens,
        "started_by": run.started_by,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
    }


def list_agents(run: Run) -> list[dict[str, Any]]:
    answered = Turn.objects.filter(run=run).exclude(served_by="")
    served = sorted(answered.values_list("agent", "served_by").distinct())
    return [
        {
            "name": seat.name,
            "model": seat.model,
            "served_by": [model for agent, model in served if agent == seat.name],
            "role": seat.role,
            "working_on": seat.working_on,
            "decision": seat.decision or None,
        }
        for seat in run.seats.defer("instructions").order_by("pk")
    ]


def summarize_turn(turn: Turn) -> dict[str, Any]:
    return {
        "number": turn.number,
        "agent": turn.agent,
        "status": turn.status,
        "cause": turn.cause or None,
        "detail": turn.detail,
        "started_at": turn.started_at,
        "took": turn.took,
        "tokens": turn.tokens._asdict(),
        "served_by": turn.served_by or None,
        "sent": turn.sent,
    }


def key_problem(model: str) -> str | None:
    """Why a run on this model could not start, if it could not."""
    try:
        return find_model(model).server.missing_key()
    except Invalid as problem:
        return problem.detail


def list_notes(run: Run) -> list[dict[str, Any]]:
    return [
        dict(n)
        for n in run.notes.order_by("pk").values("id", "text", "wordings", "authors", "sources")
    ]
