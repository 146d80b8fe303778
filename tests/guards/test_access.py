"""Every row of access.txt, asked by every kind of caller."""

import re
from string import Template

import pytest
from django.urls import Resolver404
from django.utils.html import strip_tags

from tests.guards import remote_calls
from tests.guards.access_table import ROWS, covered_by, list_routes
from tests.guards.callers import Attempt, Caller
from tests.guards.world import MEMBER_BY_ROLE, OURS, PRIVATE

AT_WORK_MEANWHILE = re.compile(r"fivewire|r\d+-\w+")  # the harness, and the agents of runs


def refusals(row, caller, world):
    """The statuses that would be a right refusal; none if the caller is allowed."""
    names_our_thing = not world.ANY_TEAMS.issuperset(row.words)
    if caller.cross_site:
        return {403}
    if caller.credential != row.credential:
        return {401}
    if caller.role not in row.allowed:
        if caller.role not in MEMBER_BY_ROLE or row.allowed.isdisjoint(
            MEMBER_BY_ROLE
        ):  # it is no credential here
            return {401}
        # An agent need not be told whether another's thing exists.
        return {403, 404, 409} if "owner" in row.allowed and names_our_thing else {403}
    if caller.foreign and row.credential == "session" and not caller.team_in_url:
        return {401, 404} if row.verb == "REGION" or {"team", "imported"} & {*row.words} else set()
    return {404, 409, 422} if caller.foreign and names_our_thing else set()


def concerns(row, caller, world):
    if caller.cross_site:
        return row.credential == "session" and row.verb != "GET"
    if caller.team_in_url:
        return row.credential == "session" and not world.ANY_TEAMS.issuperset(row.words)
    return True


def find_failures(row, caller, reply, right, world):
    if reply.status not in right if right else not 200 <= reply.status < 400:
        words = " ".join(strip_tags(reply.text).split())
        yield f"{caller.label} got {reply.status}, not {right or 'success'}: {words[:900]}"
    for_its_role = right == {403} and row.credential == "session" and not caller.cross_site
    if for_its_role and not re.search(r"the \w+ role|Only an admin", reply.text):
        yield f"{caller.label} was refused for something other than its role"
    hidden = {*world.secrets}
    if right or caller.foreign:
        hidden.add(OURS)
    elif caller.role == "bystander":
        hidden.add(PRIVATE)
    yield from (f"{caller.label} was shown {each}" for each in hidden if each in reply.text)


@pytest.mark.parametrize("row", [row for row in ROWS if row.credential != "public"], ids=str)
def test_only_those_in_the_table_get_through(row, world, callers, admin):
    expected = [
        (each, refusals(row, each, world)) for each in callers if concerns(row, each, world)
    ]
    attempt, failures = Attempt(row, world, admin), []

    head = world.server.run(remote_calls.head, world.ours.name)
    for caller, right in expected:
        if right or caller.foreign:
            failures += find_failures(row, caller, attempt.by(caller), right, world)
    for sender, kind in world.server.run(remote_calls.logged_since, world.ours.name, head):
        by_a_study = kind in ("run.started", "goal") and "/runs" not in row.target
        a_held_alert = kind == "event" and not row.target.startswith(("/alerts", "/hooks"))
        if not (by_a_study or a_held_alert or AT_WORK_MEANWHILE.fullmatch(sender)):
            failures.append(f"A refused request logged {kind} by {sender}")

    allowed = [caller for caller, right in expected if not (right or caller.foreign)]
    for number, caller in enumerate(allowed):
        attempt = Attempt(row, world, admin) if number else attempt
        failures += find_failures(row, caller, attempt.by(caller), set(), world)
    if row.target.endswith("pause"):
        for team in (world.ours, world.theirs):
            team.post("owner", "/team/resume", {}).raise_for_status()
    assert allowed
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("row", [row for row in ROWS if row.credential == "public"], ids=str)
def test_a_public_route_serves_anyone_and_shows_nothing_of_a_team(row, world):
    nobody = Caller("nobody", "", "", world.visitor(), foreign=True)
    reply = Attempt(row, world, None).by(nobody)
    assert not list(find_failures(row, nobody, reply, set() if row.allowed else {400, 403}, world))


def test_a_page_takes_no_method_that_the_table_leaves_out(world, admin):
    pages = [row for row in ROWS if row.credential != "token" and row.method in ("GET", "POST")]
    listed = {(row.method, *covered_by(row)) for row in pages}
    headers = {"X-CSRFToken": admin.cookies["csrftoken"]}
    accepted = []
    for row in {frozenset(covered_by(row)): row for row in pages}.values():
        path = Template(row.target).safe_substitute(team=world.ours.name, imported=world.imported())
        path = re.sub(r"\$\w+", "1", path)
        for method in ("GET", "POST", "DELETE"):
            if (method, *covered_by(row)) in listed or path.startswith("/api/"):
                continue
            if admin.request(method, path, headers=headers).status_code != 405:
                accepted.append(f"{method} {row.target}")
    assert not accepted


def test_the_table_has_every_route_and_none_that_is_gone():
    there, covered, gone = list_routes(), set(), []
    for row in ROWS:
        try:
            routes = covered_by(row)
        except Resolver404:
            routes = {"nothing"}
        covered |= routes
        if not routes <= there:
            gone.append(str(row))
    missing = sorted(there - covered)
    assert not missing, "Add a row to tests/guards/access.txt for:\n" + "\n".join(missing)
    assert not gone
