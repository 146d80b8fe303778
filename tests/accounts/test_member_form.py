"""A member's form sets its goal and budget too, and no edit spoils a pilot unasked."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from channels_core.models import LogRow
from channels_core.teams.team_file import write_team
from channels_core.validation import parse
from channels_core.vocabulary import Mode
from trials.schemas.pilots import NewPilot
from trials.services.pilots import start_pilot

SETTINGS = "/teams/shop/settings/"


def goals(shop):
    sent = LogRow.objects.filter(team_id=shop.team.pk, kind="goal")
    return list(sent.values_list("sender", "recipient", "body"))


def test_one_form_adds_an_agent_with_its_supervisor_goal_and_budget(shop, owner):
    given = {"supervisor": "owner", "goal": "Write\r\nit", "money": "2.50", "per": "day"}
    owner.submit(f"{SETTINGS}new-member/", name="docs", type="agent", **given)
    assert shop.roster.graph.supervisor("docs") == "owner"
    assert goals(shop) == [("owner", "docs", "Write\nit")]
    budget = shop.roster.spec.budgets.of("docs")
    assert (float(budget.money), budget.per, budget.tokens) == (2.5, "day", None)


@pytest.mark.parametrize(
    ("given", "field"),
    [({"supervisor": "lead", "goal": "Go"}, "goal"), ({"money": "plenty"}, "money")],
)
def test_a_refused_goal_or_budget_saves_nothing(shop, owner, given, field):
    response = owner.submit(f"{SETTINGS}new-member/", name="docs", type="agent", **given)
    assert list(response.context["form"].errors) == [field]
    assert "docs" not in shop.roster.spec.members
    assert goals(shop) == []


def test_a_budget_is_shown_and_goes_when_emptied_or_deactivated(shop, owner):
    for name in ("backend", "frontend"):
        owner.submit(f"{SETTINGS}members/{name}/", supervisor="lead", tokens="5000")
    assert 'value="5000"' in owner.get(f"{SETTINGS}members/backend/").text
    owner.submit(f"{SETTINGS}members/backend/", supervisor="lead", per="total")
    assert owner.submit(f"{SETTINGS}members/frontend/deactivate/").status_code == 302
    assert shop.roster.spec.budgets.agents == {}


@pytest.fixture
def pilot(shop):
    return shop.do("owner", start_pilot, parse(NewPilot, {}))


def test_an_edit_that_withholds_a_pilots_verdict_is_confirmed_first(shop, owner, pilot):
    page = f"{SETTINGS}members/tester/"
    assert owner.submit(page, supervisor="backend", about="Harmless").status_code == 302
    warned = owner.submit(page, supervisor="lead")
    assert warned.status_code == 409
    assert f'name="despite_pilot" value="{pilot.id}"' in warned.text
    assert shop.roster.graph.supervisor("tester") == "backend"
    owner.submit(page, supervisor="lead", despite_pilot=pilot.id)
    assert shop.roster.graph.supervisor("tester") == "lead"


def test_an_uploaded_file_is_kept_while_the_warning_is_read(shop, owner, pilot):
    observing = write_team(shop.roster.spec.model_copy(update={"mode": Mode.OBSERVE}))
    upload = SimpleUploadedFile("shop.yaml", observing.encode())
    warned = owner.submit(f"{SETTINGS}file/", text="", upload=upload)
    assert warned.status_code == 409
    assert "mode: observe" in warned.text
