from collections.abc import Iterable

from django import forms

from channels_core.errors import Conflict, Invalid
from channels_core.teams.spec import Name, fold
from channels_core.validation import Strict, parse
from channels_core.vocabulary import MemberType, Role
from console.accounts.access import TeamRequest
from console.accounts.base_form import name_field
from console.pages.settings.spec_form import Data, SpecForm

_FIELDS_OF = {
    MemberType.AGENT: {"supervisor", "peers", "steered_by", "collaborators"},
    MemberType.HUMAN: {"role"},
}


class _Named(Strict):
    name: Name


def choices(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]


def add_to(data: Data, name: str, member: Data) -> str:
    """Add a member under a name that is free. Returns the name as it is stored."""
    name = parse(_Named, {"name": name}).name
    for taken in data["members"]:
        if fold(taken) == fold(name):
            raise Conflict(f"name: This team already has a member named {taken!r}.")
    data["members"][name] = member
    return name


def role_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        required=False,
        widget=forms.RadioSelect({"class": "options"}),
        choices=[
            ("viewer", "Viewer: reads everything"),
            ("operator", "Operator: also corrects, pauses and answers agents"),
            ("admin", "Admin: also changes the team and its credentials"),
        ],
        initial=Role.OPERATOR,
    )


class Picker(forms.CheckboxSelectMultiple):
    def __init__(self) -> None:
        super().__init__({"class": "picker"})


class MemberForm(SpecForm):
    name = name_field("Name", help_text="One word, such as backend. It cannot change later.")
    type = forms.ChoiceField(
        widget=forms.RadioSelect({"class": "options"}),
        choices=[
            ("agent", "Agent: sends and receives with a token"),
            ("human", "Human: signs in here and steers agents"),
            ("system", "System: posts alerts, such as CI"),
        ],
        initial="agent",
    )
    about = forms.CharField(required=False, max_length=200, help_text="What it does, in a line.")
    role = role_field()
    supervisor = forms.ChoiceField(required=False, help_text="Sets its goal and takes its reports.")
    peers = forms.MultipleChoiceField(
        label="Further peers",
        required=False,
        widget=Picker,
        help_text="Agents with the same supervisor are peers already.",
    )
    steered_by = forms.ChoiceField(
        label="Who may steer it",
        required=False,
        widget=forms.RadioSelect({"class": "options"}),
        choices=[("all", "Every operator and admin"), ("some", "Only its collaborators")],
        initial="all",
    )
    collaborators = forms.MultipleChoiceField(required=False, widget=Picker)

    def __init__(self, request: TeamRequest, name: str = "") -> None:
        self.member = name
        super().__init__(request)
        graph = request.roster.graph
        agents = sorted(set(graph.agents) - {name}, key=fold)
        humans = sorted(graph.humans, key=fold)
        below = set(graph.subtree(name)) if name else set()
        supervisors = [
            ("", "Nobody"),
            ("Humans", choices(humans)),
            ("Agents", choices(agent for agent in agents if agent not in below)),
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
        if name:
            self._show(name)
        else:
            self.initial |= {key: request.GET[key] for key in request.GET.keys() & {"name", "type"}}

    def _show(self, name: str) -> None:
        member = self.request.roster.member(name)
        self.initial |= member.model_dump(mode="json")
        self.initial["steered_by"] = "all" if member.collaborators is None else "some"
        naming = [other for other, spec in self.spec.members.items() if name in spec.peers]
        if naming:
            self.fields["peers"].help_text += f" So are those that list it: {', '.join(naming)}."
        kept = {"opened", "about", *_FIELDS_OF.get(member.type, ())}
        self.fields = {key: field for key, field in self.fields.items() if key in kept}

    def part(self, data: Data) -> object:
        return data["members"].get(self.member)

    def change(self, data: Data) -> None:
        given = self.cleaned_data
        name = self.member or add_to(data, given["name"], {"type": given["type"]})
        member = data["members"][name]
        member["about"] = given["about"]
        if member["type"] == MemberType.HUMAN:
            member["role"] = given["role"] or member.get("role")
        elif member["type"] == MemberType.AGENT:
            member["supervisor"] = given["supervisor"] or None
            member["peers"] = given.get("peers", [])
            restricted = given["steered_by"] == "some"
            member["collaborators"] = given["collaborators"] if restricted else None

    def field_at(self, place: str) -> str | None:
        mine = f"members.{self.member or self.data.get('name', '').strip()}"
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
            raise Invalid("This would leave the team with no admin.")
        heir = data["members"].pop(self.member).get("supervisor")
        for member in data["members"].values():
            if member.get("supervisor") == self.member:
                member["supervisor"] = heir
            for relation in member.keys() & {"peers", "collaborators"}:
                member[relation] = [name for name in member[relation] if name != self.member]
