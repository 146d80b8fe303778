"""The settings for budgets, approvals and loops."""

from django.http import HttpResponse
from django.utils.translation import gettext as _

from channels_core.errors import Invalid
from web.auth import TeamRequest
from web.forms.formsets import Column, Formset, SectionForm, agent_choices
from web.forms.team_spec import Data
from web.settings_pages import save_or_render, settings_view


class ControlForm(SectionForm):
    def stored(self) -> Data:
        data: Data = getattr(self.spec, self.section).model_dump(mode="json", exclude_defaults=True)
        return data


class BudgetsForm(ControlForm):
    section = "budgets"

    def get_formsets(self) -> list[Formset]:
        periods = [
            ("", _("In total")),
            ("day", _("Per day (UTC)")),
            ("month", _("Per month (UTC)")),
        ]
        limits = [
            Column("tokens", _("Tokens"), _("no limit"), "number"),
            Column("money", _("Cost"), _("no limit")),
            Column("per", _("Budget period"), choices=periods),
        ]
        agent = Column("agent", _("Agent"), choices=agent_choices(self.request))
        return [
            Formset(
                "team",
                _("Team budget"),
                # xgettext:no-python-format
                _("Alerts at 80%, and pauses every agent at 100%. Only reported usage counts."),
                limits,
            ),
            Formset(
                "each_agent",
                _("Per-agent budget"),
                _("When it is used up, that agent is paused."),
                limits,
            ),
            Formset(
                "agents",
                _("Overrides"),
                _("An agent's own budget, instead of the one above."),
                [agent, *limits],
                _("override"),
            ),
            Formset(
                "currency",
                _("Currency"),
                _("Display only. Nothing is converted."),
                [Column("currency", _("Currency"), _("USD (default)"))],
            ),
        ]

    def to_rows(self) -> dict[str, list[Data]]:
        stored = self.stored()
        return {
            "team": [stored.get("team", {})],
            "each_agent": [stored.get("each_agent", {})],
            "agents": [{"agent": name} | own for name, own in stored.get("agents", {}).items()],
            "currency": [{"currency": stored.get("currency")}],
        }

    def from_rows(self, items: dict[str, list[Data]]) -> Data:
        agents: Data = {}
        for number, own in enumerate(items["agents"]):
            name = own.pop("agent", "")
            if not name or name in agents:
                cause = _("choose an agent that has no override yet")
                raise Invalid(f"budgets.agents.{number}: {cause}")
            agents[name] = own
        section = {"team": items["team"][0], "each_agent": items["each_agent"][0], "agents": agents}
        return {key: value for key, value in section.items() if value} | items["currency"][0]


class ApprovalsForm(ControlForm):
    section = "approvals"

    def get_formsets(self) -> list[Formset]:
        columns = [
            Column("tool", _("Tool"), _("any"), starts=_("If")),
            Column("input", _("Input contains"), _("anything")),
            Column("paths", _("Edited paths"), _("any"), "list"),
            Column("agents", _("Called by"), _("any"), "list"),
            Column("why", _("Why it needs approval"), starts=_("Then")),
        ]
        return [
            Formset(
                "rules",
                _("Calls that require approval"),
                _(
                    "A call that matches every field of a rule waits in Needs you. * is a "
                    "wildcard, as in the tool Bash with the input git push * main."
                ),
                columns,
                _("rule"),
                'input: {query: "drop * table"}',
            ),
            Formset(
                "timeout",
                _("Timeout"),
                _("A request with no decision in this time is not approved."),
                [Column("timeout", _("Wait for"), _("30m (default)"))],
            ),
        ]

    def to_rows(self) -> dict[str, list[Data]]:
        stored = self.stored()
        return {"rules": stored.pop("rules", []), "timeout": [stored]}

    def from_rows(self, items: dict[str, list[Data]]) -> Data:
        return {"rules": items["rules"]} | items["timeout"][0]


class LoopsForm(ControlForm):
    section = "loops"

    def get_formsets(self) -> list[Formset]:
        columns = [
            Column("repeats", _("Near-identical turns in a row"), _("12 (default)"), "number"),
            Column(
                "chain", _("Peer turns with no message from above"), _("200 (default)"), "number"
            ),
        ]
        hint = _(
            "At either count, messages are held until an operator decides. 0 disables that check."
        )
        return [Formset("counts", _("Loops"), hint, columns)]

    def to_rows(self) -> dict[str, list[Data]]:
        return {"counts": [self.stored()]}

    def from_rows(self, items: dict[str, list[Data]]) -> Data:
        return items["counts"][0]


@settings_view
def edit_section(request: TeamRequest, form_class: type[ControlForm]) -> HttpResponse:
    return save_or_render(form_class(request), f"settings_{form_class.section}", "section")
