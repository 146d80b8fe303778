import pytest

from channels_core.entry import Entry
from channels_core.log.verification import verify_log
from channels_core.models import Head, LogRow


@pytest.fixture
def rows(shop):
    for kind in ("info", "goal", "request"):
        shop.send("backend", "frontend", kind, "한글 \0 \ud800")
    return LogRow.objects.filter(team=shop.team)


def test_an_untouched_log_is_whole(shop, rows):
    assert verify_log(shop.team)[::2] == (4, "")
    assert rows.get(seq=2).body == "한글 \ufffd \ufffd"


@pytest.mark.parametrize("field", Entry._fields[1:])
def test_a_change_to_any_field_is_found(shop, rows, field):
    value = getattr(rows.get(seq=3), field)
    changed = {str: "x", bytes: b"x"}.get(type(value), 77)
    rows.filter(seq=3).update(**{field: changed})

    assert "entry 3" in verify_log(shop.team).fault


@pytest.mark.parametrize("seq", [1, 3, 4])
def test_a_removed_entry_is_found(shop, rows, seq):
    rows.filter(seq=seq).delete()

    assert f"entry {seq}" in verify_log(shop.team).fault


def test_a_head_that_was_moved_back_is_found(shop, rows):
    Head.objects.filter(team=shop.team).update(seq=3, hash=rows.get(seq=3).hash)

    assert "beyond the head" in verify_log(shop.team).fault


def test_a_noted_head_shows_a_log_that_was_cut_and_resealed(shop, rows):
    noted = verify_log(shop.team).head
    shop.send("backend", "frontend", "info")
    assert verify_log(shop.team, noted).fault == ""

    rows.filter(seq__gt=3).delete()
    Head.objects.filter(team=shop.team).update(seq=3, hash=rows.get(seq=3).hash)

    assert verify_log(shop.team).fault == ""
    assert noted in verify_log(shop.team, noted).fault
