from channels_core.models import Member
from channels_core.vocabulary import AgentState
from control.selectors import team_presence
from control.services.pauses import pause
from control.services.presence import declare_state


def backend(shop):
    return team_presence(shop.roster)["backend"]


def test_an_agent_goes_from_new_through_working_waiting_and_idle_to_lost(shop, clock):
    assert backend(shop).state == "new"
    shop.send("backend", "lead", "report")
    assert backend(shop).state == "working"
    clock.shift(10)
    shop.inbox("backend")
    assert backend(shop).state == "waiting"
    clock.shift(61)
    assert backend(shop).state == "idle"
    clock.shift(240)
    assert backend(shop).state == "lost"


def test_an_agent_that_said_it_is_idle_is_not_lost(shop, clock):
    shop.do("backend", declare_state, AgentState.IDLE)
    clock.shift(3600)

    assert backend(shop).state == "idle"


def test_an_agents_word_counts_whatever_another_process_stored_in_between(shop, clock):
    shop.do("backend", declare_state, AgentState.IDLE)
    Member.objects.filter(name="backend").update(activity=AgentState.WORKING)
    shop.do("backend", declare_state, AgentState.IDLE)
    clock.shift(3600)

    assert backend(shop).state == "idle"


def test_a_lost_agent_is_never_called_paused(shop, clock):
    shop.send("backend", "lead", "report")
    shop.do("operator", pause, "backend")
    clock.shift(3600)

    assert (backend(shop).state, backend(shop).lost) == ("pause_requested", True)
