"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from alerts.views import integrations, pages, rules, silences
from channels_core.wakeups import ALERTING
from web.live.regions import Region

urlpatterns = [
    path("alerts/", pages.alerts_page, name="alerts"),
    path("alerts/history/", pages.history_page, name="alert_history"),
    path("alerts/notifications/", pages.notifications_page, name="alert_notifications"),
    path("alerts/rules/", rules.edit_rules, name="alert_rules"),
    path("alerts/rules/try", rules.dry_run_rules, name="try_alert_rules"),
    path("alerts/quiet-hours/", rules.edit_quiet_hours, name="quiet_hours"),
    path("alerts/silence/", silences.new_silence, name="new_silence"),
    path("alerts/<id:alert_id>/resolve", pages.resolve_alert, name="resolve_alert"),
    path("alerts/<id:alert_id>/redact", pages.redact_alert, name="redact_alert"),
    path("incidents/<id:incident_id>/acknowledge", pages.acknowledge_incident, name="ack_incident"),
    path("incidents/<id:incident_id>/resolve", pages.resolve_incident, name="resolve_incident"),
    path("silences/<id:silence_id>/end", pages.end_silence, name="end_silence"),
    path("settings/webhooks/", integrations.edit_webhooks, name="settings_webhooks"),
    path("settings/receivers/", integrations.edit_receivers, name="settings_receivers"),
]

REGIONS = {
    "digests": Region("alerts/digests.html", pages.pending_digests),
    "also-firing": Region("alerts/also_firing.html", pages.also_firing),
    "silences": Region("alerts/silences.html", pages.active_silences),
    "alert-list": Region("alerts/list.html", pages.alert_list),
    "notification-list": Region("alerts/notification_list.html", pages.notification_list),
    "alert-banner": Region(
        "alerts/banner.html", pages.banner, page_wide=True, per_role=True, topic=ALERTING
    ),
    "incidents": Region("alerts/incidents.html", pages.open_incidents),
    "quiet-hours": Region("alerts/quiet_status.html", rules.quiet_hours_status, per_role=True),
    "webhooks": Region("settings/webhook_list.html", integrations.webhook_list),
    "receivers": Region("settings/receiver_list.html", integrations.receiver_list),
}
