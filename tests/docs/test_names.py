"""The manual names every variable, command, call and tool that exists, and no other."""

import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.core.management import get_commands, load_command_class
from django.urls import Resolver404, resolve

from console.management import usage
from fivewire.cli import COMMANDS
from fivewire.variables import VARIABLES
from tests.docs.manual import PAGES, code, spans, spans_by_passage
from tests.guards.access_table import list_routes
from tests.support.server import ROOT

_NOT_A_COMMAND = "fivewire log 1"  # where the chain starts
CODE = [piece for page in PAGES for piece in code(page) if piece != _NOT_A_COMMAND]
_OUR_APPS = {app.name for app in apps.get_app_configs() if Path(app.path).parent == ROOT}
# makemessages is Django's own, extended for `make translations`.
SERVER_COMMANDS = {name for name, app in get_commands().items() if app in _OUR_APPS} - {
    "makemessages"
}


def test_the_variables_are_those_that_exist():
    assert set(re.findall(r"FIVEWIRE_[A-Z_]+", "\n".join(CODE))) == set(VARIABLES)


def first_words(page):
    return {span.split()[0] for span in spans(page)}


def uses_of(program):
    """Each command given to the program anywhere in the manual, with its options."""
    for piece in CODE:
        yield from re.findall(rf"(?:^|(?<!from)[ (/]){program} ([a-z]+)([^#;|]*)", piece)


def test_every_server_command_is_in_the_manual_and_in_the_help():
    assert SERVER_COMMANDS - first_words("docs/running.md") == set()
    assert usage.COMMANDS.keys() == SERVER_COMMANDS


def test_every_client_command_is_in_the_manual():
    shown = first_words("docs/cli.md") | {command for command, _ in uses_of("fivewire")}
    assert COMMANDS.keys() - shown == set()


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def server_options(command, rest):
    parser = load_command_class(get_commands()[command], command).create_parser("", command)
    for action in parser._actions:
        if isinstance(action.choices, dict) and rest.split():  # `pilot start`
            parser = action.choices[rest.split()[0]]
    return options_in(parser.format_help())


def test_every_server_command_and_option_in_the_manual_exists():
    for command, rest in uses_of("fivewire-server"):
        assert command in get_commands()
        assert options_in(rest) <= server_options(command, rest), f"{command}{rest}"


def test_every_client_command_and_option_in_the_manual_exists(capsys):
    for command, rest in uses_of("fivewire"):
        module, function = COMMANDS[command][0].split(":")
        with suppress(SystemExit):
            getattr(import_module(module), function)(["--help"])
        assert options_in(rest) <= options_in(capsys.readouterr().out), f"{command}{rest}"


def calls_in(page):
    """In "`POST /loops/ID/release`, `/discard`", the second changes the first's last word."""
    for passage in spans_by_passage(page):
        call = None
        for span in passage:
            if match := re.match(r"(GET|POST|PUT|PATCH|DELETE) /[^? ]*", span):
                yield (call := match[0])
            elif call and re.fullmatch(r"/[a-z-]+", span):
                yield call.rpartition("/")[0] + span


def real_calls():
    """Each call under /api/v1, with a pattern that the manual's spelling of it fits."""
    calls = {
        name.replace(" api/v1", " ") for name in list_routes() if re.match(r"\w+ api/v1/", name)
    }
    calls.add("POST /hooks/<id>")  # handled before Django, so it has no pattern there
    patterns = {call: re.sub("<verb>", "[a-z]+", re.escape(call)) for call in calls}
    return {call: re.sub("<.*?>", "[A-Z]+", pattern) for call, pattern in patterns.items()}


def test_the_api_calls_are_those_that_exist():
    named, real = {call for page in PAGES for call in calls_in(page)}, real_calls()
    fits = [(call, name) for call in real for name in named if re.fullmatch(real[call], name)]
    assert named - {name for _, name in fits} == set(), "these do not exist"
    assert real.keys() - {call for call, _ in fits} == set(), "these are not documented"


def is_served(path):
    with suppress(Resolver404):
        return resolve(re.sub(r"\b(SEQ|ID)\b", "1", path))
    return path in list_routes() or f"SOCKET {path[1:].replace('TEAM', '<team>')}" in list_routes()


@pytest.mark.parametrize("page", PAGES)
def test_every_other_address_in_the_manual_is_served(page):
    starts = ("/teams/", "/sign-in/", "/api/v1/", "/ws/", "/mcp", "/metrics", "/healthz", "/readyz")
    addresses = {span.partition("?")[0] for span in spans(page) if span.startswith(starts)}
    assert [address for address in addresses if not is_served(address)] == []


def test_every_socket_and_probe_is_in_the_manual():
    sockets = {f"/{name.split()[1]}" for name in list_routes() if name.startswith("SOCKET ws/v1/")}
    probes = {name.rstrip("/") for name in list_routes() if re.fullmatch(r"/\w+/?", name)}
    assert (sockets | probes | {"/healthz"}) - set(CODE) == set()


def test_every_mcp_tool_is_in_the_manual():
    tools = {name.removeprefix("TOOL ") for name in list_routes() if name.startswith("TOOL ")}
    assert tools - set(spans("docs/mcp.md")) == set()
