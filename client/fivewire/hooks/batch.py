"""Fitting messages into one hook's output. The rest wait, and a long message goes in parts."""

from collections.abc import Callable

from fivewire import prompts
from fivewire.hooks.state import SessionState
from fivewire.models import Message

# Claude Code takes 10,000 characters and Codex about as many bytes. The rest of that is left
# for a heading, a closing line and a denial's reason.
_MAX_BYTES = 8500
_PART_BYTES = 7000


class MessageBatch:
    """Adding to it advances `session`, which is saved only once the batch is written out."""

    def __init__(self, session: SessionState, escape: Callable[[str], str]) -> None:
        self._session, self._escape = session, escape
        self._pieces: list[str] = []
        self._bytes_left = _MAX_BYTES
        self.is_full = False
        self.completed: list[int] = []  # the messages whose last part is in it

    def add(self, piece: str) -> bool:
        size = len(piece.encode()) + 2
        self.is_full |= size > self._bytes_left
        if not self.is_full:
            self._pieces.append(piece)
            self._bytes_left -= size
        return not self.is_full

    def add_message(self, message: Message) -> None:
        if self.is_full:
            return
        # A correction's envelope changes when it is pinned or withdrawn, and then starts again.
        key = f"{message.seq}:{len(message.envelope)}"
        label = f'seq="{message.seq}" channel="{message.channel}" sender="{message.sender}"'
        parts_out = self._session.parts_out
        for part in self.split(message.envelope, label)[parts_out.get(key, 0) :]:
            if not self.add(part):
                return
            parts_out[key] = parts_out.get(key, 0) + 1
        parts_out.pop(key, None)
        self.completed.append(message.seq)

    def add_briefing(self) -> None:
        while self._session.briefing and self.add(self._session.briefing[0]):
            del self._session.briefing[0]

    def split(self, text: str, label: str) -> list[str]:
        data = self._escape(text).encode(errors="replace")
        slices, start = [], 0
        while start < len(data):
            # A character that the cut would split starts the next part.
            slices.append(data[start : start + _PART_BYTES].decode(errors="ignore"))
            start += len(slices[-1].encode())
        if len(slices) == 1:
            return slices
        opening = self._escape(f'<part {label} number="{{}}" of="{len(slices)}">')
        closing = self._escape("</part>")
        return [opening.format(n) + part + closing for n, part in enumerate(slices, 1)]

    @property
    def text(self) -> str:
        if not self._pieces:
            return ""
        more = [prompts.MORE] if self.is_full else []
        heading = f"{prompts.hook_heading(self._session.mark)} {prompts.ACT}"
        return "\n\n".join([heading, *self._pieces, *more])
