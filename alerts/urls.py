"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from alerts.views import actions, firing, history, incidents, quiet_hours, rules, setup
from channels_core.wakeups import ALERTING
from web.live.regions import Region

urlpatterns = [
    path("alerts/", firing.alerts_page, name="alerts"),
    path("alerts/history/", history.history_page, name="alert_history"),
    path("alerts/notifications/", history.notifications_page, name="alert_notifications"),
    path("alerts/rules/", rules.edit_rules, name="alert_rules"),
    path("alerts/rules/try", rules.try_rules, name="try_alert_rules"),
    path("alerts/quiet-hours/", quiet_hours.edit_quiet_hours, name="quiet_hours"),
    path("alerts/silence/", actions.new_silence, name="new_silence"),
    path("alerts/<id:alert_id>/resolve", actions.resolve_alert, name="resolve_alert"),
    path("alerts/<id:alert_id>/redact", actions.redact_alert, name="redact_alert"),
    path("incidents/<id:incident_id>/acknowledge", actions.acknowledge, name="ack_incident"),
    path("incidents/<id:incident_id>/resolve", actions.resolve, name="resolve_incident"),
    path("silences/<id:silence_id>/end", actions.end_silence, name="end_silence"),
    path("settings/webhooks/", setup.edit_webhooks, name="settings_webhooks"),
    path("settings/receivers/", setup.edit_receivers, name="settings_receivers"),
]

REGIONS = {
    "digests": Region("alerts/digests.html", firing.pending),
    "quiet-alerts": Region("alerts/also_firing.html", firing.without_incident),
    "silences": Region("alerts/silences.html", firing.silences),
    "alert-list": Region("alerts/list.html", history.listed),
    "notification-list": Region("alerts/notification_list.html", history.told),
    "alert-banner": Region(
        "alerts/banner.html", incidents.banner, page_wide=True, alike=True, topic=ALERTING
    ),
    "incidents": Region("alerts/incidents.html", incidents.open_incidents),
    "quiet-hours": Region("alerts/quiet_status.html", quiet_hours.status, alike=True),
    "webhooks": Region("settings/webhook_list.html", setup.webhook_list),
    "receivers": Region("settings/receiver_list.html", setup.receiver_list),
}
