"""Starting a run."""

import random
import secrets
from collections.abc import Sequence

from agents.config import read_config
from agents.instructions import write_instructions
from agents.models import Pattern, Run, Seat
from agents.providers.catalogue import Model, find_model
from agents.schemas import NewRun
from agents.selectors import get_run
from agents.services import members
from agents.services.lifecycle import schedule_turns
from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.log.transaction import Log
from channels_core.messages.dispatch import send_or_raise
from channels_core.schemas import Send
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Actor, Roster
from channels_core.text import join_names, quoted
from channels_core.validation import parse
from channels_core.vocabulary import Kind, MemberType, Role, Route


def start_run(log: Log, actor: Actor, new: NewRun) -> Run:
    """Seat the agents, send them the goal in the starter's own name, and schedule the turns."""
    if log.roster.admit(actor, Role.OPERATOR).type is not MemberType.HUMAN:
        raise Forbidden("Only a human starts a run, because the goal is sent in their name.")
    if new.key and (first := _find_by_key(log, actor, new)):
        return first
    models = check_models_and_tools(log.roster, new)
    seed = secrets.randbelow(2**31) if new.seed is None else new.seed
    if isinstance(new.agents, list):
        members.check_existing_agents(log, new.pattern, new.agents)
        first_speaker = _first_speaker(log.roster.graph, new, new.agents, seed)
        for name in _goal_recipients(new, new.agents, first_speaker):
            _goal_kind(log.roster.graph, actor.name, name)
    elif Kind.GOAL not in log.roster.graph.kinds[Route.SUPERVISE]:
        raise Invalid("This team's rules let no supervisor send a goal.")

    run = Run.objects.create(
        team_id=log.team_id,
        pattern=new.pattern.value,
        started_by=actor.name,
        started_at=log.now,
        key=new.key or "",
        label=new.label,
        options=_stored_options(new, seed),
        tools=None if new.tools else [],
    )
    log.record("run.started", actor.name, body=f"Run {run.pk}", data={"run": run.pk, "seed": seed})
    if isinstance(new.agents, list):
        names = new.agents
    else:
        names = members.new_names(log, f"r{run.pk}", new.size, new.pattern)
        members.add_run_members(log, run, names)
    graph = log.roster.graph
    run.floor = _first_speaker(graph, new, names, seed)
    recipients = _goal_recipients(new, names, run.floor)
    goals = {name: _send_goal(log, actor, new.goal, name) for name in recipients}
    run.goal_seq, run.opened_seq = goals[run.floor], log.seq
    run.options["first"] = run.floor
    run.save()
    Seat.objects.bulk_create(
        Seat(
            run=run,
            team_id=log.team_id,
            name=name,
            model=new.model_of_each[index],
            credential=models[index].server.name,
            role=new.roles[index] if new.roles else "",
            instructions=write_instructions(graph, new, names, name),
            goal_seq=run.goal_seq if new.pattern is Pattern.HANDOFF else goals.get(name),
        )
        for index, name in enumerate(names)
    )
    schedule_turns(log, run)
    return run


def rerun(log: Log, actor: Actor, run_id: int) -> Run:
    """A new run with the same goal, settings and seed."""
    run = get_run(log.roster, actor, run_id, Role.OPERATOR)
    if run.series:
        raise Conflict(f"Run {run_id} is part of {run.series}, and cannot be rerun alone.")
    goal = log.get(run.goal_seq)
    if goal is None or goal.redacted:
        raise Conflict(f"The goal of run {run_id} has been erased from the log.")
    options = {key: value for key, value in run.options.items() if key in NewRun.model_fields}
    return start_run(log, actor, parse(NewRun, options | {"goal": goal.body}))


def check_models_and_tools(roster: Roster, new: NewRun) -> list[Model]:
    """Each agent's model, if the server has every key and tool server that the run needs."""
    found = {name: find_model(name) for name in set(new.model_of_each)}
    for model in found.values():
        if problem := model.server.missing_key():
            raise Invalid(f"model: {problem}")
    offered = read_config().tools_for(roster.name)
    for name in set(new.tools) - offered.keys():
        raise Invalid(
            f"tools: no MCP server is named {quoted(name)}. Servers: {join_names(offered)}."
        )
    return [found[name] for name in new.model_of_each]


def _stored_options(new: NewRun, seed: int) -> dict[str, object]:
    given = new.model_dump(mode="json", exclude={"goal", "key", "label", "model"})
    return given | {"seed": seed, "max_turns": new.turn_limit, "models": new.model_of_each}


def _find_by_key(log: Log, actor: Actor, new: NewRun) -> Run | None:
    first = Run.objects.filter(team_id=log.team_id, started_by=actor.name, key=new.key).first()
    if first is None:
        return None
    goal = log.get(first.goal_seq)
    asked = _stored_options(new, first.options["seed"] if new.seed is None else new.seed)
    if goal is None or goal.body != new.goal or first.options | asked != first.options:
        raise Conflict(f"The key {quoted(new.key)} was already used for a different run.")
    return first


def _first_speaker(graph: Graph, new: NewRun, names: Sequence[str], seed: int) -> str:
    if new.pattern is Pattern.ROUNDTABLE:
        return random.Random(seed).choice(names)
    return members.find_roots(graph, names)[0]


def _goal_recipients(new: NewRun, names: Sequence[str], first_speaker: str) -> Sequence[str]:
    return names if new.pattern is Pattern.ROUNDTABLE else [first_speaker]


def _goal_kind(graph: Graph, human: str, agent: str) -> Kind:
    """Only its supervisor sets an agent's goal. Anyone else's words are steering, and say so."""
    if graph.supervisor(agent) == human and Kind.GOAL in graph.kinds[Route.SUPERVISE]:
        return Kind.GOAL
    if not graph.may_steer(human, agent):
        raise Forbidden(f"agents: {human} neither supervises {agent} nor may steer it.")
    return Kind.CORRECTION


def _send_goal(log: Log, actor: Actor, goal: str, name: str) -> int:
    kind = _goal_kind(log.roster.graph, actor.name, name)
    return send_or_raise(log, actor, parse(Send, {"to": name, "kind": kind, "body": goal}))
