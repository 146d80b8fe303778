import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.projections import update_index
from audit.schemas import SearchQuery
from audit.selectors.search import search_log
from channels_core.clock import now
from channels_core.errors import Forbidden, Invalid
from channels_core.messages.dispatch import send_messages
from channels_core.schemas import Send
from tests.support.teams import LocalTeam

TEXTS = [
    "Refunds fail in src/payments_api.py",
    "환불API를 오늘 배포했습니다",
    "在庫データの突き合わせが終わりました",
    "Café ＲＥＡＤＭＥ updated",
    "fail: the refund",
]


def hits(shop, **query):
    return search_log(shop.roster, shop.actor("viewer"), SearchQuery(**query))


def bodies(shop, **query):
    return [entry.body for entry in hits(shop, **query).messages]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("refund", [4, 0]),
        ("FAIL refund*", [4, 0]),
        ('"refunds fail"', [0]),
        ("payments_api.py", [0]),
        ("배포", [1]),
        ("환불 api", [1]),
        ("다", [1]),
        ("データ", [2]),
        ("ﾃﾞｰﾀ", [2]),
        ("突き合わせ", [2]),
        ("終わり突き", []),
        ("café readme", [3]),
        ("refund OR café", []),
        ("' & \\ x:*", []),
    ],
)
def test_words_are_found_in_any_script(shop, query, expected):
    for text in TEXTS:
        shop.send("lead", "backend", "info", text)

    assert bodies(shop, q=query) == [TEXTS[number] for number in expected]


def test_filters_narrow_by_agent_channel_kind_status_and_time(shop, clock):
    shop.send("lead", "backend", "goal", "plan a")
    clock.shift(10)
    middle = now()
    shop.send("backend", "tester", "instruction", "plan b")
    clock.shift(10)
    shop.send("frontend", "backend", "goal", "plan c")

    assert bodies(shop, q="plan", agent="lead") == ["plan a"]
    assert bodies(shop, agent="backend", channel="upstream") == ["plan a"]
    assert bodies(shop, channel="upstream") == ["plan b", "plan a"]
    assert bodies(shop, kind="goal", status="refused") == ["plan c"]
    assert bodies(shop, since=middle, until=middle) == ["plan b"]
    assert bodies(shop, q="plan", since=middle + 1) == ["plan c"]


def test_pages_cover_every_hit_once(shop):
    texts = [f"{'red fox' if number % 3 else 'fox red'} {number}" for number in range(60)]
    shop.do("lead", send_messages, [Send(to="backend", kind="info", body=text) for text in texts])

    found, before = [], 2**40
    while before:
        page = hits(shop, q='"red fox"', limit=7, before=before)
        found, before = found + [entry.body for entry in page.messages], page.next

    assert found == [text for text in reversed(texts) if text.startswith("red")]


def test_a_search_says_how_much_the_index_has_not_reached(shop):
    shop.do("lead", send_messages, [Send(to="backend", kind="info", body="needle")] * 1500)
    assert hits(shop, q="needle").unindexed == 1001

    assert update_index(shop.team.pk, 1000) == 1

    assert (len(bodies(shop, q="needle")), hits(shop, q="needle").unindexed) == (50, 0)


def test_the_largest_bodies_are_indexed(shop):
    ideographs = "".join(chr(0x4E00 + n * n % 19_997 + n % 3) for n in range(87_000))
    shop.send("lead", "backend", "info", ideographs)
    shop.send("lead", "backend", "info", "x" * 200_000)

    assert bodies(shop, q=ideographs[-5:]) == [ideographs]
    assert len(bodies(shop, q="x" * 100)) == 1


def test_only_humans_search_and_only_their_own_team(shop):
    LocalTeam("other").send("lead", "backend", "info", "secret")

    assert bodies(shop, q="secret") == []
    with pytest.raises(Forbidden):
        search_log(shop.roster, shop.actor("lead"), SearchQuery(q="secret"))
    with pytest.raises(Invalid):
        hits(shop, q="???")


@settings(max_examples=60)
@given(
    words=st.lists(
        st.text(st.characters(categories=["L", "N", "M"]), min_size=1), min_size=1, max_size=4
    )
)
def test_a_message_is_found_by_any_of_its_words(shop, words):
    seq = shop.send("lead", "backend", "info", " ".join(f"w{word}" for word in words))["seq"]

    for word in words:
        assert hits(shop, q=f"w{word}").messages[0].seq == seq


@pytest.mark.parametrize("spellings", [3, 29, 30, 45])
def test_a_prefix_finds_every_word_that_it_starts(shop, spellings):
    words = [f"ticket{number}" for number in range(spellings)]
    texts = ["ticker", *words, "tickle"]
    shop.do("lead", send_messages, [Send(to="backend", kind="info", body=text) for text in texts])

    assert [entry.body for entry in hits(shop, q="ticket").messages] == words[::-1]
