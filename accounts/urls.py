from django.urls import path

from accounts.views import account, members, people, sign_in, sso, tokens

# At the root of the site.
sign_in_patterns = [
    path("", sign_in.home, name="home"),
    path("sign-in/", sign_in.sign_in, name="sign_in"),
    path("sign-in/sso/", sso.sso_start, name="sso_start"),
    path("sign-in/sso/return/", sso.sso_callback, name="sso_return"),
    path("sign-out/", sign_in.sign_out, name="sign_out"),
    path("link/<secret>", sign_in.follow_link, name="link"),
    path("link/<secret>/join", sso.invitation, name="invitation"),
    path("new-team/", sign_in.new_team, name="new_team"),
]
# Under /teams/TEAM/.
urlpatterns = [
    path("account/", account.account_page, name="account"),
    path("settings/", members.member_list, name="settings"),
    path("settings/new-member/", members.add_member, name="add_member"),
    path("settings/members/<name>/", members.edit_member, name="edit_member"),
    path(
        "settings/members/<name>/deactivate/", members.deactivate_member, name="deactivate_member"
    ),
    path("settings/members/<name>/reset/", people.reset_sign_in, name="reset_sign_in"),
    path("settings/tokens/", tokens.token_list, name="settings_tokens"),
    path("settings/tokens/<int:token_id>/revoke/", tokens.revoke, name="revoke_token"),
    path("settings/people/", people.people, name="settings_people"),
    path("settings/people/invite/", people.invite, name="invite"),
    path("settings/members/<name>/uninvite/", people.withdraw, name="withdraw_invitation"),
    path("settings/connect/", tokens.connect, name="connect"),
    path("settings/history/", members.history_page, name="settings_history"),
]
