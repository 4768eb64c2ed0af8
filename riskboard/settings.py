"""Settings, from the environment. With none, a site needs no server and answers on loopback only."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF

from riskboard.home import data_folder, secret_key

env = environ.Env()

DATA_FOLDER = data_folder()
SECRET_KEY = env.str("RISKBOARD_SECRET_KEY", "") or secret_key(DATA_FOLDER)
DEBUG = False

SITE_URL = env.str("RISKBOARD_SITE_URL", "http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = [urlsplit(SITE_URL).hostname or "", "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]

INSTALLED_APPS = [
    "riskboard",
    "leaderboard",
    "submissions",
    "challenge",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "ninja",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "riskboard.web.body_limit.body_limit",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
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
    }
}

# Mail
HAS_MAIL_SERVER = bool(env.str("EMAIL_URL", ""))
globals().update(env.email_url_config(env.str("EMAIL_URL", "") or "dummymail://"))
EMAIL_TIMEOUT = 5
DEFAULT_FROM_EMAIL = env.str("RISKBOARD_MAIL_FROM", f"riskboard@{urlsplit(SITE_URL).hostname}")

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
if env.str("RISKBOARD_OIDC_URL", ""):
    INSTALLED_APPS += ["allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"]
    _identity_provider = {
        "provider_id": "oidc",
        "name": env.str("RISKBOARD_OIDC_NAME", "Your institution"),
        "client_id": env.str("RISKBOARD_OIDC_CLIENT_ID"),
        "secret": env.str("RISKBOARD_OIDC_SECRET"),
        "settings": {"server_url": env.str("RISKBOARD_OIDC_URL")},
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
API_REQUESTS_PER_SECOND = env.int("RISKBOARD_API_RATE", 100)

# Database and files
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_FOLDER / "riskboard.sqlite3",
}
if env.str("DATABASE_URL", ""):
    _database = env.db_url("DATABASE_URL")
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # A transaction takes the write lock at once, which is what makes quotas exact.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
STORAGES = {
    "default": {"BACKEND": "challenge.storage.SyncedFolder", "OPTIONS": {"location": DATA_FOLDER / "files"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Queue
REDIS_URL = env.str("REDIS_URL", "")
BROKER_FILE = DATA_FOLDER / "broker.sqlite3"
JOB_HANDLERS = {
    "baseline": "submissions.fitting.run",
    "preview": "leaderboard.publication.building.preview",
    "publish": "leaderboard.publication.building.publish",
    "rescore": "submissions.rescoring.run",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
