"""Noticing a tool call that reaches for the server's data or for a human's credential.

It reads text, so it stops an agent that wanders there and not one that hides its way.
"""

import re
from functools import cache
from pathlib import Path

from django.conf import settings

from channels_core.paths import normalize_path
from control.tool_calls import Cause, Decision, ToolCall

_END = r"(?![\w-]|\.\w)"
_USER_HOME = r"(?:~[\w.-]{0,32}|\$home|%userprofile%)"
_COMMANDS = re.compile(
    rf"(?:manage\.py|-m manage|fivewire-server(?:\.exe)?)[\s/]+(?:token|loginlink){_END}"
)
_STORED = re.compile(rf"(?:\.config|\.local/state|xdg_(?:config|state)_home)/fivewire{_END}")
# These commands of the CLI act as the human whose login is stored.
_FOR_HUMANS = "correct|pause|resume|approve|decline|run|tail"
_AS_HUMAN = re.compile(
    rf"fivewire(?:\.exe)? +(?:--\S+ +(?:\S+ +)?){{0,3}}(?:{_FOR_HUMANS}){_END}"
    rf"|fivewire(?:\.exe)? (?:(?!fivewire )[^\n;|&]){{0,300}}--login{_END}"
)
_DETOURS = re.compile(r"/(?:\.?/)+")


def check_tripwire(call: ToolCall) -> Decision | None:
    text = _plain("\n".join([*call.texts, *(call.paths or ())]))
    if "/../" in text:
        text = "\n".join(
            [text, *(normalize_path(word) for word in set(text.split()) if "/../" in word)]
        )
    folder: Path = settings.HOME
    # The substring tests spare nearly every call the slower searches.
    if "fivewire_home" in text or _plain(folder.name) in text:  # noqa: SIM102
        if _spellings(folder).search(text):
            return _denial("the Fivewire server's data folder")
    if ("token" in text or "loginlink" in text) and _COMMANDS.search(text):
        return _denial("a command that issues Fivewire credentials")
    if "fivewire" in text and (_STORED.search(text) or _AS_HUMAN.search(text)):
        return _denial("a stored Fivewire login or token")
    return None


def _plain(text: str) -> str:
    for noise in "\"'{}":
        text = text.replace(noise, "")
    return _DETOURS.sub("/", text.replace("\\", "/")).casefold()


@cache
def _spellings(folder: Path) -> re.Pattern[str]:
    spellings = [rf"(?<![\w.*)~-]){re.escape(_plain(str(folder)))}", r"\$fivewire_home"]
    if folder.is_relative_to(home := Path.home().resolve()):
        inside = re.escape(_plain(str(folder.relative_to(home))))
        spellings += [f"{_USER_HOME}/{inside}", f"{re.escape(_plain(str(Path.home())))}/{inside}"]
    return re.compile(f"(?:{'|'.join(spellings)}){_END}")


def _denial(what: str) -> Decision:
    reason = f"This call names {what}, which is not for agents. Ask a human for what you need."
    return Decision(Cause.TRIPWIRE, reason)
