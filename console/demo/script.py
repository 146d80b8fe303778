"""The stories that the demo plays, as they are written in `stories/`."""

from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML

from channels_core.validation import Strict


class RefusedAttempt(Strict):
    """A first message that the default rules refuse. The step's own message follows it."""

    to: str
    kind: str
    say: str


class Step(Strict):
    """One member's action."""

    by: str
    once: bool = False  # left out when the stories start again
    tool: str | None = None  # a simulated tool, checked at the gate first
    input: dict[str, Any] = {}
    if_leased: str = ""  # what to ask of `to` instead, if a lease stops the tool
    tries: RefusedAttempt | None = None
    to: str | None = None
    kind: str = "info"  # an answer replies to the last question or request from `to`
    say: str = ""

    takes_on: str | None = None  # open a piece of work with this title, and lease `paths` for it
    paths: list[str] = []
    work: Literal["hand off", "accept", "finish"] | None = None  # a handoff says its state

    failing: bool | None = None  # upload the story's test report
    findings: int | None = None  # upload a lint report of this length
    alert: dict[str, Any] | None = None


class Tests(Strict):
    module: str
    passing: list[str]
    flawed: str
    message: str
    trace: str


class Story(Strict):
    branch: str
    files: list[str]
    tests: Tests
    steps: list[Step]


def read_stories() -> list[Story]:
    files = sorted(Path(__file__).with_name("stories").glob("*.yaml"))
    return [Story.model_validate(YAML(typ="safe").load(file)) for file in files]
