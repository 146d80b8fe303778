"""What the command palette offers one person, and the list of shortcuts. Both load when opened."""

from collections.abc import Iterator

from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from accounts.sessions import session_teams
from console.views.shell import agent_url
from web.auth import TeamRequest
from web.live.regions import Context, Viewer
from web.navigation import SECTIONS
from web.pages import page, read_only_page
from web.settings_pages import TABS

Command = dict[str, object]


@read_only_page
def commands(request: TeamRequest) -> HttpResponse:
    """The browser pairs each agent with its verbs, which keeps a large team's response small."""
    viewer = Viewer.of(request)
    agents = [
        {"name": name, "url": agent_url(viewer.team, name), "verbs": _verbs_for(viewer, name)}
        for name in viewer.roster.graph.agents
    ]
    return JsonResponse(
        {
            "commands": [*_pages(viewer), *_teams(request), *_team_actions(viewer)],
            "agents": agents,
            "verbs": _verbs(),
            "search": reverse("audit", args=[viewer.team]),
            "message": reverse("permalink", args=[viewer.team, 0]).removesuffix("0/"),
        }
    )


@page("shell/shortcuts.html")
def shortcuts(request: TeamRequest) -> Context:
    return {"sections": SECTIONS.values(), "team": request.roster.name}


def _command(title: object, icon: str, within: object = "", **more: object) -> Command:
    """It is shown in the page's language, and found by its name in any."""
    names = []
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            names.append(f"{title} {within}".strip())
    return {"title": str(title), "within": str(within), "names": names, "icon": icon, **more}


def _pages(viewer: Viewer) -> Iterator[Command]:
    offered = {
        "transcript": viewer.roster.imported,
        **dict.fromkeys(["import", "add_member"], viewer.is_admin),
        **dict.fromkeys(["new_run", "new_study", "new_pilot", "new_silence"], viewer.can_control),
    }
    for name, section in SECTIONS.items():
        url = reverse(name, args=[viewer.team])
        yield _command(section.title, section.icon, url=url, key=section.key)
    for name, section in SECTIONS.items():
        for tab, title in [*(TABS.items() if name == "settings" else ()), *section.pages]:
            if offered.get(tab, True):
                url = reverse(tab, args=[viewer.team])
                yield _command(title, section.icon, section.title, url=url)
    yield _command(_("Your account"), "human", url=reverse("account", args=[viewer.team]))
    yield _command(_("Keyboard shortcuts"), "keyboard", press="[data-shortcuts]")
    for language, name in settings.LANGUAGES:
        if language != viewer.language:
            yield _command(name, "globe", _("Language"), press=f"[name=language][value={language}]")
    if viewer.is_admin:
        yield _command(_("New team"), "plus", url=reverse("new_team"))


def _teams(request: TeamRequest) -> Iterator[Command]:
    for team in session_teams(request.session):
        if team != request.roster.name:
            yield _command(team, "overview", _("Team"), url=reverse("overview", args=[team]))


def _team_actions(viewer: Viewer) -> Iterator[Command]:
    if not viewer.can_control:
        return
    yield _command(
        _("Pause the team"),
        "pause",
        post=reverse("pause", args=[viewer.team]),
        effect=_(
            "Every agent's messages are refused immediately, and each stops at its next tool call."
        ),
        done=_("A team-wide pause is in effect."),
    )
    if viewer.roster.pauses:
        yield _command(
            _("Resume the team"),
            "play",
            post=reverse("resume", args=[viewer.team]),
            effect=_("This resumes every agent, no matter who paused it."),
            done=_("Resumed."),
        )


def _verbs() -> dict[str, Command]:
    """Their addresses follow the agent's own."""
    return {
        "correct": _command(_("Correct %(agent)s"), "sideways", url="#correct"),
        "connect": _command(_("Connect %(agent)s"), "key", url="connect/"),
        "pause": _command(
            _("Pause %(agent)s"),
            "pause",
            post="pause",
            effect=_("Its messages are refused immediately, and it stops at its next tool call."),
            done=_("Pause requested for %(agent)s."),
        ),
        "resume": _command(
            _("Resume %(agent)s"),
            "play",
            post="resume",
            effect=_("This resumes it, no matter who paused it."),
            done=_("Resumed."),
        ),
    }


def _verbs_for(viewer: Viewer, agent: str) -> list[str]:
    if not viewer.can_control:
        return []
    pausing = "resume" if agent in viewer.roster.pauses else "pause"
    return ["correct", pausing, "connect"] if viewer.may_steer(agent) else [pausing, "connect"]
