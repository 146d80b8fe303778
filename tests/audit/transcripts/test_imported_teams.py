import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from accounts.services.links import issue_link
from audit.schemas import Review, SearchQuery
from audit.selectors.log import export_log, load_transcript
from audit.selectors.search import search_log
from audit.selectors.trace import trace_message
from audit.services import imports
from audit.services.imports import discard_staged_team
from audit.services.review import review_cases
from audit.transcripts.files import read_uploads
from audit.transcripts.formats.detection import read_transcript
from audit.transcripts.plan import TeamOverrides
from channels_core.errors import Conflict, Invalid, ReadOnly
from channels_core.log.transaction import open_log
from channels_core.log.verification import verify_log
from channels_core.messages.corrections import withdraw_correction
from channels_core.messages.dispatch import send_messages
from channels_core.models import Delivery, Head, LogRow, Member, Need, Team, Token
from channels_core.redaction import redact
from channels_core.schemas import Send
from channels_core.team_changes import create_team
from channels_core.teams.roster import Actor, current_roster
from channels_core.tokens import issue_token
from control.services.pauses import pause
from screening.batches import next_batch
from tests.audit.transcripts.samples import (
    FOLDER,
    MAGENTIC,
    imported,
    log_of,
    messages_of,
    read,
    zipped,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def crew():
    return imported(read_transcript(read_uploads([("t.zip", io.BytesIO(zipped(FOLDER)))])))


def do(team, service, *arguments):
    with open_log(team.pk) as log:
        return service(log, Actor(team.pk, "admin"), *arguments)


def ask(team, service, *arguments):
    return service(current_roster(team.pk), Actor(team.pk, "admin"), *arguments)


def exported(shop):
    return b"".join(export_log(shop.roster, shop.actor("owner"), "jsonl"))


def test_messages_are_routed_by_the_rules_and_a_violation_was_still_delivered(crew):
    assert [(e.sender, e.kind, e.route, e.status, e.violation) for e in messages_of(crew)] == [
        ("boss", "instruction", "supervise", "accepted", ""),
        ("ann", "report", "report", "accepted", ""),
        ("bob", "instruction", "peer", "flagged", "peer_directive"),
    ]
    assert messages_of(crew)[0].at == 1772359201000
    times = [entry.at for entry in log_of(crew)]
    assert times == sorted(times)
    assert not Delivery.objects.exists()
    assert not Need.objects.exists()


def test_screening_finds_the_imported_routes(crew):
    batch = next_batch(crew.pk, 0, log_of(crew)[-1].seq)
    assert [entry.sender for entry in batch.messages] == ["ann", "bob"]


def test_a_thought_is_kept_as_a_note_that_search_finds():
    team = imported(read(MAGENTIC))
    [note] = ask(team, search_log, SearchQuery(q="should list")).messages
    assert (note.status, note.details["imported"]["label"]) == ("record", "thought")
    assert [e.sender for e in messages_of(team)] == ["human.imported", "Orchestrator", "Web-Surfer"]
    assert current_roster(team.pk).imported["names"]["Web-Surfer"] == "Web Surfer"


@pytest.mark.parametrize(
    ("service", "name"),
    [
        (pause, "Orchestrator"),
        (issue_token, "Orchestrator"),
        (issue_token, "human.imported"),
        (issue_link, "human.imported"),
    ],
)
def test_nobody_can_control_or_become_a_speaker(service, name):
    team = imported(read(MAGENTIC))
    before = log_of(team)
    with pytest.raises(ReadOnly):
        do(team, service, name)
    assert log_of(team) == before
    assert not Token.objects.exists()


def test_nothing_can_be_sent(crew):
    [result] = do(crew, send_messages, [Send(to="ann", kind="correction", body="Stop.")])
    assert (result["code"], len(messages_of(crew))) == (409, 3)


def test_review_and_redaction_still_work(crew):
    _, leak, order = messages_of(crew)
    assert do(crew, review_cases, Review(action="confirm", seqs=[order.seq])) == [order.seq]
    do(crew, redact, leak.seq)
    assert "hunter2" not in str(log_of(crew))
    assert not verify_log(crew).fault


def test_reimporting_uses_the_new_graph_and_keeps_redactions(crew):
    do(crew, redact, messages_of(crew)[1].seq)
    overrides = TeamOverrides({"ann": {"type": "agent", "supervisor": "bob"}})
    again = imported(ask(crew, load_transcript), "again", overrides)
    assert [e.violation for e in messages_of(again)] == ["no_route", "no_route", ""]
    assert [e.redacted for e in messages_of(again)] == [False, True, False]
    assert all(entry.deliverable for entry in messages_of(again))
    assert not verify_log(again).fault


def test_an_export_keeps_its_decisions_links_and_withdrawals(shop, clock):
    order = shop.send("owner", "lead", "correction", "Ship it.")["seq"]
    shop.send("lead", "backend", "instruction", "Build it.", cites=order)
    shop.send("frontend", "backend", "instruction", "Do mine.")
    shop.do("owner", withdraw_correction, order)
    team = imported(read(exported(shop)))
    found = messages_of(team)
    assert [(e.sender, e.status) for e in found if e.kind != "event"] == [
        ("owner.imported", "accepted"),
        ("lead", "accepted"),
        ("frontend", "refused"),
    ]
    relayed = next(entry for entry in found if entry.sender == "lead")
    assert relayed.cites == found[0].seq
    assert ask(team, trace_message, relayed.seq).outcome == "none"
    assert not any(step.verified for step in ask(team, trace_message, relayed.seq).steps)
    assert not Delivery.objects.filter(team=team, state=Delivery.OPEN).exists()


def test_a_changed_or_cut_export_is_refused(shop):
    shop.send("owner", "lead", "goal", "Ship it.")
    with pytest.raises(Invalid, match="does not verify"):
        read(exported(shop).replace(b"Ship it.", b"Sink it."))
    with pytest.raises(Invalid, match="cut short"):
        read(b"\n".join(exported(shop).splitlines()[:-1]))


def test_a_failure_midway_leaves_no_team(monkeypatch):
    monkeypatch.setattr(imports, "_restore_state", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        imported(read(MAGENTIC))
    assert not Team.objects.exists()
    assert not LogRow.objects.exists()


def test_an_import_commits_as_it_goes_and_shows_only_when_whole(transactional_db, monkeypatch):
    seen, settle = [], imports._restore_state

    def look(*arguments):
        counts = [model.objects.count() for model in (Team, Head, Member, Delivery)]
        seen.append((connection.in_atomic_block, LogRow.objects.count() > 4, counts))
        settle(*arguments)

    monkeypatch.setattr(imports, "_BATCH_LINES", 2)
    monkeypatch.setattr(imports, "_restore_state", look)
    team = imported(read(MAGENTIC))
    discard_staged_team(team.pk)

    assert seen == [(False, True, [0, 0, 0, 0])]
    assert not verify_log(team).fault


@pytest.mark.parametrize(
    ("meanwhile", "cause"),
    [
        (lambda stage: create_team(stage.log.roster.spec), "already exists"),
        (lambda stage: discard_staged_team(stage.log.team_id), "given up"),
    ],
)
def test_an_import_that_is_overtaken_leaves_nothing(monkeypatch, meanwhile, cause):
    monkeypatch.setattr(imports, "_restore_state", lambda stage, _: meanwhile(stage))
    with pytest.raises(Conflict, match=cause):
        imported(read(MAGENTIC))
    assert not LogRow.objects.exclude(team__in=Team.objects.filter(imported__isnull=True))


def test_the_command_takes_its_own_preview_as_a_corrected_team_file(tmp_path):
    def importlog(*options):
        out = io.StringIO()
        call_command("importlog", tmp_path / "log.json", "--team", "past", *options, stdout=out)
        return out.getvalue()

    (tmp_path / "log.json").write_text(json.dumps(MAGENTIC))
    fixed = importlog("--preview").replace("supervisor: Orchestrator", "supervisor: human.imported")
    (tmp_path / "team.yaml").write_text(fixed)
    result = json.loads(importlog("--json", "--team-file", tmp_path / "team.yaml"))
    assert (result["format"], result["entries"], result["violations"]) == ("magentic-one", 4, 1)
    assert result["speakers"] == ["Orchestrator", "Web Surfer", "human"]
    with pytest.raises(CommandError, match="already exists"):
        importlog()
