from django.urls import include, path
from django.views.decorators.http import require_POST
from django.views.i18n import JavaScriptCatalog, set_language

from console.api.root import api
from console.monitoring.health import healthz

urlpatterns = [
    path("healthz", healthz),
    path("language/", require_POST(set_language), name="set_language"),
    path("words.js", JavaScriptCatalog.as_view(packages=["console"]), name="words"),
    path("", include("console.pages.accounts.urls")),
    path("teams/<team>/", include("console.pages.urls")),
    path("api/v1/", api.urls),
]
