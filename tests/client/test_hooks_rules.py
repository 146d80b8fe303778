import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fivewire import Message
from fivewire.hooks.batch import MessageBatch
from fivewire.hooks.events import EVENT_TYPES
from fivewire.hooks.state import SessionState
from fivewire.paths import tool_paths

bodies = st.builds(
    str.__mul__, st.text("a é語𝄞\n⟦{}", min_size=1, max_size=9), st.sampled_from([1, 700, 4000])
)


@given(st.lists(bodies, max_size=5), st.sampled_from(list(EVENT_TYPES)))
def test_any_messages_come_whole_in_order_and_within_the_cap(tmp_path, texts, cli):
    event, session = EVENT_TYPES[cli]({"hook_event_name": "Stop"}), SessionState(tmp_path / "none")
    waiting = {
        seq: Message(seq, 0, "peer", "info", "x", "agent", text, f"<m>{text}</m>", None, None, None)
        for seq, text in enumerate(texts)
    }
    expected = "".join(event.escape(message.envelope) for message in waiting.values())
    received = ""
    while waiting:
        batch = MessageBatch(session, event.escape)
        for message in waiting.values():
            batch.add_message(message)
        assert 0 < len(event.block_stop(batch.text)["reason"].encode()) < 10_000
        pieces = r"[<⟦]part .*?[>⟧](.*?)[<⟦]/part[>⟧]|([<⟦]m[>⟧].*?[<⟦]/m[>⟧])"
        received += "".join(map("".join, re.findall(pieces, batch.text, re.DOTALL)))
        waiting = {seq: one for seq, one in waiting.items() if seq not in batch.completed}
    assert received == expected


PATCH = (
    "*** Begin Patch\r\n*** Add File: a b.py\r\n+*** Add File: quoted\r\n"
    "*** Update File: ../old.py\r\n*** Move to: new.py\r\n*** Delete File: gone\r\n*** End Patch"
)


@pytest.mark.parametrize(
    ("tool", "arguments", "paths"),
    [
        ("apply_patch", {"command": PATCH}, ["src/a b.py", "old.py", "src/new.py", "src/gone"]),
        ("NotebookEdit", {"notebook_path": "x.ipynb"}, ["src/x.ipynb"]),
        ("replace", {"file_path": "/elsewhere/x"}, ["/elsewhere/x"]),
        ("Write", {"file_path": "link/x"}, ["src/link/x", "real/x"]),
        ("mcp__files__move_file", {"source": "a", "destination": "b"}, ["src/a", "src/b"]),
        ("mcp__files__read_file", {"path": "a"}, None),
        ("Bash", "text", None),
    ],
)
def test_paths_are_relative_to_the_project(tmp_path, tool, arguments, paths):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/link").symlink_to(tmp_path / "real")
    assert tool_paths(tool, arguments, str(tmp_path / "src"), tmp_path) == paths
