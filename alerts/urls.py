"""The pages under /teams/TEAM/, and their live regions."""

from django.urls import path

from alerts.redaction import redact_alert
from alerts.services.actions import (
    acknowledge_incident,
    end_silence,
    resolve_alert,
    resolve_incident,
)
from alerts.views import history, integrations, overview, quiet_hours, rules
from alerts.views.actions import new_silence, post_to
from channels_core.wakeups import ALERTING
from web.live.regions import Region

urlpatterns = [
    path("alerts/", overview.alerts_page, name="alerts"),
    path("alerts/history/", history.history_page, name="alert_history"),
    path("alerts/notifications/", history.notifications_page, name="alert_notifications"),
    path("alerts/rules/", rules.edit_rules, name="alert_rules"),
    path("alerts/rules/try", rules.dry_run_rules, name="try_alert_rules"),
    path("alerts/quiet-hours/", quiet_hours.edit_quiet_hours, name="quiet_hours"),
    path("alerts/silence/", new_silence, name="new_silence"),
    path("alerts/<id:alert_id>/resolve", post_to(resolve_alert), name="resolve_alert"),
    path("alerts/<id:alert_id>/redact", post_to(redact_alert), name="redact_alert"),
    path(
        "incidents/<id:incident_id>/acknowledge", post_to(acknowledge_incident), name="ack_incident"
    ),
    path("incidents/<id:incident_id>/resolve", post_to(resolve_incident), name="resolve_incident"),
    path("silences/<id:silence_id>/end", post_to(end_silence), name="end_silence"),
    path("settings/webhooks/", integrations.edit_webhooks, name="settings_webhooks"),
    path("settings/receivers/", integrations.edit_receivers, name="settings_receivers"),
]

REGIONS = {
    "digests": Region("alerts/digests.html", overview.pending_digests),
    "quiet-alerts": Region("alerts/also_firing.html", overview.also_firing),
    "silences": Region("alerts/silences.html", overview.active_silences),
    "alert-list": Region("alerts/list.html", history.alert_list),
    "notification-list": Region("alerts/notification_list.html", history.notification_list),
    "alert-banner": Region(
        "alerts/banner.html", overview.banner, page_wide=True, alike=True, topic=ALERTING
    ),
    "incidents": Region("alerts/incidents.html", overview.open_incidents),
    "quiet-hours": Region("alerts/quiet_status.html", quiet_hours.quiet_hours_status, alike=True),
    "webhooks": Region("settings/webhook_list.html", integrations.webhook_list),
    "receivers": Region("settings/receiver_list.html", integrations.receiver_list),
}
