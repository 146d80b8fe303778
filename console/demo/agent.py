"""One scripted agent. It uses the server only through the SDK, as any agent would."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

from channels_core.vocabulary import HARNESS
from console.demo.script import Step
from fivewire import AsyncAgent, BatchFailed, Invalid, Message, Refused

_POLL_SECONDS = 1.0  # a pause does not end a long poll of the inbox
_MENTIONS = 4  # how many messages quote a correction that is not standing


class ScriptedAgent:
    def __init__(self, client: AsyncAgent, on_visitor: Callable[[], None]) -> None:
        self._client = client
        self._on_visitor = on_visitor
        self._paused = False
        self._standing: list[Message] = []
        self._corrections: dict[int, Message] = {}  # only the latest, by seq
        self._mentions_left = 0
        self._goal: Message | None = None  # the visitor's, first hand or passed down
        self._to_forward: list[Message] = []
        self._awaited: dict[int, Step] = {}  # by approval id
        self._asked: dict[str, int] = {}  # the seq of each sender's unanswered question
        self._last_sent = "nothing yet"
        self._lock = asyncio.Lock()  # so that it never handles a pause in the middle of a step

    async def poll_inbox(self) -> None:
        """Read the inbox once, and react."""
        inbox = await self._client.read(wait=_POLL_SECONDS)
        self._standing = inbox.standing
        async with self._lock:
            resumed = self._paused and not inbox.paused
            if inbox.paused != self._paused:
                self._on_visitor()
                self._paused = (await self._client.gate("plan_next_step")).paused
            for message in inbox.messages:
                await self._handle(message)
            if inbox.messages:
                await self._client.ack(*inbox.messages)
            if not self._paused and (resumed or any(m.sender == HARNESS for m in inbox.messages)):
                await self._check_approvals()
            while self._to_forward and not self._paused:
                await self._forward(self._to_forward.pop(0))

    async def restore_approvals(self, steps: Iterable[Step]) -> None:
        """Resume waiting for the approvals that it requested before a restart."""
        by_tool = {step.tool: step for step in steps}
        for asked in (await self._client.call("GET", "/approvals"))["approvals"]:
            if step := by_tool.get(asked["tool"]):
                self._awaited[asked["id"]] = step

    async def play(self, step: Step) -> None:
        """Play a step, unless a pause or the gate blocks it."""
        async with self._lock:
            await self._play(step)

    async def _play(self, step: Step) -> None:
        if (step.tool or self._paused) and not await self._may_run(step):
            return
        tokens = 2400 + 17 * len(step.say) + (3100 if step.tool else 0)  # made up
        await self._client.report_usage(tokens=tokens, money=f"{tokens * 3e-6:.4f}")
        if step.takes_on or step.work:
            await self._update_work(step)
        if step.to is None or step.work == "hand off":
            return
        reply_to = self._asked.pop(step.to, None) if step.kind == "answer" else None
        if step.kind == "answer" and reply_to is None:
            return
        if step.tries:
            with suppress(Refused):
                await self._client.send(step.tries.to, step.tries.kind, step.tries.say)
                return  # the visitor has loosened the rules
            await asyncio.sleep(0.4)
        await self._send(step.to, step.kind, step.say.strip(), reply_to=reply_to)

    async def _update_work(self, step: Step) -> None:
        """Asks the server what it holds each time, so a skipped step leaves no work open."""
        me = await self._client.briefing()
        for work in me.work:
            if work.holder != me.name:
                if step.work == "accept":
                    await self._client.accept(work)
            elif step.work == "hand off" and step.to:
                await self._client.hand_off(work, step.to, step.say.strip())
            elif step.work == "finish" or step.takes_on:
                await self._client.finish(work)
        if step.takes_on:
            await self._client.take_leases(
                *step.paths, work=await self._client.open_work(step.takes_on)
            )

    async def _may_run(self, step: Step) -> bool:
        path = step.input.get("path")
        tool = step.tool or "plan_next_step"
        decision = await self._client.gate(tool, step.input, paths=[path] if path else None)
        if decision.cause == "approval" and decision.approval:
            self._awaited[decision.approval] = step
        elif decision.cause == "lease" and step.if_leased and step.to:
            await self._send(step.to, "request", step.if_leased)
        return decision.allowed

    async def _check_approvals(self) -> None:
        for number, step in list(self._awaited.items()):
            status = (await self._client.call("GET", f"/approvals/{number}"))["status"]
            if status != "pending":
                del self._awaited[number]
            if status == "approved":
                await self._play(step)
            elif status == "declined":
                news = f"My `{step.tool}` call was declined, so I have not run it."
                await self._send("@supervisor", "report", news)

    async def _send(self, to: str, kind: str, text: str, reply_to: int | None = None) -> None:
        active = {message.seq: message for message in self._standing}
        if self._mentions_left:
            active |= self._corrections
        notes = [f"> Following {one.sender}'s correction: {_quote(one)}" for one in active.values()]
        if self._goal:
            notes.append(f"> Towards the goal from {self._goal.sender}: {_quote(self._goal)}")
        sent = await self._client.send(
            to, kind, "\n\n".join([text, *notes[-3:]]), reply_to=reply_to
        )
        self._mentions_left = max(self._mentions_left - 1, 0)
        self._last_sent = f"{kind} {sent.seq}, to {to}"

    async def _handle(self, message: Message) -> None:
        from_visitor = message.sender_type == "human"
        if message.kind == "correction":
            self._corrections, self._mentions_left = {message.seq: message}, _MENTIONS
            self._to_forward.append(message)
        elif message.kind == "goal" and (from_visitor or message.cites):
            self._goal = message
            self._to_forward.append(message)
        elif message.kind in ("question", "request"):
            self._asked[message.sender] = message.seq
        elif message.sender == HARNESS and " withdrew " in message.body:
            self._corrections.pop(message.cites or 0, None)
        if from_visitor:
            self._on_visitor()
            if message.kind != "answer":
                with suppress(Refused, Invalid):  # the visitor may have changed the team since
                    await self._client.answer(message, self._answer_to(message))

    def _answer_to(self, message: Message) -> str:
        match message.kind:
            case "correction":
                return (
                    f"Noted: {_quote(message)}\n\nI am a script, so my work cannot really change. "
                    "I will tell my supervisor and quote you in my next messages. A real agent "
                    "would have read this before anything else in its inbox."
                )
            case "goal":
                return (
                    f"My goal is now: {_quote(message)}\n\nI am a script, so the story goes on as "
                    "written. I will pass your goal down, citing your message."
                )
        state = "paused" if self._paused else "working"
        return (
            f"I am a script and cannot understand {_quote(message)} What I do know: I am {state}, "
            f"and the last thing I sent was {self._last_sent}."
        )

    async def _forward(self, message: Message) -> None:
        if message.kind == "goal":
            to, kind, text = "@subordinates", "goal", message.body
        else:
            to, kind = "@supervisor", "report"
            text = f"Changing course on {message.sender}'s correction: {_quote(message)}"
        with suppress(Invalid, Refused, BatchFailed):  # there may be nobody above or below
            await self._client.send(to, kind, text, cites=message.seq)


def _quote(message: Message) -> str:
    text = " ".join(message.body[:2000].split())
    return f"“{text[:200]}{'…' if len(text) > 200 else ''}”"
