"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from trials.views.judgments import pages as judgments
from trials.views.pilots import pages as pilots
from trials.views.studies import pages as studies
from trials.views.studies import regions as study_regions
from web.live.regions import Region

urlpatterns = [
    path("audit/traditions/", judgments.traditions_page, name="traditions"),
    path("audit/traditions/register", judgments.register_judgment, name="register_judgment"),
    path("audit/traditions/<id:seq>/", judgments.judgment_page, name="judgment"),
    path("studies/", studies.list_page, name="studies"),
    path("studies/new/", studies.start_page, name="new_study"),
    path("studies/<id:study_id>/", studies.study_page, name="study"),
    path("studies/<id:study_id>/report", studies.report, name="study_report"),
    path("studies/<id:study_id>/<slug:verb>", studies.change, name="change_study"),
    path("pilots/", pilots.list_page, name="pilots"),
    path("pilots/new/", pilots.start_page, name="new_pilot"),
    path("pilots/<id:pilot_id>/", pilots.pilot_page, name="pilot"),
    path("pilots/<id:pilot_id>/stop", pilots.stop, name="stop_pilot"),
    path("pilots/<id:pilot_id>/retrospective/", pilots.retrospective_page, name="retrospective"),
    path(
        "pilots/<id:pilot_id>/retrospective.<format>", pilots.retrospective_file, name="pilot_file"
    ),
]

REGIONS = {
    "pilots": Region("pilots/list.html", pilots.listed),
    "pilot-header": Region("pilots/header.html", pilots.header),
    "pilot-progress": Region("pilots/progress.html", pilots.so_far),
    "studies": Region("studies/list.html", study_regions.listed),
    "study-header": Region("studies/header.html", study_regions.header),
    "study-progress": Region("studies/progress.html", study_regions.progress),
    "study-verdict": Region("studies/verdict.html", study_regions.verdict),
}
