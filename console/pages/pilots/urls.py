"""The pages under /teams/TEAM/pilots/."""

from django.urls import path

from console.pages.pilots import views

urlpatterns = [
    path("", views.list_page, name="pilots"),
    path("new/", views.start_page, name="new_pilot"),
    path("<id:pilot_id>/", views.pilot_page, name="pilot"),
    path("<id:pilot_id>/stop", views.stop, name="stop_pilot"),
    path("<id:pilot_id>/retrospective/", views.retrospective_page, name="retrospective"),
    path("<id:pilot_id>/retrospective.<format>", views.retrospective_file, name="pilot_file"),
]
