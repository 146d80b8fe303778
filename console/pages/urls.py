"""The pages under /teams/TEAM/."""

from django.urls import include, path, register_converter
from django.urls.converters import IntConverter

from console.pages import actions, needs, palette
from console.pages.agent.views import agent_page
from console.pages.connect import connect_page
from console.pages.messages.views import source, whole_body
from console.pages.overview.views import overview_page


class _Id(IntConverter):
    regex = "[0-9]{1,18}"  # what a database integer holds


register_converter(_Id, "id")

urlpatterns = [
    path("", overview_page, name="overview"),
    path("commands", palette.commands, name="commands"),
    path("shortcuts", palette.shortcuts, name="shortcuts"),
    path("pause", actions.pause, name="pause"),
    path("resume", actions.resume, name="resume"),
    path("needs/", needs.needs_page, name="needs"),
    path("needs/<id:need_id>/dismiss", actions.dismiss, name="dismiss"),
    path("audit/traditions/", include("console.pages.judging.urls")),
    path("audit/", include("console.pages.audit.urls")),
    path("violations/", include("console.pages.violations.urls")),
    path("", include("console.pages.alerts.urls")),
    path("", include("console.pages.control.urls")),
    path("runs/", include("console.pages.runs.urls")),
    path("studies/", include("console.pages.studies.urls")),
    path("pilots/", include("console.pages.pilots.urls")),
    path("agents/<name>/", agent_page, name="agent"),
    path("agents/<name>/send", actions.send, name="send"),
    path("agents/<name>/pause", actions.pause, name="pause"),
    path("agents/<name>/resume", actions.resume, name="resume"),
    path("agents/<name>/connect/", connect_page, name="connect_agent"),
    path("agents/<name>/<channel>/", agent_page, name="pane"),
    path("messages/<id:seq>/body", whole_body, name="body"),
    path("messages/<id:seq>/source", source, name="source"),
    path("messages/<id:seq>/pin", actions.pin, name="pin"),
    path("messages/<id:seq>/withdraw", actions.withdraw, name="withdraw"),
    path("messages/<id:seq>/retry", actions.retry, name="retry"),
]
