"""One scripted agent. It knows the harness only through the SDK, as any agent would."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from channels_core.vocabulary import HARNESS
from console.demo.script import Beat
from console.demo.work import move_work
from fivewire import AsyncAgent, BatchFailed, Invalid, Message, Refused, Sent

_LOOK_EVERY = 1.0  # seconds; a pause ends no wait on the inbox
_REMEMBERED_FOR = 4  # messages, for a correction that is not standing


class Player:
    def __init__(self, agent: AsyncAgent, on_visitor: Callable[[], None]) -> None:
        self.agent = agent
        self._on_visitor = on_visitor
        self._paused = False
        self._standing: list[Message] = []
        self._corrections: dict[int, Message] = {}  # the latest, while it is still mentioned
        self._mentions_left = 0
        self._goal: Message | None = None  # the visitor's, first hand or passed down
        self._to_pass_on: list[Message] = []
        self._awaited: dict[int, Beat] = {}  # by approval
        self._asked: dict[str, int] = {}
        self._last_words = "nothing yet"
        self._turn = asyncio.Lock()  # so that it never meets a pause in the middle of a move

    async def listen(self) -> None:
        """Read the inbox once, and react."""
        inbox = await self.agent.read(wait=_LOOK_EVERY)
        self._standing = inbox.standing
        async with self._turn:
            resumed = self._paused and not inbox.paused
            if inbox.paused != self._paused:
                self._on_visitor()
                self._paused = (await self.agent.gate("plan_next_step")).paused
            for message in inbox.messages:
                await self._take_in(message)
            if inbox.messages:
                await self.agent.ack(*inbox.messages)
            if not self._paused and (resumed or any(m.sender == HARNESS for m in inbox.messages)):
                await self._follow_up_approvals()
            while self._to_pass_on and not self._paused:
                await self._pass_on(self._to_pass_on.pop(0))

    async def recall_approvals(self, beats: Iterable[Beat]) -> None:
        """Go on waiting for those that it asked for before a restart."""
        by_tool = {beat.tool: beat for beat in beats}
        for asked in (await self.agent.call("GET", "/approvals"))["approvals"]:
            if beat := by_tool.get(asked["tool"]):
                self._awaited[asked["id"]] = beat

    async def play(self, beat: Beat) -> None:
        """Make a move, unless a pause or the gate stands in the way."""
        async with self._turn:
            await self._play(beat)

    async def _play(self, beat: Beat) -> None:
        if (beat.tool or self._paused) and not await self._may_run(beat):
            return
        await self.agent.report_usage(**_made_up_usage(beat))
        if beat.takes_on or beat.work:
            await move_work(self.agent, beat)
        if beat.to is None or beat.work == "hand off":
            return
        reply_to = self._asked.pop(beat.to, None) if beat.kind == "answer" else None
        if beat.kind == "answer" and reply_to is None:
            return
        if beat.tries:
            with suppress(Refused):
                await self.agent.send(beat.tries.to, beat.tries.kind, beat.tries.say)
                return  # the visitor has loosened the rules
            await asyncio.sleep(0.4)
        await self._say(beat.to, beat.kind, beat.say.strip(), reply_to=reply_to)

    async def _may_run(self, beat: Beat) -> bool:
        path = beat.input.get("path")
        tool = beat.tool or "plan_next_step"
        decision = await self.agent.gate(tool, beat.input, paths=[path] if path else None)
        if decision.cause == "approval" and decision.approval:
            self._awaited[decision.approval] = beat
        elif decision.cause == "lease" and beat.if_leased and beat.to:
            await self._say(beat.to, "request", beat.if_leased, reply_to=None)
        return decision.allowed

    async def _follow_up_approvals(self) -> None:
        for number, beat in list(self._awaited.items()):
            status = (await self.agent.call("GET", f"/approvals/{number}"))["status"]
            if status != "pending":
                del self._awaited[number]
            if status == "approved":
                await self._play(beat)
            elif status == "declined":
                news = f"My `{beat.tool}` call was declined, so I have not run it."
                await self._say("@supervisor", "report", news, reply_to=None)

    async def _say(self, to: str, kind: str, text: str, *, reply_to: int | None) -> Sent:
        heeded = {message.seq: message for message in self._standing}
        if self._mentions_left:
            heeded |= self._corrections
        notes = [f"> Following {one.sender}'s correction: {_gist(one)}" for one in heeded.values()]
        if self._goal:
            notes.append(f"> Towards the goal from {self._goal.sender}: {_gist(self._goal)}")
        sent = await self.agent.send(to, kind, "\n\n".join([text, *notes[-3:]]), reply_to=reply_to)
        self._mentions_left = max(self._mentions_left - 1, 0)
        self._last_words = f"{kind} {sent.seq}, to {to}"
        return sent

    async def _take_in(self, message: Message) -> None:
        from_visitor = message.sender_type == "human"
        if message.kind == "correction":
            self._corrections, self._mentions_left = {message.seq: message}, _REMEMBERED_FOR
            self._to_pass_on.append(message)
        elif message.kind == "goal" and (from_visitor or message.cites):
            self._goal = message
            self._to_pass_on.append(message)
        elif message.kind in ("question", "request"):
            self._asked[message.sender] = message.seq
        elif message.sender == HARNESS and " withdrew " in message.body:
            self._corrections.pop(message.cites or 0, None)
        if from_visitor:
            self._on_visitor()
            if message.kind != "answer":
                with suppress(Refused, Invalid):  # the visitor may have changed the team since
                    await self.agent.answer(message, self._answer_to(message))

    def _answer_to(self, message: Message) -> str:
        match message.kind:
            case "correction":
                return (
                    f"Noted: {_gist(message)}\n\nI am a script, so my work cannot really change. "
                    "I will tell my supervisor and quote you in my next messages. A real agent "
                    "would have read this before anything else in its inbox."
                )
            case "goal":
                return (
                    f"My goal is now: {_gist(message)}\n\nI am a script, so the story goes on as "
                    "written. I will pass your goal down, citing your message."
                )
        state = "paused" if self._paused else "working"
        return (
            f"I am a script and cannot understand {_gist(message)} What I do know: I am {state}, "
            f"and the last thing I sent was {self._last_words}."
        )

    async def _pass_on(self, message: Message) -> None:
        if message.kind == "goal":
            to, kind, text = "@subordinates", "goal", message.body
        else:
            to, kind = "@supervisor", "report"
            text = f"Changing course on {message.sender}'s correction: {_gist(message)}"
        with suppress(Invalid, Refused, BatchFailed):  # there may be nobody above or below
            await self.agent.send(to, kind, text, cites=message.seq)


def _made_up_usage(beat: Beat) -> dict[str, Any]:
    tokens = 2400 + 17 * len(beat.say) + (3100 if beat.tool else 0)
    return {"tokens": tokens, "money": f"{tokens * 3e-6:.4f}"}


def _gist(message: Message) -> str:
    text = " ".join(message.body[:2000].split())
    return f"“{text[:200]}{'…' if len(text) > 200 else ''}”"
