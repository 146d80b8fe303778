import re
from contextlib import ExitStack
from ipaddress import ip_network

import httpx
import pytest
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st

from accounts.services.throttle import PER_ADDRESS, _count, _key
from ops.serving.proxies import apply_forwarded_headers

PUBLIC = "https://fivewire.example.com"


@pytest.fixture
def seen(settings):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/24"), ip_network("fd00::/64")]

    def seen(peer, *forwarded_for, proto=None, kind="http"):
        headers = [(b"x-forwarded-for", line.encode("latin-1")) for line in forwarded_for]
        headers += [(b"x-forwarded-proto", proto.encode())] if proto else []
        scope = {"type": kind, "client": [peer, 1], "headers": headers}
        apply_forwarded_headers(scope)
        return scope["client"][0], scope.get("scheme")

    return seen


@pytest.mark.parametrize(
    ("peer", "lines", "caller"),
    [
        ("10.0.0.1", ["192.0.2.7"], "192.0.2.7"),
        ("10.0.0.1", ["192.0.2.7, 10.0.0.2"], "192.0.2.7"),
        ("10.0.0.1", ["192.0.2.1", "192.0.2.7:4711"], "192.0.2.7"),
        ("::ffff:10.0.0.1", ["[2001:db8::1]:4711"], "2001:db8::1"),
        ("fd00::1", ["2001:db8::1"], "2001:db8::1"),
        ("10.0.0.1", ["192.0.2.7, unknown"], "10.0.0.1"),
        ("10.0.0.1", [], "10.0.0.1"),
    ],
)
def test_the_caller_is_the_nearest_address_that_is_no_proxy(seen, peer, lines, caller):
    assert seen(peer, *lines)[0] == caller


@given(claim=st.text(st.characters(codec="latin-1")) | st.ip_addresses().map(str))
def test_nothing_that_a_caller_claims_is_believed(seen, claim):
    assert seen("192.0.2.7", claim, proto="https") == ("192.0.2.7", None)
    assert seen("10.0.0.1", f"{claim}, 192.0.2.7")[0] == "192.0.2.7"


def test_sockets_get_their_caller_and_scheme_too(seen):
    assert seen("10.0.0.1", "192.0.2.7", proto="https", kind="websocket") == ("192.0.2.7", "wss")


def use_up_attempts(address):
    with transaction.atomic():
        for _ in range(PER_ADDRESS):
            _count(_key("from", address), 99)


def test_one_callers_guesses_do_not_lock_out_another_behind_the_proxy(own_server):
    server = own_server(FIVEWIRE_TRUSTED_PROXIES="127.0.0.1").start()
    team = server.new_team()
    server.run(use_up_attempts, "192.0.2.7")
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        csrf = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get("/sign-in/").text)[1]
        form = {"csrfmiddlewaretoken": csrf, "team": team.name, "name": "owner", "password": "x"}

        def guess(address):
            return browser.post("/sign-in/", data=form, headers={"X-Forwarded-For": address})

        assert guess("192.0.2.7").status_code == 429
        assert "Too many" not in guess("192.0.2.8").text


@pytest.mark.parametrize("trusted", ["", "127.0.0.1"])
def test_only_a_trusted_proxys_word_causes_a_redirect(own_server, trusted):
    server = own_server(FIVEWIRE_PUBLIC_URL=PUBLIC, FIVEWIRE_TRUSTED_PROXIES=trusted).start()
    server.new_team()

    def get(path, **headers):
        return httpx.get(server.url + path, headers=headers, trust_env=False)

    plain = {"X-Forwarded-Proto": "http"}
    for response in (get("/sign-in/"), get("/sign-in/", host="fivewire.example.com")):
        assert response.status_code == 200
        assert response.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert get("/healthz", **plain).status_code == get("/readyz", **plain).status_code == 200
    location = get("/sign-in/", **plain).headers.get("Location")
    assert location == (f"{PUBLIC}/sign-in/" if trusted else None)


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:9000", "http://localhost:9000", 302),
        ("localhost:9000", "http://localhost:9001", 403),
        ("fivewire.example.com", PUBLIC, 302),
        ("fivewire.example.com", "http://fivewire.example.com", 403),
    ],
)
def test_forms_work_at_the_public_url_and_through_a_tunnel(behind_tls, host, origin, status):
    token = "t" * 32
    headers = {"Host": host, "Origin": origin, "Cookie": f"csrftoken={token}", "X-CSRFToken": token}
    response = httpx.post(f"{behind_tls.url}/sign-out/", headers=headers, trust_env=False)
    assert response.status_code == status


@pytest.fixture(scope="module")
def behind_tls(new_server):
    with ExitStack() as stack:
        yield new_server(stack, FIVEWIRE_PUBLIC_URL=PUBLIC).start()


def test_the_deployment_checks_pass_only_with_https(own_server):
    check = ("check", "--deploy", "--fail-level", "WARNING")

    assert "no issues" in own_server(FIVEWIRE_PUBLIC_URL=PUBLIC).manage(*check).stdout
    assert "security.W012" in own_server().manage(*check, check=False).stderr


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("FIVEWIRE_TRUSTED_PROXIES", "proxy", "addresses or networks"),
        ("FIVEWIRE_TRUSTED_PROXIES", "0.0.0.0/0", "cannot be everyone"),
        ("FIVEWIRE_LOG_FORMAT", "xml", "'text' or 'json'"),
        ("FIVEWIRE_METRICS_TOKEN", "short", "32 characters"),
        ("FIVEWIRE_DATABASE_CONNECTIONS", "3", "from 16 up"),
    ],
)
def test_a_wrong_setting_is_named(own_server, variable, value, cause):
    refusal = own_server(**{variable: value}).manage("verify", "shop", check=False).stderr

    assert variable in refusal
    assert cause in refusal
    assert "Traceback" not in refusal
