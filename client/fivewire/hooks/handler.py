"""One hook, from event to acknowledgement.

A message is acknowledged only after all of it has been written out, so a failure at any point
repeats it and never loses it. The gate is asked only where its denial stops the tool, because the
console shows an agent as paused once the gate has denied it.
"""

import json
from contextlib import nullcontext

from fivewire import prompts
from fivewire.control import may_need_approval
from fivewire.errors import Unauthorized, Unreachable
from fivewire.hooks.batch import MessageBatch
from fivewire.hooks.connection import Connection, find_connection
from fivewire.hooks.events import AFTER_TOOL, BEFORE_TOOL, PROMPT, START, STOP, Event
from fivewire.hooks.state import AgentState, SessionState
from fivewire.hooks.transcript import read_new_usage
from fivewire.hooks.transport import HookAgent
from fivewire.models import Channel, Inbox, Message
from fivewire.paths import tool_paths

_TIMEOUT_SECONDS = 3


class HookHandler:
    _connection: Connection
    _agent: HookAgent
    _state: AgentState

    def __init__(self, event: Event) -> None:
        self.event = event
        self.has_written = False

    def run(self, connection_file: str | None) -> None:
        event = self.event
        self._connection = connection = find_connection(connection_file)
        self._agent = HookAgent(
            connection.url, connection.token, timeout=_TIMEOUT_SECONDS, retry_for=0
        )
        self._state = AgentState(connection.agent_folder, event.session)
        in_subagent = self._in_subagent()
        if in_subagent and event.phase != BEFORE_TOOL:
            return
        if in_subagent and event.is_own_tool:
            self.deny(prompts.NOT_FOR_SUBAGENTS)
            return
        with nullcontext(False) if in_subagent else self._state.lock() as delivers:
            try:
                self._respond(self._state.load_session() if delivers else None)
            except Unauthorized as refusal:
                self._state.store("hold", f"Fivewire refused this agent's token. {refusal.detail}")
                raise

    def deny(self, reason: str) -> None:
        """Deny the tool call. Any other event goes on, with a warning to whoever is watching."""
        if self.event.phase == BEFORE_TOOL:
            self._write(self.event.denial(prompts.escape_line(reason)))
        else:
            self._write({"systemMessage": reason})

    def _in_subagent(self) -> bool:
        event = self.event
        if event.in_subagent:
            return True
        if event.phase in (START, PROMPT, STOP):
            self._state.subagents_ended(every=True)
        elif event.runs_unmarked_subagent:  # subagents cannot nest, so this is the main agent
            if event.phase == AFTER_TOOL:
                self._state.subagents_ended(every=False)
            return False
        return bool(self._state.subagents())

    def _respond(self, session: SessionState | None) -> None:
        """Without a `session`, the tool is gated but no message is delivered."""
        event = self.event
        if session:
            self._update_session(session)
        try:
            # Before the gate, so that a harmless request is the one to find a server silent.
            inbox = self._peek(delivers=session is not None)
        except Unreachable:
            self._handle_outage(session)
            return
        self._state.store("hold", inbox.paused and prompts.STILL_PAUSED)
        denial = self._ask_gate() if self._is_gated() else ""
        batch = None
        if session and event.reaches_model(bool(denial)):
            batch = self._build_batch(session, inbox.messages)
        text = batch.text if batch else ""
        left_waiting = event.phase == STOP and not batch and inbox.messages
        self._write_result(text, denial, prompts.LEFT_WAITING if left_waiting else "")
        if session:
            session.blocks = session.blocks + bool(text) if event.phase == STOP else 0
            self._state.store("written", batch and batch.completed)
            session.save()
            self._acknowledge()
        if event.phase != BEFORE_TOOL:  # there, asking the gate has shown activity
            opened = event.phase == START and not self._is_mid_turn()
            is_idle = opened or (event.phase == STOP and not text)
            self._agent.presence("idle" if is_idle else "working")
        if session:
            self._report_usage(session)

    def _update_session(self, session: SessionState) -> None:
        starts, path = self.event.phase == START, self.event.payload.get("transcript_path")
        if starts:
            self._state.delete_old_sessions()
        if (path and read_new_usage(path, session.transcript, skip=starts)) or starts:
            session.needs_briefing, session.parts_out = True, {}
        if self.event.phase == STOP and not self.event.payload.get("stop_hook_active"):
            session.blocks = 0
        session.save()

    def _is_mid_turn(self) -> bool:
        compacted = self.event.payload.get("source") == "compact"
        return compacted or self.event.phase in (BEFORE_TOOL, AFTER_TOOL)

    def _is_gated(self) -> bool:
        event = self.event
        return event.phase == BEFORE_TOOL and not (
            event.is_own_tool or event.tool in event.ungated_tools
        )

    def _peek(self, *, delivers: bool) -> Inbox:
        if not delivers:  # enough to learn of a pause
            return self._agent.read(peek=True, limit=1, channels=["sideways"])
        self._acknowledge()
        urgent: list[Channel] = ["sideways", "upstream"]
        inbox = self._agent.read(peek=True, channels=urgent if self._is_mid_turn() else None)
        if self.event.phase == START:
            inbox.messages.clear()  # the session may be closed before its model reads anything
        elif inbox.paused:
            inbox.messages[:] = [one for one in inbox.messages if one.channel == "sideways"]
        return inbox

    def _ask_gate(self) -> str:
        """Why the tool may not run, if it may not. Here a request that fails is a denial too."""
        tool, arguments = self.event.tool, self.event.payload.get("tool_input")
        decision = self._agent.gate(tool, arguments, paths=self._paths(), peek=True)
        self._state.store("approvals", decision.approval_rules)
        self._state.store("hold", decision.paused and prompts.STILL_PAUSED)
        if decision.allowed:
            return ""
        reason = f"Fivewire denied this call. {prompts.escape_line(decision.reason)}"
        return f"{reason} {prompts.PAUSED}" if decision.paused else reason

    def _paths(self) -> list[str] | None:
        payload, project = self.event.payload, self._connection.project
        folder = payload.get("cwd") or "."
        return tool_paths(self.event.tool, payload.get("tool_input"), folder, project)

    def _may_need_approval(self) -> bool:
        rules = self._state.load("approvals") or ()
        return may_need_approval(rules, self.event.tool, self._paths() or ())

    def _build_batch(self, session: SessionState, messages: list[Message]) -> MessageBatch | None:
        stops = self.event.phase == STOP
        if stops and not (messages and session.blocks < self.event.max_stop_blocks):
            return None
        batch = MessageBatch(session, self.event.escape)
        if session.needs_briefing:
            me = self._agent.briefing()
            self._state.store("approvals", me.approval_rules)
            batch.add(prompts.hook_introduction(me, session.mark))
            texts = prompts.briefing_texts(me, {message.seq for message in messages})
            session.briefing = [part for one in texts for part in batch.split(one, 'of_a="recap"')]
            session.needs_briefing = False
        if session.knows_of_outage:
            batch.add("The Fivewire server is back.")
            session.knows_of_outage = False
        paused = bool(self._state.load("hold"))
        if session.was_paused and not paused:
            batch.add("You were resumed, and may run tools again.")
        session.was_paused = paused
        for message in messages:
            if message.channel != "sideways":
                batch.add_briefing()
            batch.add_message(message)
        batch.add_briefing()
        return batch

    def _handle_outage(self, session: SessionState | None) -> None:
        hold = self._state.load("hold")
        if self._is_gated() and (hold or self._may_need_approval()):
            self.deny(f"The Fivewire server cannot be reached. {hold or prompts.UNAPPROVED}")
        elif session and not hold and not session.knows_of_outage:
            notifies = self.event.phase != STOP and self.event.reaches_model(False)
            text = f"{prompts.hook_heading(session.mark)} {prompts.OUTAGE}" if notifies else ""
            self._write_result(text, "", f"{self._connection.url} cannot be reached.")
            session.knows_of_outage = notifies
            session.save()
        else:
            self._write_result("", "", "")

    def _write_result(self, text: str, denial: str, warning: str) -> None:
        """Never an "allow", which would skip the CLI's own permission prompt."""
        event, output = self.event, {}
        if denial:
            output = event.denial(denial, text)
        elif text:
            output = event.block_stop(text) if event.phase == STOP else event.add_context(text)
        if event.runs_unmarked_subagent and event.phase == BEFORE_TOOL and not denial:
            self._state.subagent_started()
        self._write(output | ({"systemMessage": f"Fivewire: {warning}"} if warning else {}))

    def _write(self, output: dict[str, object]) -> None:
        print(json.dumps(output), flush=True)
        self.has_written = True

    def _report_usage(self, session: SessionState) -> None:
        cursor = session.transcript
        if cursor.get("tokens") != cursor.get("reported"):
            name = f"{self.event.session[:100]} {session.mark}"
            self._agent.report_usage(tokens=cursor["tokens"], session=name)
            cursor["reported"] = cursor["tokens"]
            session.save()

    def _acknowledge(self) -> None:
        """Also what an earlier hook wrote out and then could not acknowledge."""
        if seqs := self._state.load("written"):
            self._agent.ack(*seqs)
            self._state.store("written", [])
