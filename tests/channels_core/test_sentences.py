import pickle
import re

import pytest
from django.utils import translation
from django.utils.translation import trans_real

from channels_core.errors import Invalid
from channels_core.teams.team_file import read_team

FAULTY = "team: shop\nmode: strict\nmembers: {ann: {type: agent, role: admin}, bob: {}}"


@pytest.fixture
def rejection():
    with translation.override("ko"), pytest.raises(Invalid) as raised:
        read_team(FAULTY)
    return raised.value


def test_a_rejection_is_english_whatever_language_is_active(rejection):
    assert rejection.detail.splitlines() == [
        "mode: Input should be 'enforce' or 'observe', not 'strict'",
        "members.ann: only a human has a role",
        "members.bob.type: Field required",
    ]
    assert rejection.shown == rejection.detail


def test_a_page_gets_each_line_translated_even_from_another_process(rejection):
    with translation.override("ko"):
        assert pickle.loads(pickle.dumps(rejection)).shown.splitlines()[1:] == [
            "members.ann: 역할은 사람에게만 지정할 수 있습니다",
            "members.bob.type: 필수 항목입니다",
        ]


def test_a_translation_keeps_the_place_by_which_a_form_finds_its_field():
    placed = {
        korean: found[0]
        for english, korean in trans_real.translation("ko")._catalog.items()
        if isinstance(english, str)
        and (found := re.match(r"([a-z_]+(\.\S+)?|%\(place\)s): ", english))
    }
    assert len(placed) > 20
    assert [korean for korean, place in placed.items() if not korean.startswith(place)] == []
