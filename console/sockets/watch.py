"""/ws/v1/watch: a team's messages as they are committed, for a human's programs."""

from typing import NamedTuple

import orjson
from pydantic import Field

from channels_core.entry import Entry
from channels_core.errors import Invalid
from channels_core.log import tail
from channels_core.threads import in_thread
from channels_core.validation import Strict, Text, parse
from channels_core.vocabulary import Channel, Role, Status
from console.sockets.frames import TokenSocket, pack_frames, run_until_first_done, token_socket
from web.asgi import Scope, query_params


class Options(Strict):
    after: int | None = Field(None, ge=0, lt=2**62)
    member: Text | None = None
    channel: Channel | None = None
    refused: bool = False


class Filter(NamedTuple):
    member: str | None
    channel: Channel | None
    refused: bool

    def matches(self, entry: Entry) -> bool:
        if entry.status == Status.RECORD or (entry.status == Status.REFUSED and not self.refused):
            return False
        if self.member is None:
            return True
        is_theirs = self.member in (entry.sender, entry.recipient)
        return is_theirs and self.channel in (None, entry.channel_for(self.member))


@token_socket
async def watch_socket(socket: TokenSocket, scope: Scope) -> None:
    socket.roster.admit(socket.actor, Role.VIEWER)
    options = parse(Options, query_params(scope))
    if options.member is not None:
        socket.roster.member(options.member)
    elif options.channel:
        raise Invalid("channel: a channel belongs to a member, so name one.")
    wanted = Filter(options.member, options.channel, options.refused)
    first = await in_thread(tail.read_segment, socket.actor.team_id, options.after)

    async def forward(segment: tail.Segment) -> None:
        segment.roster.admit(socket.actor, Role.VIEWER)
        if wanted not in segment.encoded:
            segment.encoded[wanted] = _frames(segment, wanted)
        for frame in segment.encoded[wanted]:
            await socket.write_text(frame)

    await socket.write({"type": "hello", "team": socket.roster.name, "cursor": first.after})
    await run_until_first_done(
        tail.follow_log(socket.actor.team_id, first, forward), _reject_frames(socket)
    )


def _frames(segment: tail.Segment, wanted: Filter) -> list[str]:
    return [
        orjson.dumps({"type": "messages", "cursor": last, "messages": messages}).decode()
        for messages, last in pack_frames(e.as_data() for e in segment.entries if wanted.matches(e))
    ]


async def _reject_frames(socket: TokenSocket) -> None:
    if (await socket.receive())["type"] == "websocket.receive":
        raise Invalid("This socket takes no frames.")
