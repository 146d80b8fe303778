"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from console.selectors import summary
from console.views import actions, connect, needs, overview, palette, rules, shell, team_file
from console.views.agent import page as agent
from console.views.messages import source, whole_body
from web.live.regions import Region

urlpatterns = [
    path("", overview.overview_page, name="overview"),
    path("commands", palette.commands, name="commands"),
    path("shortcuts", palette.shortcuts, name="shortcuts"),
    path("pause", actions.pause, name="pause"),
    path("resume", actions.resume, name="resume"),
    path("needs/", needs.needs_page, name="needs"),
    path("needs/<id:need_id>/dismiss", actions.dismiss, name="dismiss"),
    path("agents/<name>/", agent.agent_page, name="agent"),
    path("agents/<name>/send", actions.send, name="send"),
    path("agents/<name>/pause", actions.pause, name="pause"),
    path("agents/<name>/resume", actions.resume, name="resume"),
    path("agents/<name>/connect/", connect.connect_page, name="connect_agent"),
    path("agents/<name>/<channel>/", agent.agent_page, name="pane"),
    path("messages/<id:seq>/body", whole_body, name="body"),
    path("messages/<id:seq>/source", source, name="source"),
    path("messages/<id:seq>/pin", actions.pin, name="pin"),
    path("messages/<id:seq>/withdraw", actions.withdraw, name="withdraw"),
    path("messages/<id:seq>/retry", actions.retry, name="retry"),
    path("settings/rules/", rules.edit_rules, name="settings_rules"),
    path("settings/limits/", rules.edit_limits, name="settings_limits"),
    path("settings/file/", team_file.edit_file, name="settings_file"),
    path("settings/file/export/", team_file.export_file, name="export_team"),
]

REGIONS = {
    "agent-header": Region("agent/header.html", agent.agent_header),
    "connection": Region("connect/status.html", connect.connection_status),
    "needs": Region("needs/list.html", needs.needs_list),
    "summary": Region("overview/summary.html", summary.summary, per_role=True),
    "team-header": Region("overview/header.html", overview.team_header),
    "team-graph": Region("overview/graph.html", overview.team_graph),
    "sidebar": Region("shell/sidebar.html", shell.sidebar, per_role=True),
    "banners": Region("shell/banners.html", shell.banners, page_wide=True, per_role=True),
}
