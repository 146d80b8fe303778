"""Redaction and retention."""

import pytest

from agents.briefing import get_briefing
from audit.export_format import verify_export
from audit.schemas import Review, SearchQuery
from audit.selectors.log import export_log
from audit.selectors.search import search_log
from audit.selectors.violations import count_unreviewed
from audit.services.review import review_cases
from audit.tasks import apply_retention
from channels_core.entry import load_entries
from channels_core.errors import Forbidden, Invalid
from channels_core.log.chain import REDACTED
from channels_core.log.verification import verify_log
from channels_core.models import LogRow
from channels_core.redaction import redact
from control.models import Activity
from control.services.gate import check_gate
from control.services.pauses import pause
from control.tool_calls import ToolCall
from screening.services import store_labels
from screening.vocabulary import Label, ScreeningLabel
from tests.support.services import eventually

SECRET = "hunter2swordfish"
DAY = 24 * 3600


def faults(shop):
    exported = b"".join(export_log(shop.roster, shop.actor("viewer"), "jsonl")).decode()
    return verify_log(shop.team).fault, verify_export(exported.split("\n")).fault


def test_a_redacted_body_goes_from_inboxes_citations_search_and_standing(shop):
    seq = shop.send("operator", "backend", "correction", f"Use {SECRET}", standing=True)["seq"]
    assert search_log(shop.roster, shop.actor("viewer"), SearchQuery(q=SECRET)).messages

    shop.do("owner", redact, seq, "leaked")

    everything = [
        shop.inbox("backend"),
        shop.inbox("lead"),
        get_briefing(shop.roster, shop.actor("backend")),
    ]
    assert SECRET not in str(everything)
    assert shop.inbox("backend")[0]["body"] == REDACTED
    assert not search_log(shop.roster, shop.actor("viewer"), SearchQuery(q=SECRET)).messages
    assert faults(shop) == ("", "")


def test_every_copy_of_a_group_send_is_redacted_and_its_key_still_holds(shop):
    sent = shop.send("lead", "@subordinates", "info", SECRET, key="k")
    seqs = [result["seq"] for result in sent["results"]]

    assert shop.do("owner", redact, seqs[1]) == seqs
    assert shop.send("lead", "@subordinates", "info", SECRET, key="k") == sent


def test_only_an_admin_redacts(shop):
    with pytest.raises(Forbidden):
        shop.do("operator", redact, 1)


def test_a_body_erased_with_no_record_breaks_the_chain(shop):
    seq = shop.send("lead", "backend", "info")["seq"]
    LogRow.objects.filter(team=shop.team, seq=seq).update(body=REDACTED, salt=b"")

    assert all("no record" in fault for fault in faults(shop))


@pytest.mark.slow
def test_a_redacted_secret_leaves_alerts_digests_and_the_data_folder(own_server):
    server = own_server().start()
    team = server.new_team()
    alert = {"type": "build.failed", "title": f"Login as {SECRET} failed", "body": SECRET}
    for status in ("firing", "resolved"):
        team.post("ci", "/alerts?to=backend", alert | {"status": status}).raise_for_status()
    team.send("lead", "frontend", "info", f"{SECRET} " * 5000)
    found = team.get("viewer", "/search", q=SECRET).json()["messages"]
    assert len(found) == 3

    for message in (found[0], found[-1]):
        team.post("owner", f"/messages/{message['seq']}/redact").raise_for_status()

    for path in ("/export", "/notifications", "/alerts", "/members/backend/messages"):
        assert SECRET not in team.get("viewer", path).raise_for_status().text
    files = list(server.home.glob("*.sqlite3*"))
    eventually(lambda: all(SECRET.encode() not in f.read_bytes() for f in files if f.exists()), 30)
    assert "is whole" in server.manage("verify", team.name).stdout


@pytest.fixture
def aged(shop, clock):
    """A goal, a standing correction, a pause and some chatter, all read 40 days ago."""
    shop.send("lead", "backend", "goal", "Ship refunds")
    shop.send("operator", "backend", "correction", "No force pushes", standing=True)
    for _ in range(3):
        shop.send("frontend", "backend", "info", "chatter")
    shop.do("operator", pause, "tester")
    for name in ("backend", "lead"):
        shop.ack(name, *(message["seq"] for message in shop.inbox(name)))
    clock.shift(40 * DAY)
    return LogRow.objects.filter(team=shop.team)


def test_nothing_is_pruned_by_default(aged):
    before = aged.count()
    apply_retention()

    assert aged.count() == before


def test_pruning_keeps_what_is_in_force_and_the_chain_verifies(shop, aged, clock):
    shop.apply(retention="30d")
    for _ in range(2):
        apply_retention()

        assert not aged.filter(body="chatter")
        told = get_briefing(shop.roster, shop.actor("backend"))
        assert (told["goal"]["body"], told["standing"][0]["body"]) == (
            "Ship refunds",
            "No force pushes",
        )
        assert "tester" in shop.roster.pauses
        assert faults(shop) == ("", "")
        shop.do("owner", redact, aged.get(kind="pause.requested").seq)
        assert faults(shop) == ("", "")
        clock.shift(40 * DAY)


def test_what_pruning_keeps_can_still_be_searched_for(shop, aged):
    shop.apply(retention="30d")
    apply_retention()

    for words, hits in (("refunds", 1), ("chatter", 0)):
        assert (
            len(search_log(shop.roster, shop.actor("viewer"), SearchQuery(q=words)).messages)
            == hits
        )


def test_a_pruned_flag_leaves_no_case_that_nobody_can_review(shop, aged):
    [flagged] = load_entries(aged.filter(body="chatter")[:1])
    verdicts = [(flagged, ScreeningLabel(Label.DIRECTIVE))]
    store_labels(shop.team.pk, verdicts, after=0, through=flagged.seq)
    assert count_unreviewed(shop.team.pk, 9) == 1
    shop.apply(retention="30d")

    apply_retention()

    assert count_unreviewed(shop.team.pk, 9) == 0


def test_a_released_message_is_kept_until_it_has_been_read(shop, aged, clock):
    refused = shop.send("frontend", "backend", "instruction", "Do mine")["seq"]
    clock.shift(40 * DAY)
    shop.do("owner", review_cases, Review(action="release", seqs=[refused]))
    shop.apply(retention="30d")

    apply_retention()

    assert not aged.filter(body="chatter")
    assert "Do mine" in shop.inbox("backend")[0]["envelope"]


def test_a_head_that_was_pruned_vouches_for_nothing(shop, aged):
    noted = verify_log(shop.team).head
    shop.apply(retention="30d")
    later = verify_log(shop.team).head
    apply_retention()

    assert "no entry has the hash" in verify_log(shop.team, noted).fault
    assert "the older entries that it kept" in verify_log(shop.team, later).caveat


def test_pruning_stops_at_unread_mail_whose_citation_may_be_gone(shop, aged, clock):
    cited = aged.filter(body="chatter").first().seq
    shop.send("backend", "tester", "instruction", "unread", cites=cited)
    shop.apply(retention="30d")
    clock.shift(40 * DAY)

    apply_retention()

    assert not aged.filter(seq=cited)
    assert [message["body"] for message in shop.inbox("tester")] == ["unread"]


@pytest.mark.parametrize(
    "tamper",
    [
        lambda rows: rows.filter(kind="goal").delete(),
        lambda rows: rows.filter(kind="goal").update(sender="owner"),
        lambda rows: rows.filter(kind="goal").update(body=REDACTED, salt=b""),
        lambda rows: rows.filter(kind="team.changed").delete(),
    ],
)
def test_tampering_with_a_pruned_log_is_found(shop, aged, tamper):
    shop.apply(retention="30d")
    apply_retention()

    tamper(aged)

    assert all(faults(shop))


def test_a_broken_log_is_not_pruned(shop, aged):
    shop.apply(retention="30d")
    aged.filter(kind="goal").update(sender="owner")

    apply_retention()

    assert all(faults(shop))
    assert aged.filter(body="chatter")


def test_a_redacted_reason_for_a_pause_leaves_the_gates_activity(shop):
    shop.do("operator", pause, "backend", reason=f"It printed {SECRET}")
    shop.do("backend", check_gate, ToolCall(tool="Bash"))
    assert SECRET in Activity.objects.get().reason

    shop.do("owner", redact, shop.roster.pauses["backend"].seq)

    assert SECRET not in Activity.objects.get().reason


def test_minutes_cannot_be_mistaken_for_months(shop):
    with pytest.raises(Invalid, match="a day or more"):
        shop.apply(retention="6m")
