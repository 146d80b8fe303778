import pytest

from channels_core.log import channel_pages
from channels_core.log.channel_pages import Filter, Pane
from channels_core.log.history import head_seq
from channels_core.vocabulary import Channel


def peer_pane(shop, **chosen):
    return Pane(shop.team.pk, "backend", Channel.PEER, Filter(**chosen))


@pytest.mark.parametrize("text", ["", "odd"])
def test_paging_either_way_gives_every_match_once(shop, monkeypatch, text):
    monkeypatch.setattr(channel_pages, "PAGE", 3)
    monkeypatch.setattr(channel_pages, "_SEARCHED", 8)
    wanted = []
    for number in range(30):
        body = "odd" if number % 2 and not 10 < number < 22 else "even"
        pair = ("backend", "frontend") if number % 3 else ("frontend", "backend")
        seq = shop.send(*pair, "info", body)["seq"]
        wanted += [seq] if text in body else []
    pane, head = peer_pane(shop, q=text), head_seq(shop.team.pk)

    found, edge = [], head + 1
    while edge:
        page, edge = pane.before(edge)
        found = page + found
    assert [entry.seq for entry in found] == wanted

    found, edge = [], 1
    while edge:
        page, edge = pane.after(edge, head)
        found += page
    assert [entry.seq for entry in found] == wanted


@pytest.mark.parametrize(
    ("chosen", "bodies"),
    [
        ({"q": "ÜBER ("}, ["über (100%)"]),
        ({"q": "%"}, ["über (100%)"]),
        ({"q": "OBEY"}, ["obey"]),
        ({"kind": "request"}, ["환불"]),
        ({"refused": True}, ["obey"]),
    ],
)
def test_a_filter_matches_text_kind_or_refusal(shop, chosen, bodies):
    for kind, body in [("info", "über (100%)"), ("request", "환불"), ("goal", "obey")]:
        shop.send("frontend", "backend", kind, body)
    page = peer_pane(shop, **chosen).before(head_seq(shop.team.pk) + 1)
    assert [entry.body for entry in page.entries] == bodies
