"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from agents.views import pages, regions
from web.live.regions import Region

urlpatterns = [
    path("runs/", pages.list_page, name="runs"),
    path("runs/new/", pages.start_page, name="new_run"),
    path("runs/compare/", pages.compare_page, name="compare_runs"),
    path("runs/<id:run_id>/", pages.run_page, name="run"),
    path("runs/<id:run_id>/calls/", pages.calls_page, name="run_calls"),
    path("runs/<id:run_id>/calls/<id:number>/", pages.call_page, name="run_call"),
    path("runs/<id:run_id>/notes.md", pages.notes_file, name="run_notes"),
    path("runs/<id:run_id>/<slug:verb>", pages.change_run, name="change_run"),
]

REGIONS = {
    "runs": Region("runs/list.html", regions.run_list),
    "run-header": Region("runs/header.html", regions.header),
    "run-progress": Region("runs/progress.html", regions.progress),
    "run-path": Region("runs/path.html", regions.handoff_path),
    "run-transcript": Region("runs/transcript.html", regions.transcript),
    "run-sidebar": Region("runs/sidebar.html", regions.sidebar),
    "run-calls": Region("runs/calls.html", regions.call_list),
    "run-comparison": Region("runs/comparison.html", regions.comparison),
}
