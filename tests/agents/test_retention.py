from agents import selectors
from agents.models import Run
from channels_core.log.transaction import open_log
from channels_core.models import LogRow
from channels_core.retention import delete_expired_rows, delete_old_entries
from tests.support.models import calls, ends, in_order, says
from tests.support.retention import all_stored_text, read_everything


def finished_run(host):
    script = in_order(says("walrus") + calls("save_note", text="walrus") + ends())
    typed = dict.fromkeys(("context", "constraints", "label", "key"), "walrus")
    return host.run(script, roles=["walrus"] * 2, personas=["walrus"] * 2, **typed)


def prune_all(host):
    read_everything(host)
    with open_log(host.team.pk) as log:
        delete_old_entries(log, log.now)
    delete_expired_rows(host.team.pk, log.now)


def test_a_finished_run_keeps_only_its_figures_once_its_messages_expire(host):
    run = finished_run(host)
    Run.objects.update(inherited=[{"text": "walrus"}])
    delete_expired_rows(host.team.pk, run.finished_at + 1)
    assert (run.notes.count(), len(selectors.list_turns(run))) == (1, 2)
    prune_all(host)
    assert "walrus" not in all_stored_text()
    after = Run.objects.get(pk=run.pk)
    assert (after.status, after.turns, after.tokens) == ("ended", 2, run.tokens)
    assert "retention" in after.reason


def test_an_unfinished_run_stays_whole(host):
    unfinished = host.start(context="narwhal")
    prune_all(host)
    assert Run.objects.get(pk=unfinished.pk).options["context"] == "narwhal"


def test_pruning_leaves_an_unfinished_run_its_goal(host):
    run = host.start(agents=["backend", "frontend"])
    for name in ("backend", "frontend"):
        host.send("lead", name, "goal", "A later goal")
    for name in host.roster.graph.agents:
        if unread := [message["seq"] for message in host.inbox(name)]:
            host.ack(name, *unread)

    with open_log(host.team.pk) as log:
        assert delete_old_entries(log, log.now) > run.goal_seq

    assert LogRow.objects.get(team=host.team, seq=run.goal_seq).body == "Plan the launch"
