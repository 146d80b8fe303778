from django.urls import include, path

from console.pages.accounts import own_account, sso_views, views

urlpatterns = [
    path("", views.home, name="home"),
    path("sign-in/", views.sign_in, name="sign_in"),
    path("sign-in/sso/", sso_views.start, name="sso_start"),
    path("sign-in/sso/return/", sso_views.come_back, name="sso_return"),
    path("sign-out/", views.sign_out, name="sign_out"),
    path("link/<secret>", views.follow_link, name="link"),
    path("link/<secret>/join", sso_views.invitation, name="invitation"),
    path("new-team/", views.new_team, name="new_team"),
    path("teams/<team>/account/", own_account.own_account, name="account"),
    path("teams/<team>/settings/", include("console.pages.settings.urls")),
]
