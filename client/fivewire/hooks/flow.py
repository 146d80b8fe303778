"""One hook, from event to acknowledgement.

A message is acknowledged only after all of it has been written out, so a failure at any point
repeats it and never loses it. The gate is asked only where its denial stops the tool, because the
console shows an agent as paused once the gate has denied it.
"""

import json
import sys
from contextlib import nullcontext
from typing import Any

from fivewire.blocking import Agent
from fivewire.errors import Unauthorized, Unreachable
from fivewire.hooks import transcript, wording
from fivewire.hooks.connection import Connection, find_connection
from fivewire.hooks.dialects import AFTER_TOOL, BEFORE_TOOL, PROMPT, START, STOP, Event
from fivewire.hooks.memory import Memory, Session
from fivewire.hooks.parcel import Parcel
from fivewire.outage import may_need_approval
from fivewire.paths import named_paths
from fivewire.wording import OUTAGE, PAUSED, STILL_PAUSED, UNAPPROVED, plain, situation

_PATIENCE_SECONDS = 3
_URGENT = "sideways,upstream"
_GLANCE = {"peek": True, "limit": 1, "channels": "sideways"}  # enough to learn of a pause


class Hook:
    _connection: Connection
    _agent: Agent
    _memory: Memory

    def __init__(self, event: Event) -> None:
        self.event = event
        self.answered = False

    def run(self, connection_file: str | None) -> None:
        event = self.event
        self._connection = connection = find_connection(connection_file)
        self._agent = Agent(
            connection.url, connection.token, timeout=_PATIENCE_SECONDS, retry_for=0
        )
        self._memory = Memory(connection.agent_folder, event.session)
        in_subagent = self._in_subagent()
        if in_subagent and event.moment != BEFORE_TOOL:
            return
        if in_subagent and event.is_own_tool:
            self.refuse(wording.NOT_FOR_SUBAGENTS)
            return
        with nullcontext(False) if in_subagent else self._memory.lock() as delivers:
            try:
                self._respond(self._memory.session() if delivers else None)
            except Unauthorized as refusal:
                self._memory.keep("hold", f"Fivewire refused this agent's token. {refusal.detail}")
                raise

    def refuse(self, reason: str) -> None:
        """Deny the tool call. Any other event goes on, with a warning to whoever is watching."""
        if self.event.moment == BEFORE_TOOL:
            self._write(self.event.denial(plain(reason)))
        else:
            self._write({"systemMessage": reason})

    def _in_subagent(self) -> bool:
        event = self.event
        if event.in_subagent:
            return True
        if event.moment in (START, PROMPT, STOP):
            self._memory.subagents_ended(every=True)
        elif event.runs_unmarked_subagent:  # subagents cannot nest, so this is the main agent
            if event.moment == AFTER_TOOL:
                self._memory.subagents_ended(every=False)
            return False
        return bool(self._memory.subagents())

    def _respond(self, session: Session | None) -> None:
        """Without a `session`, the tool is gated and the mail left alone."""
        event = self.event
        if session:
            self._catch_up(session)
        try:
            # Asked before the gate, so that a silent server is found out by a harmless call.
            inbox = self._peek() if session else self._agent.call("GET", "/inbox", query=_GLANCE)
        except Unreachable:
            self._carry_on_alone(session)
            return
        self._memory.keep("hold", inbox["paused"] and STILL_PAUSED)
        denial = self._ask_gate() if self._is_gated() else ""
        parcel = None
        if session and event.reaches_model(bool(denial)):
            parcel = self._pack(session, inbox)
        text = parcel.text if parcel else ""
        left_waiting = event.moment == STOP and not parcel and inbox.get("messages")
        self._answer(text, denial, wording.LEFT_WAITING if left_waiting else "")
        if session:
            session.blocks = session.blocks + bool(text) if event.moment == STOP else 0
            self._memory.keep("written", parcel and parcel.whole)
            session.save()
            self._acknowledge()
        if event.moment != BEFORE_TOOL:  # where the gate has shown that it works
            opened = event.moment == START and not self._is_mid_turn()
            rests = opened or (event.moment == STOP and not text)
            self._agent.presence("idle" if rests else "working")
        if session:
            self._report_usage(session)

    def _catch_up(self, session: Session) -> None:
        starts, path = self.event.moment == START, self.event.given.get("transcript_path")
        if starts:
            self._memory.forget_old_sessions()
        if (path and transcript.follow(path, session.transcript, skip=starts)) or starts:
            session.needs_briefing, session.parts_out = True, {}
        if self.event.moment == STOP and not self.event.given.get("stop_hook_active"):
            session.blocks = 0
        session.save()

    def _is_mid_turn(self) -> bool:
        compacted = self.event.given.get("source") == "compact"
        return compacted or self.event.moment in (BEFORE_TOOL, AFTER_TOOL)

    def _is_gated(self) -> bool:
        event = self.event
        return event.moment == BEFORE_TOOL and not (
            event.is_own_tool or event.tool in event.ungated
        )

    def _peek(self) -> dict[str, Any]:
        self._acknowledge()
        query = {"peek": True, "limit": 50, "channels": _URGENT if self._is_mid_turn() else None}
        inbox = self._agent.call("GET", "/inbox", query=query)
        if self.event.moment == START:
            inbox["messages"] = []  # the session may be closed before its model reads anything
        elif inbox["paused"]:
            inbox["messages"] = [one for one in inbox["messages"] if one["channel"] == "sideways"]
        return inbox

    def _ask_gate(self) -> str:
        """Why the tool may not run, if it may not. No answer here is a denial too."""
        tool, arguments = self.event.tool, self.event.given.get("tool_input")
        asked = {"tool": tool, "input": arguments, "paths": self._paths(), "peek": True}
        decision = self._agent.call("POST", "/gate", asked)
        self._memory.keep("approvals", decision.get("approval_rules"))
        self._memory.keep("hold", decision["paused"] and STILL_PAUSED)
        if decision["decision"] == "allow":
            return ""
        reason = f"Fivewire denied this call. {plain(decision['reason'])}"
        return f"{reason} {PAUSED}" if decision["paused"] else reason

    def _paths(self) -> list[str] | None:
        given, project = self.event.given, self._connection.project
        folder = given.get("cwd") or "."
        return named_paths(self.event.tool, given.get("tool_input"), folder, project)

    def _may_need_approval(self) -> bool:
        rules = self._memory.recall("approvals") or ()
        return may_need_approval(rules, self.event.tool, self._paths() or ())

    def _pack(self, session: Session, inbox: dict[str, Any]) -> Parcel | None:
        messages, stops = inbox["messages"], self.event.moment == STOP
        if stops and not (messages and session.blocks < self.event.blocks_in_a_row):
            return None
        parcel = Parcel(session, self.event.for_model)
        if session.needs_briefing:
            me = self._agent.call("GET", "/me")
            self._memory.keep("approvals", me.get("approval_rules"))
            parcel.add(wording.introduction(me, session.mark))
            texts = situation(me, {message["seq"] for message in messages})
            session.briefing = [part for one in texts for part in parcel.parts(one, 'of_a="recap"')]
            session.needs_briefing = False
        if session.knows_of_outage:
            parcel.add("The Fivewire server is back.")
            session.knows_of_outage = False
        paused = bool(self._memory.recall("hold"))
        if session.was_paused and not paused:
            parcel.add("You were resumed, and may run tools again.")
        session.was_paused = paused
        for message in messages:
            if message["channel"] != "sideways":
                parcel.add_briefing()
            parcel.add_message(message)
        parcel.add_briefing()
        return parcel

    def _carry_on_alone(self, session: Session | None) -> None:
        hold = self._memory.recall("hold")
        if self._is_gated() and (hold or self._may_need_approval()):
            self.refuse(f"The Fivewire server cannot be reached. {hold or UNAPPROVED}")
        elif session and not hold and not session.knows_of_outage:
            tells = self.event.moment != STOP and self.event.reaches_model(False)
            text = f"{wording.heading(session.mark)} {OUTAGE}" if tells else ""
            self._answer(text, "", f"{self._connection.url} cannot be reached.")
            session.knows_of_outage = tells
            session.save()
        else:
            self._answer("", "", "")

    def _answer(self, text: str, denial: str, warning: str) -> None:
        """Never an "allow", which would skip the CLI's own permission prompt."""
        event, answer = self.event, {}
        if denial:
            answer = event.denial(denial, text)
        elif text:
            answer = event.keep_going(text) if event.moment == STOP else event.context(text)
        if event.runs_unmarked_subagent and event.moment == BEFORE_TOOL and not denial:
            self._memory.subagent_started()
        self._write(answer | ({"systemMessage": f"Fivewire: {warning}"} if warning else {}))

    def _write(self, answer: dict[str, Any]) -> None:
        print(json.dumps(answer), file=sys.stdout, flush=True)
        self.answered = True

    def _report_usage(self, session: Session) -> None:
        place = session.transcript
        if place.get("tokens") != place.get("reported"):
            name = f"{self.event.session[:100]} {session.mark}"
            self._agent.call("POST", "/usage", {"tokens": place["tokens"], "session": name})
            place["reported"] = place["tokens"]
            session.save()

    def _acknowledge(self) -> None:
        """Also what an earlier hook wrote out and then could not acknowledge."""
        if seqs := self._memory.recall("written"):
            self._agent.ack(*seqs)
            self._memory.keep("written", [])
