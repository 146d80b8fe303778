"""Schemathesis on the OpenAPI document. Each generated request is sent with every kind of token.

`make fuzz` runs it for longer, and with a new seed each time.
"""

import json
import os
from collections import defaultdict

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from ninja.openapi.schema import OpenAPISchema
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from channels_core.teams.team_file import read_yaml
from console.api.root import api
from tests.guards.access_table import ROWS
from tests.guards.callers import Attempt
from tests.guards.sandbox import logged_errors
from tests.guards.world import MEMBER_BY_ROLE, open_world

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
OPERATIONS = [
    (method.upper(), path)
    for path, methods in api.get_openapi_schema()["paths"].items()
    for method in methods
]
_NEED_A_MODEL = ("run", "$study")


@pytest.fixture(scope="module")
def api_world(new_server):
    with open_world(new_server, with_model=False) as opened, requests.Session() as session:
        session.trust_env = False
        opened.session = session
        document = session.get(f"{opened.server.url}/api/v1/openapi.json").json()
        opened.schema = schemathesis.openapi.from_dict(document)
        opened.schema.config.generation.update(with_security_parameters=False)
        yield opened
        assert not logged_errors(opened.server)


def real_parameters(api_world, method, path):
    """Things that exist, from the operation's row in access.txt. Made-up ids find only 404."""
    wanted = path.split("/")
    for row in ROWS:
        parts = row.target.partition("?")[0].split("/")
        pairs = list(zip(wanted, parts, strict=False))
        fits = len(parts) == len(wanted) and all(a == b or a.startswith("{") for a, b in pairs)
        if fits and row.verb == method and not any(word in row.target for word in _NEED_A_MODEL):
            return {
                name.strip("{}"): getattr(api_world, part[1:])() if part.startswith("$") else part
                for name, part in pairs
                if name.startswith("{")
            }
    return {}


def pin(case, api_world):
    """Call no other host, wait for nothing, and revoke none of the members' tokens."""
    for part in (case.query, case.body):
        if isinstance(part, dict):
            if "url" in part:
                part["url"] = api_world.sink()
            if "wait" in part:
                part["wait"] = 0
    if str((case.path_parameters or {}).get("token_id")) in map(str, range(100)):
        case.path_parameters["token_id"] = api_world.token()


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
@pytest.mark.slow
def test_responses_keep_to_the_document(api_world, method, path):
    operation, real = api_world.schema[path][method], real_parameters(api_world, method, path)
    modes = schemathesis.GenerationMode
    cases = operation.as_strategy(modes.POSITIVE)
    if operation.body or operation.query:
        cases |= operation.as_strategy(modes.NEGATIVE)

    def call(case, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        response = case.call(
            api_world.server.url, session=api_world.session, headers=headers, timeout=60
        )
        case.validate_response(response, checks=CHECKS)
        return response.status_code

    @settings(
        max_examples=EXAMPLES or 3,
        derandomize=not EXAMPLES,
        phases=[Phase.generate],  # the server's state moves on, so shrinking would mislead
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.booleans())
    def check(case, made_up):
        if real and not made_up:
            case.path_parameters = dict(real)
        pin(case, api_world)
        unrouted = {404} if case.path_parameters and (made_up or not real) else set()
        assert call(case, None) in {401} | unrouted
        for member in MEMBER_BY_ROLE.values():
            assert call(case, api_world.ours.tokens[member]) != 401

    try:
        check()
    finally:
        api_world.ours.post("owner", "/team/resume", {}).raise_for_status()


@pytest.fixture(scope="module")
def document():
    return schemathesis.openapi.from_dict(json.loads(json.dumps(api.get_openapi_schema())))


CALLS = [row for row in ROWS if row.credential == "token" and row.target.startswith("/api/")]


@pytest.mark.parametrize("row", [row for row in CALLS if "webhook" not in row.allowed], ids=str)
def test_a_call_that_succeeds_responds_as_the_document_says(row, world, callers, document):
    """Generated requests seldom get as far as some calls' success."""
    caller = next(c for c in callers if c.role in row.allowed and c.credential == "token")
    target, body = Attempt(row, world, None).filled(caller)
    response = caller.client.request(row.verb, target, json=read_yaml(body) if body else None)
    world.ours.post("owner", "/team/resume", {})

    assert response.is_success, response.text
    operation = document.find_operation_by_path(row.verb, target.partition("?")[0])
    case = operation.Case(path_parameters={each.name: 1 for each in operation.path_parameters})
    case.validate_response(response, checks=CHECKS)


def test_no_two_schemas_in_the_document_share_a_name(monkeypatch):
    """Ninja would let the later one stand for both."""
    shapes, add = defaultdict(set), OpenAPISchema.add_schema_definitions

    def note(self, definitions):
        for name, shape in definitions.items():
            shapes[name].add((*shape.get("properties", ()), *shape.get("enum", ())))
        add(self, definitions)

    monkeypatch.setattr(OpenAPISchema, "add_schema_definitions", note)
    api.get_openapi_schema()
    assert shapes
    assert not [name for name, seen in shapes.items() if len(seen) > 1]
