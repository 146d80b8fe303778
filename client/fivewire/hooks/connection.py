"""Which agent a coding CLI is, and where it works."""

import json
import os
from binascii import crc32
from pathlib import Path
from typing import NamedTuple

from fivewire.errors import Misconfigured
from fivewire.settings import find_address, find_token

MCP_SERVER = "fivewire"


class Connection(NamedTuple):
    url: str
    token: str
    project: Path | None  # None is the repository that the CLI is in
    folder: Path  # for the hooks' state

    @property
    def agent_folder(self) -> Path:
        return self.folder / f"agent-{crc32(f'{self.url} {self.token}'.encode()):08x}"


def state_home() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "fivewire"


def find_connection(file: str | None) -> Connection:
    """From the file that `fivewire connect` wrote, or else from the environment."""
    if file is None:
        token = find_token(agent_only=True)
        return Connection(find_address().url, token, None, state_home() / "hooks")
    try:
        stored = json.loads(Path(file).read_bytes())
        url, token, project = (str(stored[key]) for key in ("url", "token", "project"))
    except (OSError, ValueError, KeyError, TypeError):
        raise Misconfigured(f"{file} cannot be read. Run `fivewire connect` again.") from None
    return Connection(url, find_token(token, agent_only=True), Path(project), Path(file).parent)
