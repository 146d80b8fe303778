"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from control.views import activity, decisions, settings, work_and_leases
from web.live.regions import Region

urlpatterns = [
    path("activity/<name>/", activity.activity_page, name="activity"),
    path("approvals/<id:seq>/action", decisions.long_action, name="approval_action"),
    path("approvals/<id:seq>/approve", decisions.decide, {"approve": True}, "approve"),
    path("approvals/<id:seq>/decline", decisions.decide, {"approve": False}, "decline"),
    path("loops/<id:loop_id>/release", decisions.resolve_loop, {"deliver": True}, "release_loop"),
    path("loops/<id:loop_id>/discard", decisions.resolve_loop, {"deliver": False}, "discard_loop"),
    path("holdings/", work_and_leases.work_page, name="work"),
    path("leases/<id:seq>/force-release", work_and_leases.force_release, name="force_release"),
    path("work/<id:seq>/assign", work_and_leases.assign, name="assign_work"),
    *(
        path(
            f"settings/{form.section}/",
            settings.edit_section,
            {"form_class": form},
            f"settings_{form.section}",
        )
        for form in (settings.BudgetsForm, settings.ApprovalsForm, settings.LoopsForm)
    ),
]

REGIONS = {
    "activity": Region("control/activity.html", activity.recent_calls, per_role=True),
    "work": Region("control/work_and_leases.html", work_and_leases.work_list),
    "spend": Region("control/spend.html", work_and_leases.spend),
}
