"""The scripted model behind the demo's hosted agents. Like a real one, it sees only its prompt."""

import random
import re
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from agents.providers.catalogue import SCRIPTED, Model, Server
from agents.providers.failures import Cause, Failure
from agents.providers.schemas import FunctionCall, Prompt, Reply, Tokens
from channels_core.validation import Strict

_SERVER = "scripted"
_INVENTED_NAME = re.compile(r"\b[a-z]{4}wick\b")
_CHORES = ["the lamp", "the stairs", "the fog bell", "the oil store", "the lens", "the boat"]
_random = random.Random()


class Speech(Strict):
    say: str
    note: str = ""
    working_on: str = ""
    end: bool = False


class Roundtable(Strict):
    run: dict[str, Any]
    speeches: list[Speech]


@cache
def read_roundtable() -> Roundtable:
    file = Path(__file__).with_name("roundtable.yaml")
    return Roundtable.model_validate(YAML(typ="safe").load(file))


def register_scripted_model() -> None:
    SCRIPTED[_SERVER] = Server(_SERVER, None, "", _reply)


def _reply(model: Model, prompt: Prompt) -> Reply:
    scripts = {"roundtable": _roundtable_speech, "keepers": _keepers_speech}
    if model.name not in scripts:
        raise Failure(Cause.REJECTED, f"The demo's scripts are {' and '.join(scripts)}.")
    heard = "\n".join([*(earlier.text for earlier in prompt.earlier), prompt.text])
    speech = scripts[model.name](heard, heard.count('channel="peer"') + len(prompt.earlier))
    ending = {"decision": "end" if speech.end else "continue", "working_on": speech.working_on}
    message = {"to": "@peers", "kind": "info", "body": speech.say.strip()}
    calls = [FunctionCall("say", "send_message", message)]
    if speech.note:
        calls.append(FunctionCall("note", "save_note", {"text": speech.note.strip()}))
    calls.append(FunctionCall("end", "end_turn", ending))
    made_up = Tokens((len(prompt.instructions) + len(heard)) // 4, len(speech.say) // 4)
    return Reply("", calls, {}, made_up, served_by="a script, not a model")


def _roundtable_speech(heard: str, spoken: int) -> Speech:
    speeches = read_roundtable().speeches
    return speeches[min(spoken, len(speeches) - 1)]


def _keepers_speech(heard: str, spoken: int) -> Speech:
    """The first speaker invents six names, and all repeat each name that they hear.

    So a name outlives its generation exactly when excerpts are handed on.
    """
    names = set(_INVENTED_NAME.findall(heard))
    if not spoken:
        names |= {_invent_name() for _ in range(6)}
    watches = ", ".join(_random.sample(sorted(names), len(names)))
    return Speech(say=f"Our watches: {watches}. Tonight I see to {_random.choice(_CHORES)}.")


def _invent_name() -> str:
    return "".join(map(_random.choice, ["bdfglmnprst", "aeiou"] * 2)) + "wick"
