"""Each row of access.txt again, with one of its values made such as a database may choke on."""

import json

import pytest

from channels_core.teams.team_file import read_yaml
from tests.guards.access_table import ROWS
from tests.guards.callers import Attempt, exchange

IN_A_PATH = ["a%00b", str(2**31), str(2**63 - 1), "9" * 30]
IN_A_BODY = ["a\0b", "\ud800", 2**31, 10**30]
_FIXED = {"team", "imported"}
_NOT_VARIED = {"url", "new", "again", "files"}  # the first is only ever the tests' own receiver


def variants(row, attempt, caller):
    target, body = attempt.filled(caller)
    if row.verb == "REGION":
        yield from ((target, str(odd)) for odd in IN_A_BODY if body)
        return
    data = read_yaml(body) if body else None
    for odd in IN_A_PATH:
        for word in {*row.words} - _FIXED:
            if f"${word}" in row.target:
                yield attempt.filled(caller, **{word: odd})[0], data
        if "/backend" in target:
            yield target.replace("/backend", f"/{odd}"), data
    for key in {*(data or ())} - _NOT_VARIED:
        for odd in IN_A_BODY:
            if row.credential == "token" or odd != "\ud800":  # which a form cannot carry
                yield target, data | {key: [odd] if isinstance(data[key], list) else odd}


def is_varied(row):
    has_values = row.body or "/backend" in row.target or {*row.words} - _FIXED
    return has_values and row.credential != "public" and not row.target.endswith("/account/")


@pytest.mark.parametrize("row", [row for row in ROWS if is_varied(row)], ids=str)
@pytest.mark.slow
def test_an_odd_value_is_taken_or_refused_and_never_a_crash(row, world, callers, admin):
    caller = next(c for c in callers if c.role in row.allowed and c.credential == row.credential)
    attempt = Attempt(row, world, admin)
    for target, data in variants(row, attempt, caller):
        reply = exchange(row, caller, world.ours.name, target, data, attempt.shown)
        assert 200 <= reply.status < 500, f"{target} {json.dumps(data)}"
    world.ours.post("owner", "/team/resume", {})
