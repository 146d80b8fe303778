"""The settings pages for webhooks and receivers."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from alerts.schemas import NewReceiver, NewWebhook, Webhook
from alerts.selectors import list_receivers, list_webhooks
from alerts.services import receivers, webhooks
from alerts.views.rules import severity_choices
from channels_core.log.transaction import write_as
from channels_core.text import clean
from channels_core.validation import parse
from channels_core.vocabulary import MemberType
from web.auth import TeamRequest
from web.forms.base import Form, choices, name_field, posted
from web.live.regions import Context, Viewer
from web.settings_pages import render_tab, settings_view

_SERVICES = {
    "github": "GitHub",
    "gitlab": "GitLab",
    "alertmanager": "Alertmanager",
    "grafana": "Grafana",
}
_DELIVERY_CHOICES = [
    ("all", _("Immediate alerts and digests")),
    ("immediate", _("Immediate alerts")),
    ("escalations", _("Escalations only")),
]


class WebhookForm(Form):
    name = name_field(_("Name"))
    kind = forms.ChoiceField(label=_("Service"), choices=list(_SERVICES.items()))

    def __init__(self, request: TeamRequest) -> None:
        super().__init__(posted(request))
        graph = request.roster.graph
        self.systems = graph.of_type(MemberType.SYSTEM)
        self.fields["sender"] = forms.ChoiceField(label=_("Send as"), choices=choices(self.systems))
        owners = [("", _("Use alert rules")), *choices(graph.agents)]
        self.fields["to"] = forms.ChoiceField(label=_("Owner"), choices=owners, required=False)


class ReceiverForm(Form):
    name = name_field(_("Name"))
    url = forms.CharField(
        label=_("Address"),
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_(
            "An apprise URL, such as slack://…, mailtos://… or jsons://example.com/hook. "
            "It is never shown again."
        ),
    )
    gets = forms.ChoiceField(label=_("Notify on"), choices=_DELIVERY_CHOICES)
    severity = forms.ChoiceField(
        label=_("Severity"), choices=lambda: [("info", _("Any")), *severity_choices()[2:]]
    )

    def receiver(self) -> NewReceiver:
        given = dict(self.cleaned_data)
        gets = given.pop("gets")
        given |= {"digests": gets == "all", "escalations_only": gets == "escalations"}
        return parse(NewReceiver, given)


def _with_service(hook: Webhook) -> Context:
    return {**hook, "service": _SERVICES[hook["kind"]]}


def webhook_list(viewer: Viewer, argument: str) -> Context:
    found = list_webhooks(viewer.roster, viewer.actor)
    return {"webhooks": list(map(_with_service, found))}


def receiver_list(viewer: Viewer, argument: str) -> Context:
    return {"receivers": list_receivers(viewer.roster, viewer.actor)}


@settings_view
def edit_webhooks(request: TeamRequest) -> HttpResponse:
    actor, here = request.actor, "settings_webhooks"
    if name := clean(request.POST.get("delete", "")):
        write_as(actor, webhooks.delete_webhook, name)
        messages.success(request, _("Deleted %(name)s.") % {"name": name})
        return redirect(here, request.roster.name)
    form, hook = WebhookForm(request), None
    if name := clean(request.POST.get("rotate", "")):
        hook = write_as(actor, webhooks.rotate_webhook, name)
    elif form.is_valid():
        given = {name: value for name, value in form.cleaned_data.items() if value}
        with form.catch_rejections():
            hook = write_as(actor, webhooks.create_webhook, parse(NewWebhook, given))
    if hook:
        return render_tab(request, here, "webhook", hook=_with_service(hook))
    return render_tab(request, here, "webhooks", form=form)


@settings_view
def edit_receivers(request: TeamRequest) -> HttpResponse:
    actor, here = request.actor, "settings_receivers"
    form, done = ReceiverForm(posted(request)), redirect(here, request.roster.name)
    if name := clean(request.POST.get("delete", "")):
        write_as(actor, receivers.delete_receiver, name)
        messages.success(request, _("Deleted %(name)s.") % {"name": name})
        return done
    if name := clean(request.POST.get("test", "")):
        if error := receivers.send_test_notification(request.roster, actor, name):
            said = _("The test did not reach %(name)s: %(error)s") % {"name": name, "error": error}
            messages.error(request, said)
        else:
            messages.success(request, _("Test message delivered to %(name)s.") % {"name": name})
        return done
    if form.is_valid():
        with form.catch_rejections():
            receivers.add_receiver(request.roster, actor, form.receiver())
            messages.success(request, _("Added %(name)s. Send it a test.") % form.cleaned_data)
            return done
    return render_tab(request, here, "receivers", form=form)
