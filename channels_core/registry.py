"""Where the core calls the apps above it. `console/registry/services.py` lists what each adds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from django.conf import settings
from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from channels_core.entry import Entry
    from channels_core.jobs.queue import JobHandler
    from channels_core.log.transaction import Log
    from channels_core.retention import RetentionCutoff
    from channels_core.teams.graph import Graph
    from channels_core.teams.spec import TeamSpec
    from channels_core.vocabulary import AgentState, Route


class LoopCheck(NamedTuple):
    data: Mapping[str, object] | None = None  # to log with the message
    rule: str | None = None  # the rule by which it is to be held
    agents: frozenset[str] = frozenset()


NO_LOOP = LoopCheck()


@dataclass
class Registry:
    """A hook that takes the log runs in the transaction that caused it."""

    jobs: dict[str, JobHandler]
    # By key of the team file. Each returns its section as it is to be stored, or raises Invalid.
    section_checks: dict[str, Callable[[Any, TeamSpec], Any]]

    # Each erases an app's copies of a redacted body, given its seq and its text.
    redactors: list[Callable[[Log, int, str], None]]
    # Retention stops before the entries that these name,
    retention_barriers: list[Callable[[Log], Iterable[int | None]]]
    # and passes over the entries that these name.
    retained_entries: list[Callable[[Log], Iterable[int | None]]]
    # Each deletes an app's rows about the entries up to a seq, as those are deleted.
    delete_with_entries: list[Callable[[Log, int], None]]
    # Each deletes an app's other old rows afterwards, in short transactions of its own.
    delete_expired: list[Callable[[RetentionCutoff], None]]

    on_activity: Callable[[Log, str, AgentState], None]
    on_delivery: Callable[[Log, str, Iterable[Entry]], None]
    check_for_loop: Callable[[Log, str, str, Route | None, str], LoopCheck]
    hold_in_loop: Callable[[Log, Entry, str, frozenset[str]], str]  # returns why, for the sender
    on_team_change: list[Callable[[Log, Graph], None]]  # with the graph from before
    on_run_finished: list[Callable[[Log, Any], None]]  # with the `agents.models.Run`


@cache
def registry() -> Registry:
    found: Registry = import_string(settings.SERVICE_REGISTRY)
    return found
