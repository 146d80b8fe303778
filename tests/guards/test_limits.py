"""Each limit in docs/limits.md, at it and just past it, on a server whose memory is capped."""

import gzip
import io
import itertools
import json
import zipfile

import httpx
import pytest

from tests.alerts.formats.bodies import sarif
from tests.guards.sandbox import ROOT
from tests.guards.sizes import ALERT, KIB, MEMORY_MEGABYTES, MIB, NOTE, in_chunks, padded
from tests.support.control import request_tool

pytestmark = pytest.mark.any_database


@pytest.fixture(scope="module")
def importer(server):
    team = server.new_team()
    with httpx.Client(trust_env=False, timeout=60) as client:
        client.get(server.manage("loginlink", team.name, "owner").stdout.strip())

        def preview(content):
            return client.post(
                f"{server.url}/teams/{team.name}/audit/import/",
                data={"team": "past"},
                files={"files": ("upload.json", content)},
                headers={"X-CSRFToken": client.cookies["csrftoken"]},
            )

        yield preview


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def agent(path, make):
    return lambda team, size: post(team, "backend", path, make(size))


def alerts(make):
    return lambda team, size: post(team, "ci", "/alerts", make(size))


def human(path, make):
    return lambda team, size: post(team, "owner", path, make(size))


def post(team, member, path, body):
    if isinstance(body, dict | list):
        return team.post(member, path, body)
    return team.post(member, path, content=body)


def team_file(tail):
    def put(team, size):
        start = f"team: {team.name}\nmembers: {{owner: {{type: human, role: admin}}}}\n"
        body = {"yaml": start + tail(size, len(start))}
        return team.server.call(team.tokens["owner"], "PUT", "/team/file", json=body)

    return put


def mcp(team, size):
    return team.post(
        "backend",
        f"{team.server.url}/mcp",
        content=padded({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, size),
        headers={"Accept": "application/json", "Content-Type": "application/json"},
    )


def sign_in(team, size):
    secret = "c" * 32
    headers = {"Cookie": f"csrftoken={secret}", "X-CSRFToken": secret}
    return team.server.call(
        None, "POST", f"{team.server.url}/sign-out/", headers, content=b"x" * size
    )


def leases(team, count):
    for start in range(0, count, 100):
        names = [f"n{number}" for number in range(start, min(count, start + 100))]
        response = team.post("backend", "/leases", {"names": names})
    return response


def review(team, count):
    order = {"to": "frontend", "kind": "instruction", "body": "x"}
    refused = team.post("backend", "/messages/batch", {"messages": [order] * 1000}).json()
    seqs = [*(verdict["seq"] for verdict in refused["results"]), 1][:count]
    return team.post("owner", "/review", {"action": "confirm", "seqs": seqs})


def junit(depth):
    return "<testsuite>" * (depth - 1) + '<testcase name="t"/>' + "</testsuite>" * (depth - 1)


def dense_report(values):
    start = json.dumps(sarif())[:-1] + ', "more": ['
    return start + "0," * (values - sum(map(start.count, "{[,"))) + "0]}"


def study(size):
    return {"file": (ROOT / "trials/studies/example.yaml").read_text().ljust(size, "#")}


def gate_input(value):
    return {"tool": "Read", "input": {"value": value}}


def paths(characters):
    sizes = [characters // 256] * 255 + [characters // 256 + characters % 256]
    return {"tool": "Read", "paths": ["p" * size for size in sizes]}


# The limit, how the refusal names it, and a request of a given size.
LIMITS = {
    "body": (256 * KIB, "256 KiB", agent("/messages", lambda n: NOTE | {"body": "x" * n})),
    "key": (200, "200", agent("/messages", lambda n: NOTE | {"key": "k" * n})),
    "batch": (1000, "1,000", agent("/messages/batch", lambda n: {"messages": [NOTE] * n})),
    "acks": (10_000, "10000", agent("/acks", lambda n: {"seqs": [1] * n})),
    "request": (8 * MIB, "8 MiB", agent("/messages", lambda n: padded(NOTE, n))),
    "chunked request": (8 * MIB, "8 MiB", agent("/messages", lambda n: in_chunks(padded(NOTE, n)))),
    "request to Django": (8 * MIB, "8 MiB", agent("/work", lambda n: padded({"title": "t"}, n))),
    "request with no credential": (64 * KIB, "64 KiB", sign_in),
    "MCP request": (4 * MIB, "4 MiB", mcp),
    "page of history": (1000, "1000", lambda t, n: t.get("owner", "/members/ci/messages", limit=n)),
    "search": (200, "200", lambda team, n: team.get("owner", "/search", q="x" * n)),
    "replay": (10**6, "1000000", human("/replay", lambda n: {"most": n})),
    "gate values": (100_000, "100,000", agent("/gate", lambda n: gate_input([0] * (n - 1)))),
    "gate depth": (64, "64", agent("/gate", lambda n: gate_input(nested(n - 1)))),
    "gate paths": (1000, "1000", agent("/gate", lambda n: {"tool": "Read", "paths": ["p"] * n})),
    "gate path text": (256 * KIB, "262,144", agent("/gate", paths)),
    "leases": (500, "500", leases),
    "pilot": (180, "180d", human("/pilots", lambda n: {"period": f"{n}d", "replace": True})),
    "judged periods": (200, "200", human("/judge", lambda n: {"periods": n})),
    "cases": (1000, "1000", review),
    "lease time": (86400, "1d", agent("/leases", lambda n: {"names": ["n"], "ttl": f"{n}s"})),
    "upload": (25 * MIB, "25 MB", alerts(lambda n: padded(ALERT, n))),
    "chunked upload": (25 * MIB, "25 MB", alerts(lambda n: in_chunks(padded(ALERT, n)))),
    "form upload": (2 * MIB, "2 MB", alerts(lambda n: b"payload=" + padded(ALERT, n - 8))),
    "XML depth": (100, "100", alerts(junit)),
    "JSON values": (
        4_000_000,
        "4,000,000",
        alerts(dense_report),
    ),
    "labels": (64, "64", alerts(lambda n: ALERT | {"labels": {f"l{i}": "v" for i in range(n)}})),
    "label name": (200, "200", alerts(lambda n: ALERT | {"labels": {"l" * n: "v"}})),
    "label value": (1000, "1000", alerts(lambda n: ALERT | {"labels": {"l": "v" * n}})),
    "team file": (MIB, "1 MiB", team_file(lambda n, used: "#" * (n - used))),
    "study file": (64 * KIB, "64 KiB", human("/studies/estimate", study)),
    "name": (64, "64", human("/webhooks", lambda n: {"name": "n" * n, "kind": "github"})),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_request_at_a_limit_works_and_one_past_it_learns_the_limit(team, name):
    limit, words, request = LIMITS[name]
    under = request(team, limit)
    assert under.status_code < 400, under.text
    over = request(team, limit + 1)
    assert over.status_code in (409, 413, 422), over.text[:300]
    assert words in over.json()["detail"]


def history(entries, speakers=2, content="x"):
    said = [
        {"name": f"s{n % speakers}", "role": "user", "content": content} for n in range(entries)
    ]
    return json.dumps(said).encode()


def zipped(*files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, blocks in enumerate(files):
            with archive.open(f"{number}.json", "w") as file:
                file.writelines(blocks)
    return packed.getvalue()


def deep_history(depth):
    return json.dumps([{"name": "a", "role": "user", "content": "x", "more": nested(depth - 2)}])


IMPORT_LIMITS = {
    "entries": (100_000, "100,000", history),
    "speakers": (1000, "1,000", lambda n: history(n, n)),
    "depth": (100, "100", deep_history),
    "unpacked": (50 * MIB, "50 MiB", lambda n: zipped([history(2).ljust(n)])),
}


@pytest.mark.parametrize("name", IMPORT_LIMITS)
@pytest.mark.slow
def test_an_import_at_a_limit_is_read_and_one_past_it_learns_the_limit(team, importer, name):
    limit, words, make = IMPORT_LIMITS[name]
    under, over = importer(make(limit)), importer(make(limit + 1))
    assert under.status_code == 200, under.text
    assert over.status_code in (413, 422)
    assert words in over.text


def test_a_zip_that_unpacks_past_the_memory_cap_is_refused(team, importer):
    response = importer(zipped(itertools.repeat(bytes(MIB), MEMORY_MEGABYTES)))
    assert (response.status_code, "50 MiB" in response.text) == (413, True)


ALIASES = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
ENTITIES = (
    '<!DOCTYPE t [<!ENTITY e0 "x">'
    + "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 9}">' for n in range(1, 12))
    + ']><testsuite name="&e11;"/>'
)
OUTSIDE_ENTITY = '<!DOCTYPE t [<!ENTITY e SYSTEM "absent.txt">]><testsuite>&e;</testsuite>'
BOMBS = {
    "YAML aliases": ("200,000", team_file(lambda *_: ALIASES)),
    "deep YAML": ("20 deep", team_file(lambda *_: "a: " + "[" * 500_000)),
    "XML entities": ("DTD", alerts(lambda _: ENTITIES)),
    "an outside XML entity": ("DTD", alerts(lambda _: OUTSIDE_ENTITY)),
    "deep JSON message": ("nested", agent("/messages", lambda _: "[" * 8 * MIB)),
    "deep JSON to Django": ("nested", agent("/work", lambda _: "[" * 8 * MIB)),
    "deep JSON alert": ("nested", alerts(lambda _: "[" * MIB)),
    "a long number": ("digits", agent("/acks", lambda _: f'{{"seqs": [{"9" * 4 * MIB}]}}')),
    "many small alerts": ("250,000", alerts(lambda _: [ALERT] * 250_001)),
    "many empty objects": ("1,000", agent("/messages/batch", lambda _: {"messages": [{}] * 10**6})),
    "many wrong acks": ("10000", agent("/acks", lambda _: {"seqs": [None] * 10**6})),
    "many wrong paths": ("1000", agent("/gate", lambda _: {"tool": "t", "paths": [0] * 10**6 * 2})),
    "many wrong leases": ("at most", agent("/leases", lambda _: {"names": [0] * 10**6 * 2})),
    "many wrong cases": (
        "1000",
        human("/review", lambda _: {"action": "confirm", "seqs": [0] * 10**6 * 2}),
    ),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_request_that_would_grow_huge_is_refused_with_the_cause(team, name):
    words, request = BOMBS[name]
    response = request(team, None)
    assert response.status_code in (413, 422)
    assert words in response.json()["detail"]


@pytest.mark.parametrize(("member", "path"), [("ci", "/alerts"), ("backend", "/messages")])
def test_a_compressed_body_is_never_unpacked(team, member, path):
    packed = gzip.compress(padded(ALERT if member == "ci" else NOTE, 30 * MIB), 1)
    response = team.post(member, path, content=packed, headers={"Content-Encoding": "gzip"})
    assert response.status_code == 422


def test_long_titles_and_bodies_of_alerts_are_cut(team):
    team.post("ci", "/alerts", ALERT | {"title": "t" * 301, "body": "b" * 16_001})
    [listed] = team.get("owner", "/alerts").json()["alerts"]
    alert = team.get("owner", f"/alerts/{listed['id']}").json()
    assert (alert["title"], alert["body"]) == ("t" * 299 + "…", "b" * 15_999 + "…")


def test_an_agent_may_have_twenty_requests_pending(team):
    responses = [request_tool(team, f"command {number}") for number in range(21)]
    assert [response["cause"] for response in responses] == ["approval"] * 20 + ["declined"]
    assert "20" in responses[-1]["reason"]


def test_a_call_too_long_for_a_human_to_read_is_declined(team):
    under, over = request_tool(team, "x" * 255 * KIB), request_tool(team, "x" * 256 * KIB)
    assert (under["cause"], over["cause"]) == ("approval", "declined")
    assert "256 KiB" in over["reason"]


def test_an_agent_past_its_rate_learns_how_long_to_wait(server):
    team = server.new_team(limits={"messages_per_minute": 2})
    responses = [team.post("backend", "/messages", NOTE) for _ in range(3)]
    assert [response.status_code for response in responses] == [201, 201, 429]
    assert "2 messages a minute" in responses[-1].json()["detail"]
    assert int(responses[-1].headers["Retry-After"]) > 0
