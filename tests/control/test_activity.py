from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels_core.errors import Forbidden, Invalid
from channels_core.log.history import head_seq
from control.gate.masking import masked
from control.models import Activity
from control.selectors import recent_activity
from control.services import activity
from tests.control.helpers import gate

SECRET = "Zq8xV3kLm9Pw2Rt7Yb4N"


def calls(shop, reader="viewer", **page):
    return recent_activity(shop.roster, shop.actor(reader), "backend", **page)


def test_calls_and_denials_are_kept_outside_the_log(shop):
    head = head_seq(shop.team.pk)
    gate(shop, "backend", input={"old": "a\0"}, paths=["a.py"])
    gate(shop, "backend", "Bash", input="fivewire-server token shop owner")

    denied, allowed = calls(shop, "backend")
    assert (denied["tool"], denied["decision"], denied["cause"]) == ("Bash", "deny", "tripwire")
    assert (allowed["input"], allowed["paths"]) == ('{"old": "a\ufffd"}', ["a.py"])
    assert calls(shop, before=denied["id"]) == [allowed]
    assert head_seq(shop.team.pk) == head
    with pytest.raises(Forbidden):
        calls(shop, "lead")


def test_only_the_latest_calls_are_kept(shop, monkeypatch):
    monkeypatch.setattr(activity, "KEPT", 10)
    for _ in range(100):
        gate(shop, "backend", input={"files": ["word " * 1000] * 100})
    assert [len(row.input) < 3000 for row in Activity.objects.all()] == [True] * 10


@pytest.mark.parametrize(
    "given_input",
    [
        f"export AWS_SECRET_ACCESS_KEY={SECRET}",
        f"curl -H 'Authorization: Basic {SECRET}' -u me:{SECRET} x",
        f"psql postgres://me:{SECRET}@db/shop",
        f"tool --api-key {SECRET}",
        f'echo \'{{"password": "two {SECRET}"}}\'',
        f"echo fw_human_{SECRET} ghp_{SECRET} sk-ant-{SECRET}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET}\n-----END RSA PRIVATE KEY-----",
        {"headers": {"X-Api-Key": SECRET}, "credentials": {"value": SECRET}},
        {"command": ["login", "--password", SECRET]},
    ],
)
def test_secrets_are_masked_before_they_are_stored(shop, given_input):
    gate(shop, "backend", "Bash", input=given_input)
    stored = Activity.objects.get().input
    assert SECRET not in stored
    assert "[masked]" in stored


def test_ordinary_input_is_left_alone():
    call = {"command": "pytest -k token tests/task-runner-configuration.py", "max_tokens": 5}
    assert masked(call, 2000) == call


@given(st.integers(0, 120))
def test_cutting_never_shows_part_of_a_secret(padding):
    assert SECRET[:2] not in masked(f"{'a' * padding} https://me:{SECRET}@host", 200)


def test_input_that_is_nested_too_deeply_is_refused(shop):
    nested = []
    for _ in range(70):
        nested = [nested]
    with pytest.raises(Invalid, match="nested"):
        gate(shop, "backend", input=nested)


def test_too_many_values_or_too_much_of_paths_is_refused(shop):
    assert gate(shop, "backend", input={"rows": [0] * 99_999})["decision"] == "allow"
    with pytest.raises(Invalid, match="100,000 values"):
        gate(shop, "backend", input={"rows": [0] * 100_000})
    with pytest.raises(Invalid, match=r"paths.*262,144 characters"):
        gate(shop, "backend", paths=["a/" * 2000] * 70)


@pytest.fixture
def home(settings, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    settings.HOME = Path("/home/ada/.fivewire")


@pytest.mark.usefixtures("home")
@pytest.mark.parametrize(
    "command",
    [
        "sqlite3 /home/ada/.fivewire/fivewire.sqlite3",
        "ls ~/.fivewire",
        'cat "${HOME}"//./.Fivewire/secret-key',
        "ls $FIVEWIRE_HOME",
        ".venv/bin/python manage.py  'token' shop owner",
        ["fivewire-server", "loginlink", "shop", "owner"],
        "cat ~/.config/fivewire/login.json",
        "fivewire resume backend",
        "fivewire approve 12",
        "cd shop && .venv/bin/fivewire decline 12 --reason no",
        "fivewire run 'Spend the budget'",
        "fivewire tail lead",
        "cat ~/.local/state/fivewire/connections/codex-0a1b/connection.json",
        "fivewire send lead goal Stop --login",
    ],
)
def test_the_tripwire_denies_what_names_the_data_folder_or_credentials(shop, command):
    assert gate(shop, "backend", "Bash", input={"command": command})["cause"] == "tripwire"


@pytest.mark.usefixtures("home")
@pytest.mark.parametrize(
    "command",
    ["ls ~/.fivewire-notes", "python manage.py tokenize", "fivewire send lead info pause", "ls ~"],
)
def test_the_tripwire_lets_the_rest_through(shop, command):
    assert gate(shop, "backend", "Bash", input={"command": command})["decision"] == "allow"


@pytest.mark.parametrize("text", ["rm -r $(pwd)/data", "**/data/*.csv", "ls ~/data", "ls ./data"])
def test_a_data_folder_at_the_root_is_not_seen_in_longer_paths(shop, settings, text):
    settings.HOME = Path("/data")
    assert gate(shop, "backend", "Bash", input=text)["decision"] == "allow"
    assert gate(shop, "backend", "Bash", input=f"{text} >/data/x")["cause"] == "tripwire"


@pytest.mark.usefixtures("home")
def test_the_tripwire_covers_reads_unless_it_is_turned_off(shop):
    paths = ["/home/ada/shop/../.fivewire/secret-key"]
    assert gate(shop, "backend", "Read", paths=paths)["cause"] == "tripwire"
    assert gate(shop, "backend", "Read", input={"file_path": paths[0]})["cause"] == "tripwire"
    shop.apply(gate={"tripwire": "off"})
    assert gate(shop, "backend", "Read", paths=paths)["decision"] == "allow"
