"""The pages under /teams/TEAM/studies/."""

from django.urls import path

from console.pages.studies import views

urlpatterns = [
    path("", views.list_page, name="studies"),
    path("new/", views.start_page, name="new_study"),
    path("<id:study_id>/", views.study_page, name="study"),
    path("<id:study_id>/report", views.report, name="study_report"),
    path("<id:study_id>/<slug:verb>", views.change, name="change_study"),
]
