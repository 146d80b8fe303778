"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from audit.views import export, imports, permalinks, search, snapshot, timeline, violations
from web.live.regions import Region

urlpatterns = [
    path("audit/", search.search_page, name="audit"),
    path("audit/messages/<id:seq>/", permalinks.message_page, name="permalink"),
    path("audit/messages/<id:seq>/redact", permalinks.redact_message, name="redact"),
    path("audit/actions/<name>/<id:number>/", permalinks.action_page, name="action_trace"),
    path("audit/timeline/", timeline.timeline_page, name="timeline"),
    path("audit/moment/", snapshot.snapshot_page, name="snapshot"),
    path("audit/export/", export.export_page, name="export"),
    path("audit/export/log.<format>", export.export_file, name="export_file"),
    path("audit/retention", export.set_retention, name="retention"),
    path("audit/import/", imports.import_page, name="import"),
    path("audit/transcript/", imports.transcript_page, name="transcript"),
    path("audit/transcript/sort/", imports.reimport_page, name="reimport"),
    path("violations/", violations.dashboard_page, name="violations"),
    path("violations/review/", violations.queue_page, name="review"),
    path("violations/review/decide", violations.decide_cases, name="decide_cases"),
    path("violations/review/<id:seq>", violations.case_detail, name="case"),
]

REGIONS = {
    "head": Region("audit/head.html", export.head_region),
    "permalink": Region("audit/message.html", permalinks.message_region),
    "violations": Region("violations/dashboard.html", violations.dashboard_region),
    "review": Region("violations/cases.html", violations.queue_region),
}
