"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from audit.views import importing, keeping, moment, permalinks, search, timeline
from audit.views.violations import dashboard, queue
from web.live.regions import Region

urlpatterns = [
    path("audit/", search.search_page, name="audit"),
    path("audit/messages/<id:seq>/", permalinks.message_page, name="permalink"),
    path("audit/messages/<id:seq>/redact", permalinks.redact_message, name="redact"),
    path("audit/actions/<name>/<id:number>/", permalinks.action_page, name="action_trace"),
    path("audit/timeline/", timeline.timeline_page, name="timeline"),
    path("audit/moment/", moment.moment_page, name="moment"),
    path("audit/export/", keeping.export_page, name="export"),
    path("audit/export/log.<format>", keeping.export_file, name="export_file"),
    path("audit/retention", keeping.set_retention, name="retention"),
    path("audit/import/", importing.import_page, name="import"),
    path("audit/transcript/", importing.transcript_page, name="transcript"),
    path("audit/transcript/sort/", importing.sort_again_page, name="sort_again"),
    path("violations/", dashboard.dashboard_page, name="violations"),
    path("violations/review/", queue.queue_page, name="review"),
    path("violations/review/decide", queue.decide, name="decide_cases"),
    path("violations/review/<id:seq>", queue.case_in_context, name="case"),
]

REGIONS = {
    "head": Region("audit/head.html", keeping.head),
    "permalink": Region("audit/message.html", permalinks.message),
    "violations": Region("violations/dashboard.html", dashboard.dashboard),
    "review": Region("violations/cases.html", queue.listed),
}
