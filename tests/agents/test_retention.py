from channels_core.log.transaction import open_log
from channels_core.models import LogRow
from channels_core.retention import delete_old_entries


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
