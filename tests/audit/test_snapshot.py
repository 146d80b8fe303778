from audit.selectors.snapshot import Snapshot
from channels_core import clock as time
from channels_core.log.history import head_seq
from channels_core.messages.corrections import withdraw_correction
from channels_core.models import Member
from control.services.pauses import pause, resume


def test_each_snapshot_shows_what_held_then(shop, clock):
    def moment():
        clock.shift(1)
        noted = head_seq(shop.roster.team_id), time.now()
        clock.shift(1)
        return noted

    shop.send("lead", "backend", "goal", "First")
    seq = shop.send("owner", "backend", "correction", "Use cents.", standing=True)["seq"]
    early = moment()
    shop.inbox("backend")
    shop.ack("backend", seq)
    shop.do("owner", pause, "lead", subtree=True)
    middle = moment()
    shop.do("owner", resume, None)
    shop.do("owner", withdraw_correction, seq)
    shop.send("lead", "backend", "goal", "Second")
    late = moment()

    agent = Member.objects.get(name="backend")
    snapshots = [Snapshot(shop.roster, agent, *noted) for noted in (early, middle, late)]
    assert [snapshot.goal().body for snapshot in snapshots] == ["First", "First", "Second"]
    assert [len(snapshot.standing_corrections()) for snapshot in snapshots] == [1, 1, 0]
    assert [bool(snapshot.pause()) for snapshot in snapshots] == [False, True, False]
    assert not snapshots[1].pause().met
    receipts = [
        snapshot.receipts({seq}, snapshot.standing_corrections())[seq] for snapshot in snapshots
    ]
    assert [(each.state, each.withdrawn) for each in receipts] == [
        ("queued", False),
        ("acknowledged", False),
        ("acknowledged", True),
    ]
