from pathlib import Path
from urllib.parse import urlsplit

from accounts.oidc.settings import read_provider
from channels_core.environment import (
    read_choice,
    read_flag,
    read_networks,
    read_number,
    read_secret,
)
from console.environment import read_environment, secret_key

_environment = read_environment()
_package = Path(__file__).parent
# A wheel carries the templates and static files inside the package; a checkout has them beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent

HOME = _environment.home
REDIS_URL = _environment.redis_url
PUBLIC_URL = _environment.public_url
SCREENING = read_flag("FIVEWIRE_SCREENING", default=True)
SECOND_OPINION = read_flag("FIVEWIRE_SECOND_OPINION", default=False)
PRIVATE_RECEIVERS = read_flag("FIVEWIRE_PRIVATE_RECEIVERS", default=False)
OIDC = read_provider()
TRUSTED_PROXIES = read_networks("FIVEWIRE_TRUSTED_PROXIES")
DATABASE_CONNECTIONS = read_number("FIVEWIRE_DATABASE_CONNECTIONS", least=16)
METRICS_TOKEN = read_secret("FIVEWIRE_METRICS_TOKEN")
LOG_FORMAT = read_choice("FIVEWIRE_LOG_FORMAT", "text", "json", default="text")
LOG_LEVEL = read_choice(
    "FIVEWIRE_LOG_LEVEL", "debug", "info", "warning", "error", default="warning"
)

DEBUG = False
SECRET_KEY = secret_key(HOME)
ALLOWED_HOSTS = _environment.allowed_hosts
DATABASES = {"default": _environment.database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ko", "한국어")]
LOCALE_PATHS = [_package / "locale"]
LANGUAGE_COOKIE_NAME = "fivewire_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600

INSTALLED_APPS = [
    "console",
    "ops",
    "trials",
    "audit",
    "screening",
    "agents",
    "alerts",
    "control",
    "accounts",
    "web",
    "channels_core",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "web.middleware.json_errors",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "web.middleware.ConsoleLanguage",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "console.urls"
ASGI_APPLICATION = "console.asgi.application"
SERVICE_REGISTRY = "console.registry.services.REGISTRY"
PAGE_REGISTRY = "console.registry.pages.REGISTRY"
CELERY_JOB_TASK = "console.celery.run_job_task"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
SERVESTATIC_USE_FINDERS = True  # so that there is no collectstatic step
SERVESTATIC_MAX_AGE = 0  # file names carry no version, so browsers must ask after an upgrade

DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # the rule editor, with as many rules as a team may have
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 1024 * 1024
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
SESSION_COOKIE_NAME = "fivewire_session"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
if PUBLIC_URL.startswith("https:"):
    SECURE_SSL_REDIRECT = True  # when a trusted proxy reports plain HTTP
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600 if read_flag("FIVEWIRE_HSTS", default=True) else 0
    # HSTS for subdomains, and the browsers' preload list, bind hosts that are not ours and take
    # months to undo. They are for the domain's owner to set, at the proxy.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

if REDIS_URL:
    CHANNEL_LAYERS = {
        "default": {
            # The other Redis layer drops messages in a burst.
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {
                "hosts": [{"address": REDIS_URL, "socket_timeout": 15, "socket_connect_timeout": 2}]
            },
        }
    }

LOGGING_CONFIG = "ops.monitoring.logs.configure"
LOGGING = {"format": LOG_FORMAT, "level": LOG_LEVEL}
