from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from channels_core.errors import Conflict, Invalid
from channels_core.i18n import translated
from channels_core.log.transaction import Log
from channels_core.messages.dispatch import send_messages
from channels_core.schemas import Send
from channels_core.teams.spec import Name, fold_name
from channels_core.validation import Strict, parse
from channels_core.vocabulary import Kind, MemberType, Role, Route
from web.auth import TeamRequest
from web.forms.base import CheckboxList, choices, name_field
from web.forms.team_spec import Data, SpecForm

_BUDGET = ("tokens", "money", "per")
_FIELDS_OF = {
    MemberType.AGENT: {"supervisor", "goal", *_BUDGET, "peers", "steered_by", "collaborators"},
    MemberType.HUMAN: {"role"},
}


class _Named(Strict):
    name: Name


def add_member_data(data: Data, name: str, member: Data) -> str:
    """Add a member under a name that is free. Returns the name as it is stored."""
    name = parse(_Named, {"name": name}).name
    for taken in data["members"]:
        if fold_name(taken) == fold_name(name):
            raise Conflict(
                "name: "
                + gettext("This team already has a member named %(name)r.") % {"name": taken}
            )
    data["members"][name] = member
    return name


def _budgets_in(data: Data) -> Data:
    budgets: Data = data.get("budgets", {}).get("agents", {})
    return budgets


def role_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        label=_("Role"),
        required=False,
        widget=forms.RadioSelect({"class": "options"}),
        choices=[
            ("viewer", _("Viewer: can view everything")),
            ("operator", _("Operator: also corrects, pauses and answers agents")),
            ("admin", _("Admin: also changes the team and its credentials")),
        ],
        initial=Role.OPERATOR,
    )


class MemberForm(SpecForm):
    name = name_field(
        _("Name"), help_text=_("One word, such as backend. It cannot be changed later.")
    )
    type = forms.ChoiceField(
        label=_("Type"),
        widget=forms.RadioSelect({"class": "options"}),
        choices=[
            ("agent", _("Agent: sends and receives with a token")),
            ("human", _("Human: signs in here and corrects agents")),
            ("system", _("System: posts alerts, such as CI")),
        ],
        initial="agent",
    )
    about = forms.CharField(
        label=_("About"), required=False, max_length=200, help_text=_("What it does, in a line.")
    )
    role = role_field()
    supervisor = forms.ChoiceField(
        label=_("Supervisor"), required=False, help_text=_("Sets its goal and takes its reports.")
    )
    goal = forms.CharField(
        label=_("New goal"),
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("Sent in your name when you save, so you must be its supervisor."),
    )
    tokens = forms.IntegerField(label=_("Token budget"), required=False, min_value=0)
    money = forms.CharField(label=_("Cost budget"), required=False)
    per = forms.ChoiceField(
        label=_("Budget period"),
        required=False,
        choices=[
            ("total", _("In total")),
            ("day", _("Per day (UTC)")),
            ("month", _("Per month (UTC)")),
        ],
    )
    peers = forms.MultipleChoiceField(
        label=_("Additional peers"),
        required=False,
        widget=CheckboxList,
        help_text=_("Agents with the same supervisor are peers already."),
    )
    steered_by = forms.ChoiceField(
        label=_("Who can correct it"),
        required=False,
        widget=forms.RadioSelect({"class": "options"}),
        choices=[("all", _("Every operator and admin")), ("some", _("Only its collaborators"))],
        initial="all",
    )
    collaborators = forms.MultipleChoiceField(
        label=_("Collaborators"), required=False, widget=CheckboxList
    )

    def __init__(self, request: TeamRequest, name: str = "") -> None:
        self.member = name
        self._goal: Send | None = None
        super().__init__(request)
        graph = request.roster.graph
        agents = sorted(set(graph.agents) - {name}, key=fold_name)
        humans = sorted(graph.humans, key=fold_name)
        below = set(graph.subtree(name)) if name else set()
        supervisors = [
            ("", gettext("Nobody")),
            (gettext("Humans"), choices(humans)),
            (gettext("Agents"), choices(agent for agent in agents if agent not in below)),
        ]
        offered = {
            "supervisor": supervisors,
            "peers": choices(agents),
            "collaborators": choices(humans),
        }
        for field, options in offered.items():
            self.fields[field].choices = options  # type: ignore[attr-defined]
        if not agents:
            del self.fields["peers"]
        self.fields["money"].widget.attrs["placeholder"] = self.spec.budgets.currency
        if name:
            self._show(name)
        else:
            self.initial["supervisor"] = request.actor.name
            self.initial |= {key: request.GET[key] for key in request.GET.keys() & {"name", "type"}}

    def _show(self, name: str) -> None:
        member = self.request.roster.member(name)
        self.initial |= member.model_dump(mode="json")
        self.initial["steered_by"] = "all" if member.collaborators is None else "some"
        if budget := self.spec.budgets.agents.get(name):
            self.initial |= budget.model_dump(mode="json")
        naming = [other for other, spec in self.spec.members.items() if name in spec.peers]
        if naming:
            self.fields["peers"].help_text = gettext(
                "Agents with the same supervisor are peers already. "
                "So are those that list it: %(names)s."
            ) % {"names": ", ".join(naming)}
        kept = {"opened", "about", *_FIELDS_OF.get(member.type, ())}
        self.fields = {key: field for key, field in self.fields.items() if key in kept}

    def budget_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _BUDGET]

    def part(self, data: Data) -> object:
        return [data["members"].get(self.member), _budgets_in(data).get(self.member)]

    def change(self, data: Data) -> None:
        given = self.cleaned_data
        name = self.member or add_member_data(data, given["name"], {"type": given["type"]})
        member = data["members"][name]
        member["about"] = given["about"]
        if member["type"] == MemberType.HUMAN:
            member["role"] = given["role"] or member.get("role")
        elif member["type"] == MemberType.AGENT:
            member["supervisor"] = given["supervisor"] or None
            member["peers"] = given.get("peers", [])
            restricted = given["steered_by"] == "some"
            member["collaborators"] = given["collaborators"] if restricted else None
            self._set_budget(data, name)
            self._prepare_goal(name)

    def _set_budget(self, data: Data, name: str) -> None:
        given = {key: self.cleaned_data[key] for key in _BUDGET}
        budget = {key: value for key, value in given.items() if value not in (None, "")}
        if budget.keys() - {"per"}:
            data.setdefault("budgets", {}).setdefault("agents", {})[name] = budget
        else:
            _budgets_in(data).pop(name, None)

    def _prepare_goal(self, name: str) -> None:
        """Refuses what would keep it from being sent, before the team is changed."""
        if not (body := self.cleaned_data["goal"].replace("\r\n", "\n")):
            return
        if self.cleaned_data["supervisor"] != self.request.actor.name:
            raise Invalid(
                "goal: " + gettext("Only its supervisor can set its goal, and that is not you.")
            )
        if Kind.GOAL not in self.spec.kinds(Route.SUPERVISE):
            raise Invalid("goal: " + gettext("This team's rules let no supervisor send a goal."))
        self._goal = parse(Send, {"to": name, "kind": Kind.GOAL, "body": body})

    def commit(self, log: Log) -> list[str]:
        changes = super().commit(log)
        if self._goal:
            [result] = send_messages(log, self.request.actor, [self._goal])
            if result["status"] == "refused" or result["status"] == "error":
                raise Conflict(f"goal: {translated(result['detail'])}")
            changes.append(gettext("sent %(name)s its goal") % {"name": self._goal.to})
        return changes

    def field_at(self, place: str) -> str | None:
        name = self.member or self.data.get("name", "").strip()
        mine, place = f"members.{name}", place.removeprefix(f"budgets.agents.{name}.")
        return super().field_at("name" if place == mine else place.removeprefix(f"{mine}."))


class DeactivateForm(SpecForm):
    """Takes a member out, with every mention of it. Its subordinates move up a level."""

    def __init__(self, request: TeamRequest, name: str) -> None:
        self.member = name
        super().__init__(request)

    def part(self, data: Data) -> object:
        members = data["members"]
        below = [name for name in members if members[name].get("supervisor") == self.member]
        return [members.get(self.member), below]

    def change(self, data: Data) -> None:
        if len(data["members"]) == 1:
            raise Invalid(gettext("This would leave the team with no admin."))
        _budgets_in(data).pop(self.member, None)
        heir = data["members"].pop(self.member).get("supervisor")
        for member in data["members"].values():
            if member.get("supervisor") == self.member:
                member["supervisor"] = heir
            for relation in member.keys() & {"peers", "collaborators"}:
                member[relation] = [name for name in member[relation] if name != self.member]
