"""Runs, seats, turns and notes. Only a transaction that holds the team's log writes these."""

from enum import StrEnum
from typing import Any, NotRequired, TypedDict

from django.db import models
from django.db.models import Q

from agents.providers.schemas import FunctionCall, Reply, Tokens
from channels_core.models import Team


class Pattern(StrEnum):
    ROUNDTABLE = "roundtable"
    HANDOFF = "handoff"
    SUPERVISED = "supervised"


class Fragment(TypedDict):
    """Part of a stored prompt: the harness's text, with a placeholder for each body."""

    text: str
    seqs: NotRequired[list[int]]  # the messages that fill the placeholders
    note: NotRequired[int]  # or the note that does
    first: NotRequired[int]  # only so many characters of it


class ExternalTool(TypedDict):
    """A tool that an MCP server listed for a run."""

    name: str  # as the model calls it
    about: str
    schema: dict[str, Any]
    server: str
    tool: str  # as its server calls it


class Run(models.Model):
    RUNNING, PAUSED, HALTED = "running", "paused", "halted"
    ENDED, TURN_LIMIT = "ended", "turn_limit"

    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    pattern = models.TextField()
    started_by = models.TextField()
    started_at = models.BigIntegerField()
    finished_at = models.BigIntegerField(null=True)  # once set, it cannot be resumed
    key = models.TextField(default="")
    label = models.TextField(default="")
    # The goal is kept only in the log, so that redacting it there erases it.
    goal_seq = models.BigIntegerField(default=0)
    opened_seq = models.BigIntegerField(default=0)  # the last entry of its start
    closed_seq = models.BigIntegerField(null=True)
    options = models.JSONField()  # the request, without its goal and with defaults filled in
    tools = models.JSONField(null=True)  # what its MCP servers offered; null until they are asked
    series = models.TextField(db_default="")  # such as "study 12", if it is one of many
    inherited = models.JSONField(null=True)  # fragments that open each prompt

    status = models.TextField(default=RUNNING)
    reason = models.TextField(default="")
    held_by_pause = models.BooleanField(default=False)  # running, but its speaker is paused
    floor = models.TextField(default="")  # whose turn it is

    calls = models.IntegerField(default=0)
    turns = models.IntegerField(default=0)  # done or failed
    failed_turns = models.IntegerField(default=0)
    speeches = models.IntegerField(default=0)
    tokens = models.BigIntegerField(null=True)
    retries_in_a_row = models.IntegerField(default=0)
    failures_in_a_row = models.IntegerField(default=0)

    @property
    def shown_status(self) -> str:
        return self.PAUSED if self.status == self.RUNNING and self.held_by_pause else self.status

    @property
    def max_turns(self) -> int:
        return int(self.options["max_turns"])

    @property
    def failure_rate(self) -> float:
        return self.failed_turns / self.turns if self.turns else 0.0

    @property
    def creates_members(self) -> bool:
        return isinstance(self.options["agents"], int)


class Seat(models.Model):
    """One agent's place in a run."""

    CONTINUE, END = "continue", "end"

    run = models.ForeignKey(Run, models.CASCADE, related_name="seats")
    team = models.ForeignKey(Team, models.PROTECT, db_index=False, related_name="+")
    name = models.TextField()
    taken = models.BooleanField(default=True)  # until the run has finished
    model = models.TextField()
    credential = models.TextField()
    role = models.TextField(default="")
    instructions = models.TextField()

    goal_seq = models.BigIntegerField(null=True)
    decision = models.TextField(default="")  # how it ended its last turn
    working_on = models.TextField(default="")
    remark = models.TextField(default="")  # for the harness to tell it in its next turn
    follow_ups = models.IntegerField(default=0)  # above zero, it has results to read
    may_be_waiting = models.BooleanField(default=False)  # it has asked something of a human
    remembers_from = models.IntegerField(default=0)  # the oldest call that its prompt still holds
    last_note = models.BigIntegerField(default=0)
    tool_turn = models.IntegerField(null=True)  # its call whose MCP tools have still to run

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team", "name"], condition=Q(taken=True), name="one_run_at_a_time"
            )
        ]


class Turn(models.Model):
    """One model call. The row exists before the call is made, so that none can disappear."""

    CALLING, DONE, FAILED = "calling", "done", "failed"
    RETRIED = "retried"  # a transient failure, after which the same turn was tried again
    DISCARDED = "discarded"  # a human intervened during the call, and nothing of it was sent

    run = models.ForeignKey(Run, models.CASCADE, db_index=False, related_name="+")
    number = models.IntegerField()
    agent = models.TextField()
    status = models.TextField(default=CALLING)
    cause = models.TextField(default="")
    detail = models.TextField(default="")
    started_at = models.BigIntegerField()
    took = models.BigIntegerField(null=True)
    head = models.BigIntegerField()  # the end of the log when the call began
    while_paused = models.BooleanField(default=False)  # it may only answer a human

    # The prompt, by reference: see turns/prompt.py.
    pinned = models.JSONField(default=list)
    fresh = models.JSONField(default=list)
    remembers_from = models.IntegerField(default=0)
    carried = models.JSONField(default=list)  # the seqs to acknowledge if the call succeeds
    size = models.IntegerField(default=0)  # characters that it adds to later prompts
    remembered = models.BooleanField(default=False)

    reply = models.JSONField(null=True)
    results = models.JSONField(default=list)
    sent = models.JSONField(default=list)
    handed_to = models.TextField(default="")
    served_by = models.TextField(default="")
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    thinking_tokens = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="turn_number")]

    @property
    def tokens(self) -> Tokens:
        return Tokens(self.input_tokens, self.output_tokens, self.thinking_tokens)

    def set_reply(self, reply: Reply) -> None:
        calls = [call._asdict() for call in reply.calls]
        self.reply = {"text": reply.text, "calls": calls, "native": reply.native}
        self.served_by = reply.served_by

    def get_reply(self) -> Reply:
        stored = self.reply or {"text": "", "calls": [], "native": {}}
        return Reply(
            stored["text"], [FunctionCall(**call) for call in stored["calls"]], stored["native"]
        )


class Note(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="notes")
    text = models.TextField()
    wordings = models.JSONField(default=list)  # near-duplicates that were merged into it
    authors = models.JSONField(default=list)
    sources = models.JSONField(default=list)
