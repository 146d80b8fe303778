from django.urls import path

from console.pages.settings import credentials, history, members, people, rules, team_file

urlpatterns = [
    path("", members.member_list, name="settings"),
    path("new-member/", members.add_member, name="add_member"),
    path("members/<name>/", members.edit_member, name="edit_member"),
    path("members/<name>/deactivate/", members.deactivate_member, name="deactivate_member"),
    path("members/<name>/reset/", people.reset_sign_in, name="reset_sign_in"),
    path("rules/", rules.edit_rules, name="settings_rules"),
    path("limits/", rules.edit_limits, name="settings_limits"),
    path("tokens/", credentials.token_list, name="settings_tokens"),
    path("tokens/<int:token_id>/revoke/", credentials.revoke, name="revoke_token"),
    path("people/", people.people, name="settings_people"),
    path("people/invite/", people.invite, name="invite"),
    path("members/<name>/uninvite/", people.withdraw, name="withdraw_invitation"),
    path("connect/", credentials.connect, name="connect"),
    path("file/", team_file.edit_file, name="settings_file"),
    path("file/export/", team_file.export_file, name="export_team"),
    path("history/", history.edit_history, name="settings_history"),
]
