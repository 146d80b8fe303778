"""The frame of the settings pages. A new tab is a row in GROUPS, a URL and `render_tab`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from channels_core.errors import NotFound
from channels_core.vocabulary import Role
from web.auth import TeamRequest, View, error_page, team_view
from web.forms.base import require_form_methods
from web.forms.team_spec import SpecForm

GROUPS = [  # each group, with the URL name and label of its tabs
    (
        _("Team"),
        {
            "settings": _("Members"),
            "settings_rules": _("Rules"),
            "settings_file": _("Team file"),
            "settings_history": _("History"),
        },
    ),
    (
        _("Safeguards"),
        {
            "settings_budgets": _("Budgets"),
            "settings_approvals": _("Approvals"),
            "settings_loops": _("Loops"),
            "settings_limits": _("Limits"),
        },
    ),
    (_("Alerts"), {"settings_webhooks": _("Webhooks"), "settings_receivers": _("Receivers")}),
    (_("Access"), {"settings_tokens": _("Tokens"), "settings_people": _("Sign-in")}),
]
TABS = {page: label for _group, tabs in GROUPS for page, label in tabs.items()}


def _with_not_found_page(view: Callable[..., HttpResponse]) -> View:
    @wraps(view)
    def wrapped(request: TeamRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except NotFound as missing:
            return error_page(request, 404, gettext("Not found"), missing.shown)

    return wrapped


def settings_action(view: Callable[..., HttpResponse]) -> View:
    """What an admin's button posts to."""
    return team_view(Role.ADMIN)(require_POST(_with_not_found_page(view)))


def settings_view(view: Callable[..., HttpResponse]) -> View:
    """Every person in the team may read; only an admin may post."""
    page = require_form_methods(_with_not_found_page(view))
    read, write = team_view(Role.VIEWER)(page), team_view(Role.ADMIN)(page)

    @wraps(view)
    def by_method(request: TeamRequest, **arguments: Any) -> Any:
        return (write if request.method == "POST" else read)(request, **arguments)

    return by_method


def is_admin(request: TeamRequest) -> bool:
    return request.member_spec.role is Role.ADMIN


def render_tab(request: TeamRequest, current: str, template: str, **context: Any) -> HttpResponse:
    status = context["form"].status if "form" in context else 200
    context |= {
        "team": request.roster.name,
        "groups": GROUPS,
        "current_tab": current,
        "tab_name": TABS[current],
        "may_edit": is_admin(request),
    }
    return render(request, f"settings/{template}.html", context, status=status)


def save_or_render(form: SpecForm, tab: str, template: str, **context: Any) -> HttpResponse:
    return form.save(tab) or render_tab(form.request, tab, template, form=form, **context)
