"""`hosted.yaml` in the data folder: further model servers, and MCP servers.

It names addresses that receive keys and commands that the server runs, so it is a file on the
server and no part of a team's settings.
"""

from typing import Annotated, Self

from django.conf import settings
from pydantic import Field, model_validator

from channels_core.errors import Invalid
from channels_core.teams.team_file import read_yaml
from channels_core.validation import FileSection, parse

FILE = "hosted.yaml"
Label = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,23}$")]
Address = Annotated[str, Field(pattern=r"^https?://\S+$")]


class ModelServer(FileSection):
    url: Address
    key_variable: str = ""


class ToolServer(FileSection):
    url: Address | None = None
    key_variable: str = ""
    command: list[str] = []
    teams: list[str] | None = None

    @model_validator(mode="after")
    def _has_url_or_command(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give either url or command")
        return self


class HostedConfig(FileSection):
    models: dict[Label, ModelServer] = {}
    tools: dict[Label, ToolServer] = {}

    def tools_for(self, team: str) -> dict[str, ToolServer]:
        return {
            n: each for n, each in self.tools.items() if each.teams is None or team in each.teams
        }


def read_config() -> HostedConfig:
    path = settings.HOME / FILE
    try:
        return parse(HostedConfig, (read_yaml(path.read_bytes()) if path.exists() else None) or {})
    except Invalid as problem:
        raise Invalid(f"The server's {FILE} cannot be read. {problem.detail}") from None
