"""The pages under /teams/TEAM/audit/traditions/."""

from django.urls import path

from console.pages.judging import views

urlpatterns = [
    path("", views.traditions_page, name="traditions"),
    path("register", views.register_judgment, name="register_judgment"),
    path("<id:seq>/", views.judgment_page, name="judgment"),
]
