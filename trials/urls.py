"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from trials.views import judgments, pilots, studies
from web.live.regions import Region

urlpatterns = [
    path("audit/traditions/", judgments.traditions_page, name="traditions"),
    path("audit/traditions/register", judgments.register_judgment, name="register_judgment"),
    path("audit/traditions/<id:seq>/", judgments.judgment_page, name="judgment"),
    path("studies/", studies.list_page, name="studies"),
    path("studies/new/", studies.start_page, name="new_study"),
    path("studies/<id:study_id>/", studies.study_page, name="study"),
    path("studies/<id:study_id>/report", studies.report_fragment, name="study_report"),
    path("studies/<id:study_id>/<slug:verb>", studies.change_action, name="change_study"),
    path("pilots/", pilots.list_page, name="pilots"),
    path("pilots/new/", pilots.start_page, name="new_pilot"),
    path("pilots/<id:pilot_id>/", pilots.pilot_page, name="pilot"),
    path("pilots/<id:pilot_id>/stop", pilots.stop_action, name="stop_pilot"),
    path("pilots/<id:pilot_id>/retrospective/", pilots.retrospective_page, name="retrospective"),
    path(
        "pilots/<id:pilot_id>/retrospective.<format>", pilots.retrospective_file, name="pilot_file"
    ),
]

REGIONS = {
    "pilots": Region("pilots/list.html", pilots.list_region),
    "pilot-header": Region("pilots/header.html", pilots.header_region),
    "pilot-progress": Region("pilots/progress.html", pilots.progress_region),
    "studies": Region("studies/list.html", studies.list_region),
    "study-header": Region("studies/header.html", studies.state_region),
    "study-progress": Region("studies/progress.html", studies.progress_region),
    # Only a placeholder. The page fetches the report whenever the study stops running.
    "study-verdict": Region("studies/verdict.html", studies.state_region),
}
