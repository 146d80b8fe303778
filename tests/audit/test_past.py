from audit.past import Past
from channels_core import clock as time
from channels_core.log.history import head_seq
from channels_core.messages.corrections import withdraw_correction
from channels_core.models import Member
from control.services.pauses import pause, resume


def test_each_moment_shows_what_held_then(shop, clock):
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
    pasts = [Past(shop.roster, agent, *noted) for noted in (early, middle, late)]
    assert [past.goal().body for past in pasts] == ["First", "First", "Second"]
    assert [len(past.standing()) for past in pasts] == [1, 1, 0]
    assert [bool(past.pause()) for past in pasts] == [False, True, False]
    assert not pasts[1].pause().met
    receipts = [past.receipts({seq}, past.standing())[seq] for past in pasts]
    assert [(each.state, each.withdrawn) for each in receipts] == [
        ("queued", False),
        ("acknowledged", False),
        ("acknowledged", True),
    ]
