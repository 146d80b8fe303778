import csv
import io
import time

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.export_format import verify_export
from audit.selectors.log import export_log
from channels_core.errors import Invalid
from channels_core.log.verification import verify_log
from channels_core.models import LogRow


def exported(shop, format="jsonl"):
    return b"".join(export_log(shop.roster, shop.actor("viewer"), format)).decode("utf-8-sig")


@pytest.fixture
def lines(shop):
    for body in ("pay 10", "한글\u2028\r\n"):
        shop.send("lead", "backend", "info", body)
    return exported(shop).split("\n")[:-1]


def test_an_export_verifies_against_the_teams_head(shop, lines):
    head = verify_log(shop.team).head

    assert verify_export(lines, head) == (3, head, "", "")
    assert "no entry has the hash" in verify_export(lines, "00" * 32).fault


def test_an_earlier_head_vouches_for_nothing_after_it(shop, lines):
    noted = verify_log(shop.team).head
    shop.send("owner", "lead", "goal", "Pay 99")

    for result in verify_log(shop.team, noted), verify_export(exported(shop).split("\n"), noted):
        assert not result.fault
        assert "that of entry 3. It does not vouch for later entries" in result.caveat


def test_a_row_put_before_the_first_entry_is_found(shop, lines):
    row = LogRow.objects.filter(team=shop.team, seq=2).values().get()
    LogRow.objects.create(**row | {"seq": 0, "sender": "owner"})

    assert verify_log(shop.team).fault == "there are entries before the first"


@pytest.mark.parametrize(
    "floor", ['{"seq":1,"hash":"x","kept":{}}', '{"seq":1,"hash":"","kept":3}']
)
def test_a_malformed_start_is_refused_with_its_cause(lines, floor):
    with pytest.raises(Invalid, match="malformed"):
        verify_export([lines[0].replace("null", floor), *lines[1:]])


def test_a_changed_or_cut_export_does_not(lines):
    assert "entry 2" in verify_export([line.replace("pay 10", "pay 99") for line in lines]).fault
    assert "head" in verify_export(lines[:-2] + lines[-1:]).fault
    with pytest.raises(Invalid, match="cut short"):
        verify_export(lines[:-1])


@given(line=st.integers(0, 4), place=st.integers(0, 300), character=st.sampled_from('0"x[,'))
def test_no_damage_to_an_entry_passes(lines, line, place, character):
    damaged = list(lines)
    place %= len(lines[line])
    damaged[line] = lines[line][:place] + character + lines[line][place + 1 :]
    try:
        fault = verify_export(damaged).fault
    except Invalid as error:
        fault = error.detail

    assert bool(fault) == (damaged != lines)


@pytest.mark.parametrize("body", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1", "＝1"])
def test_a_body_is_never_a_formula_in_csv(shop, body):
    shop.send("lead", "backend", "info", body)

    [row] = csv.DictReader(io.StringIO(exported(shop, "csv")))
    assert (row["body"], row["sender"]) == (f"'{body}", "lead")


def test_a_download_verifies_offline_as_windows_would_save_it(team, tmp_path):
    team.send("lead", "backend", "info", "한글")
    file = tmp_path / "log.jsonl"
    file.write_text(team.get("viewer", "/export").text, "utf-8-sig", newline="\r\n")
    head = team.server.manage("verify", team.name).stdout.split()[-1]

    assert "is whole" in team.server.manage("verifyexport", file, "--head", head).stdout
    assert team.server.manage("export", team.name).stdout == file.read_text("utf-8-sig")
    assert team.get("lead", "/export").status_code == 403


def test_a_download_is_read_from_the_log_at_its_readers_pace(team):
    batch = {"messages": [{"to": "backend", "kind": "info", "body": "x" * 20_000}] * 300}
    for _ in range(5):
        team.post("lead", "/messages/batch", batch).raise_for_status()
    headers = {"Authorization": f"Bearer {team.tokens['viewer']}"}

    with httpx.stream("GET", f"{team.server.url}/api/v1/export", headers=headers) as download:
        time.sleep(1.5)
        team.send("lead", "backend", "info", "sent during the download")

        assert b"sent during the download" in download.read()
