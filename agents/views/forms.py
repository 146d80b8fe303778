from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.config import read_config
from agents.models import Pattern
from agents.providers.catalogue import DEFAULT_MODEL
from agents.schemas import DEFAULT_TURNS, NewRun
from channels_core.errors import Invalid
from channels_core.validation import parse
from web.auth import TeamRequest
from web.forms.base import VERBATIM, CheckboxList, Form, choices, posted

PATTERNS = {
    Pattern.ROUNDTABLE: _("Agents take turns as equals, until all agree that the goal is met."),
    Pattern.HANDOFF: _("One agent works and hands off to the next, until one ends the run."),
    Pattern.SUPERVISED: _("A lead assigns the work, takes reports and decides when it is done."),
}


def _textarea(rows: int, **attributes: Any) -> forms.Textarea:
    return forms.Textarea({"rows": rows, **attributes})


class StartForm(Form):
    goal = forms.CharField(
        label=_("Goal"),
        widget=_textarea(4, autofocus=True),
        help_text=_("It is sent in your name, word for word."),
    )
    pattern = forms.ChoiceField(label=_("Pattern"), choices=choices(PATTERNS))
    agents = forms.IntegerField(
        label=_("New agents"), required=False, help_text=_("You supervise them, for this run only.")
    )
    model = forms.CharField(
        label=_("Model"),
        required=False,
        widget=forms.TextInput(VERBATIM),
        help_text=_("A Gemini model, or openai:NAME. Separate several with commas, one per agent."),
    )
    max_turns = forms.IntegerField(
        label=_("Turn limit"),
        required=False,
        help_text=_("A safety limit. A turn is one model call."),
    )
    members = forms.MultipleChoiceField(
        label=_("Use the team's own agents instead"),
        required=False,
        widget=CheckboxList,
        help_text=_("The run reads their inboxes and acts as them, so stop their own programs."),
    )
    constraints = forms.CharField(
        label=_("Constraints"),
        required=False,
        widget=_textarea(3),
        help_text=_("Real-world limits, such as a budget or a date."),
    )
    roles = forms.CharField(
        label=_("Fixed roles"),
        required=False,
        widget=_textarea(3),
        help_text=_("One line for each agent. Without them, nothing hints at roles."),
    )
    tools = forms.MultipleChoiceField(label=_("MCP servers"), required=False, widget=CheckboxList)
    seed = forms.IntegerField(
        label=_("Seed"), required=False, help_text=_("Decides who opens a roundtable.")
    )
    key = forms.CharField(required=False, widget=forms.HiddenInput)  # a double click starts one run

    def __init__(self, request: TeamRequest, key: str) -> None:
        defaults = {"pattern": Pattern.ROUNDTABLE, "agents": 3, "max_turns": DEFAULT_TURNS}
        super().__init__(posted(request), initial=defaults | {"model": DEFAULT_MODEL, "key": key})
        graph = request.roster.graph
        try:
            tools = list(read_config().tools_for(request.roster.name))
        except Invalid:  # the page says so, where it would say that there is no key
            tools = []
        own = [name for name in graph.agents if not graph.members[name].circle]
        for field, names in {"members": own, "tools": tools}.items():
            self.fields[field].choices = choices(names)  # type: ignore[attr-defined]

    @property
    def has_more(self) -> bool:
        """Whether anything is given, or wrong, among the options that start folded away."""
        folded = ("members", "constraints", "roles", "tools", "seed")
        return any(self[name].value() or self[name].errors for name in folded)

    def new_run(self) -> NewRun:
        given = dict(self.cleaned_data)
        models = [name.strip() for name in given.pop("model").split(",") if name.strip()]
        given |= {"model": models[0]} if len(models) == 1 else {"models": models}
        for name in ("goal", "constraints"):
            given[name] = given[name].replace("\r\n", "\n")
        given["agents"] = given.pop("members") or given["agents"]
        given["roles"] = [line.strip() for line in given["roles"].splitlines() if line.strip()]
        return parse(NewRun, given | {"key": given["key"] or None})

    def field_at(self, place: str) -> str | None:
        if place == "agents" and self.cleaned_data.get("members"):
            return "members"
        name = place.partition(".")[0]
        return super().field_at("model" if name == "models" else name)
