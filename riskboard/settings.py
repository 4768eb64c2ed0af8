"""Settings, from the environment. With none, a site needs no server and answers on loopback only."""

from pathlib import Path
from urllib.parse import urlsplit

from csp.constants import NONE, SELF
from django.utils.functional import lazy

from riskboard.home import data_folder, secret_key, served_address
from riskboard.hosting import variables

DATA_FOLDER = data_folder()
SECRET_KEY = variables.secret_key() or secret_key(DATA_FOLDER)
DEBUG = False

_given_url = variables.site_url()  # A web server always has one.
SITE_URL = _given_url or "http://127.0.0.1:8000"
# What commands print, looked up at each use. With nothing to go by it is empty, and they print a path alone.
KNOWN_SITE_URL = lazy(lambda: _given_url or served_address(DATA_FOLDER), str)()
MAIL_SITE_URL = lazy(lambda: str(KNOWN_SITE_URL) or SITE_URL, str)()
ALLOWED_HOSTS = [urlsplit(SITE_URL).hostname or "", "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Anyone can send X-Forwarded headers, so they count only behind a proxy that replaces them.
ALLAUTH_TRUSTED_PROXY_COUNT = variables.number("RISKBOARD_PROXIES", 0, least=0)
if ALLAUTH_TRUSTED_PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
CLIENT_TIMEOUT_SECONDS = variables.number("RISKBOARD_CLIENT_TIMEOUT", 20)

INSTALLED_APPS = [
    "riskboard",
    "leaderboard",
    "submissions",
    "challenge",
    "django.contrib.admin.apps.SimpleAdminConfig",  # No discovery: only riskboard.admin registers pages.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_htmx",
]
MIDDLEWARE = [
    "riskboard.hosting.logs.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "riskboard.web.body_limit.body_limit",
    "riskboard.web.nul.RefuseNul",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
CSRF_FAILURE_VIEW = "riskboard.web.errors.stale_form"
ROOT_URLCONF = "riskboard.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
LANGUAGE_CODE = "en-gb"
USE_I18N = False
TIME_ZONE = "UTC"
STATIC_URL = "/static/"
STATICFILES_DIRS = [Path(__file__).parents[1] / "reporting" / "static"]
WHITENOISE_USE_FINDERS = True  # Served from the packages, so that there is nothing to collect.

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
        "form-action": [SELF],
    }
}

# Mail
_mail_server = variables.url(
    "EMAIL_URL", tuple(variables.env.EMAIL_SCHEMES), "smtp+tls://USER:PASSWORD@HOST:587"
)
HAS_MAIL_SERVER = bool(_mail_server)
globals().update(variables.env.email_url_config(_mail_server or "dummymail://"))
EMAIL_TIMEOUT = 5
_usual_sender = lazy(lambda: f"riskboard@{urlsplit(str(MAIL_SITE_URL)).hostname}", str)()
DEFAULT_FROM_EMAIL = variables.text("RISKBOARD_MAIL_FROM") or _usual_sender

# Accounts
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_REDIRECT_URL = "/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
ACCOUNT_ADAPTER = "riskboard.accounts.adapter.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*" if HAS_MAIL_SERVER else "email", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if HAS_MAIL_SERVER else "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[riskboard] "
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(SITE_URL).scheme
# A class signs up together, from one address.
ACCOUNT_RATE_LIMITS = {"signup": "100/m/ip", "login": "200/m/ip"}
MFA_ALLOW_UNVERIFIED_EMAIL = not HAS_MAIL_SERVER
MFA_TOTP_ISSUER = "riskboard"
MFA_TOTP_TOLERANCE = 1  # A code that changes while it is typed still works.
if _issuer := variables.url("RISKBOARD_OIDC_URL", ("http", "https"), "https://login.example.org"):
    # Browsers hold a form's redirects to this policy too, and a provider may pass on to any other host.
    _issuer_origin = "{}://{}".format(*urlsplit(_issuer))
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"] += [_issuer_origin, "https:"]
    INSTALLED_APPS += ["allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"]
    _identity_provider = {
        "provider_id": "oidc",
        "name": variables.text("RISKBOARD_OIDC_NAME", "Your institution"),
        "client_id": variables.required("RISKBOARD_OIDC_CLIENT_ID", by="RISKBOARD_OIDC_URL"),
        "secret": variables.required("RISKBOARD_OIDC_SECRET", by="RISKBOARD_OIDC_URL"),
        "settings": {"server_url": _issuer},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_identity_provider], "OAUTH_PKCE_ENABLED": True}}
CACHES = {
    # Log-in limits must hold across processes and hosts, also while Redis is away.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "riskboard_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
API_REQUESTS_PER_SECOND = variables.number("RISKBOARD_API_RATE", 100)

# Database and files
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": {**variables.database(DATA_FOLDER), "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DATABASE_TIMEOUT_SECONDS = variables.number("RISKBOARD_DATABASE_TIMEOUT", 15)
STORAGES = {
    "default": variables.file_storage(DATA_FOLDER),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Queue
REDIS_URL = variables.url("REDIS_URL", ("redis", "rediss"), "redis://:PASSWORD@HOST:6379/0")
BROKER_FILE = DATA_FOLDER / "broker.sqlite3"
JOB_HANDLERS = {
    "likeness": "submissions.likeness.run",
    "baseline": "submissions.fitting.run",
    "preview": "leaderboard.publication.building.preview",
    "publish": "leaderboard.publication.building.publish",
    "rescore": "submissions.rescoring.run",
    "discard": "submissions.discarding.run",
    "figures": "riskboard.admin.figures.run",
    "opening": "riskboard.wizard.opening.run",
    "set-up": "riskboard.wizard.checking.run",
}

# Logs and metrics
METRICS_TOKEN = variables.text("RISKBOARD_METRICS_TOKEN")
_log_form = variables.choice("RISKBOARD_LOGS", "json", "text")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "riskboard.hosting.logs.JsonLines"},
        "text": {"()": "riskboard.hosting.logs.PlainLines"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_form}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "riskboard.requests": {"level": "INFO" if _log_form == "json" else "WARNING"},
    },
}
