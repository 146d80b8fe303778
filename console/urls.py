from django.urls import include, path
from django.views.decorators.http import require_POST
from django.views.i18n import JavaScriptCatalog, set_language

from accounts.urls import sign_in_patterns
from console.api.root import api
from ops.monitoring.health import healthz

_WITH_PAGES = ["console.views", "accounts", "control", "alerts", "agents", "audit", "trials"]

urlpatterns = [
    path("healthz", healthz),
    path("language/", require_POST(set_language), name="set_language"),
    path("words.js", JavaScriptCatalog.as_view(packages=["console"]), name="words"),
    *sign_in_patterns,
    *(path("teams/<team>/", include(f"{app}.urls")) for app in _WITH_PAGES),
    path("api/v1/", api.urls),
]
