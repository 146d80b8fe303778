"""The editors of a team's `alerts` section: rules, with their dry run, and quiet hours."""

from functools import cache
from zoneinfo import available_timezones

import orjson
from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from alerts.policy import Policy, get_policy
from alerts.routing.config import AlertsSection, QuietHours, is_quiet, parse_section, quiet_until
from alerts.routing.matcher import SEVERITY_RANK, with_defaults
from alerts.schemas import UploadQuery
from alerts.selectors import dry_run
from alerts.views.pages import describe_hold
from channels_core import clock
from channels_core.errors import Invalid, Rejected
from channels_core.text import quoted
from channels_core.validation import parse
from web.auth import TeamRequest, team_view
from web.forms.base import VERBATIM
from web.forms.formsets import Column, Formset, SectionForm, agent_choices
from web.forms.team_spec import Data, SpecForm
from web.live.regions import Context, Viewer
from web.settings_pages import is_admin, settings_view


def _rules_formset() -> Formset:
    unset = ("", _("Not set"))
    operator = [unset, ("now", _("Now")), ("digest", _("In a digest")), ("never", _("Never"))]
    agent = [unset, ("now", _("Now")), ("queue", _("Queue without waking")), ("never", _("Never"))]
    return Formset(
        "rules",
        _("Rules"),
        _(
            "For the operator and the agent, the first matching rule with a value applies. "
            "Separate patterns with commas; * and ? are wildcards."
        ),
        [
            Column("match.type", _("Type"), _("any"), "list", starts=_("If")),
            Column("match.severity", _("Severity"), choices=severity_choices()),
            Column("match.source", _("Source"), _("any"), "list"),
            Column("match.branch", _("Branch"), _("any"), "list"),
            Column("match.path", _("Path"), _("any"), "list"),
            Column("operator", _("Operator"), choices=operator, starts=_("Notify")),
            Column("every", _("Digest interval"), "15m"),
            Column("or_count", _("Or at alert count"), kind="number"),
            Column("agent", _("Agent"), choices=agent),
            Column("name", _("Rule name")),
            Column("promote.count", _("Notify now at count"), kind="number", starts=_("Also")),
            Column("promote.within", _("Within")),
            Column("repeat", _("Repeat every")),
            Column("escalate_after", _("Escalate after")),
        ],
        _("rule"),
        'match: {title: "*timeout*", labels: {region: eu}}',
    )


def _inhibition_formset() -> Formset:
    return Formset(
        "inhibit",
        _("Inhibition"),
        _("While a cause is firing, you are not notified of its symptoms."),
        [
            Column("cause.type", _("Cause type"), kind="list"),
            Column("hides.type", _("Suppressed type"), kind="list"),
            Column("same", _("Matching labels"), kind="list"),
        ],
        _("inhibition"),
        "cause: {severity: critical}",
    )


def _storm_formset() -> Formset:
    return Formset(
        "storm",
        _("Alert storms"),
        _(
            "Above this rate, alerts of one kind still appear immediately, but share one "
            "notification a minute later."
        ),
        [Column("storm_after", _("Notifications per minute"), _("5 (default)"), "number")],
    )


class AlertRulesForm(SectionForm):
    section = "alerts"

    def get_formsets(self) -> list[Formset]:
        columns = [
            Column("match.path", _("Path"), _("any"), "list"),
            Column("match.type", _("Type"), _("any"), "list"),
            Column("agent", _("Owner"), choices=agent_choices(self.request)),
        ]
        hint = _(
            "Who handles an alert that names no agent. If none matches, the top-level agent does."
        )
        owners = Formset(
            "owners", _("Owners"), hint, columns, _("owner"), "match: {labels: {team: web}}"
        )
        return [_rules_formset(), owners, _inhibition_formset(), _storm_formset()]

    def to_rows(self) -> dict[str, list[Data]]:
        policy = get_policy(self.request.roster)
        stored = policy.section.model_dump(mode="json", exclude_defaults=True)
        for rule in stored.get("rules", []):
            if isinstance(rule.get("operator"), dict):
                rule |= {"every": "15m", **rule["operator"], "operator": "digest"}
        return {
            "rules": stored.get("rules", []),
            "owners": stored.get("owners", []),
            "inhibit": _inhibitions(policy),
            "storm": [{"storm_after": stored.get("storm_after")}],
        }

    def from_rows(self, items: dict[str, list[Data]]) -> Data:
        for rule in items["rules"]:
            terms = {key: rule.pop(key) for key in ("every", "or_count") if key in rule}
            if terms and rule.get("operator") == "digest":
                rule["operator"] = terms
        owners: list[Data] = [{"match": {}} | owner for owner in items["owners"]]
        quiet_hours = self.spec.as_data().get("alerts", {}).get("quiet_hours")  # set elsewhere
        section: Data = {"rules": items["rules"], "owners": owners, "quiet_hours": quiet_hours}
        section = {key: value for key, value in section.items() if value} | items["storm"][0]
        if items["inhibit"] != _inhibitions(Policy(self.request.roster, AlertsSection())):
            section["inhibit"] = items["inhibit"]
        parse_section(section, self.spec)
        return section


def _inhibitions(policy: Policy) -> list[Data]:
    return [rule.model_dump(mode="json", exclude_defaults=True) for rule in policy.inhibitions]


@settings_view
def edit_rules(request: TeamRequest) -> HttpResponse:
    form = AlertRulesForm(request)
    context = {
        "form": form,
        "may_edit": is_admin(request),
        "defaults": [rule for name, rule in with_defaults([])],
        "severities": list(SEVERITY_RANK),
    }
    return form.save("alert_rules") or render(
        request, "alerts/rules.html", context, status=form.status
    )


@team_view()
@require_POST
def dry_run_rules(request: TeamRequest) -> HttpResponse:
    """A read-only editor posts no rules, and then the saved ones are tried."""
    draft, given = None, request.POST
    if "opened" in given:
        form = AlertRulesForm(request)
        if not form.is_valid():
            return render(request, "alerts/outcomes.html", {"problems": form.non_field_errors()})
        draft = form.draft
    try:
        query = parse(UploadQuery, {name: given.get(name, "") for name in ("source", "branch")})
        body = given.get("report", "").strip().encode() or _alert_from_form(given.dict())
        outcomes = dry_run(request.roster, request.actor, body, query, draft=draft)
    except Rejected as rejection:
        return render(request, "alerts/outcomes.html", {"problems": rejection.shown.splitlines()})
    rows = [vars(outcome) | {"held_back": describe_hold(outcome.held_by)} for outcome in outcomes]
    return render(request, "alerts/outcomes.html", {"outcomes": rows})


def parse_labels(text: str) -> dict[str, str]:
    labels = {}
    for pair in filter(str.strip, text.split(",")):
        name, _equals, value = map(str.strip, pair.partition("="))
        if not (name and value):
            cause = _("write name=value, not %(given)s.") % {"given": quoted(pair.strip())}
            raise Invalid(f"labels: {cause}")
        labels[name] = value
    return labels


def _alert_from_form(given: Data) -> bytes:
    labels = parse_labels(given.get("labels", ""))
    labels |= {"file": given["path"]} if given.get("path") else {}
    alert = {name: given[name] for name in ("type", "severity") if given.get(name)}
    return orjson.dumps(alert | {"title": given.get("title") or "A trial", "labels": labels})


def quiet_hours_status(viewer: Viewer, argument: str) -> Context:
    hours, now = get_policy(viewer.roster).section.quiet_hours, clock.now()
    if hours is None:
        return {}
    if is_quiet(hours, now):
        return {"hours": hours, "ends_at": quiet_until(hours, now)}
    waking = hours.model_copy(update={"start": hours.end, "end": hours.start})
    return {"hours": hours, "starts_at": quiet_until(waking, now)}


class QuietHoursForm(SpecForm):
    _time = forms.TextInput({"type": "time"})
    start = forms.CharField(label=gettext_lazy("Start"), initial="22:00", widget=_time)
    end = forms.CharField(label=gettext_lazy("End"), initial="07:00", widget=_time)
    timezone = forms.CharField(
        label=gettext_lazy("Time zone"), widget=forms.TextInput(VERBATIM | {"list": "zones"})
    )

    def __init__(self, request: TeamRequest) -> None:
        super().__init__(request)
        self.hours = get_policy(request.roster).section.quiet_hours
        self.initial |= dict(self.hours or {})
        if "off" in self.data:
            for name in QuietHours.model_fields:
                self.fields[name].required = False

    def part(self, data: Data) -> object:
        return data.get("alerts", {}).get("quiet_hours")

    def change(self, data: Data) -> None:
        section = data.setdefault("alerts", {})
        if "off" in self.data:
            section.pop("quiet_hours", None)
        else:
            given = {name: self.cleaned_data[name] for name in QuietHours.model_fields}
            section["quiet_hours"] = dict(parse(QuietHours, given))
        if not section:
            del data["alerts"]


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


@settings_view
def edit_quiet_hours(request: TeamRequest) -> HttpResponse:
    form = QuietHoursForm(request)
    context = {"form": form, "may_edit": is_admin(request), "zones": _zones()}
    return form.save("quiet_hours") or render(
        request, "alerts/quiet_hours.html", context, status=form.status
    )


def severity_choices() -> list[tuple[str, str]]:
    return [
        ("", _("Any")),
        ("info", _("Info or higher")),
        ("warning", _("Warning or higher")),
        ("error", _("Error or higher")),
        ("critical", _("Critical only")),
    ]
