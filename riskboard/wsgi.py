"""The web application, for any WSGI server."""

import os

from django.core.wsgi import get_wsgi_application

from riskboard.hosting.database import limit_waits

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "riskboard.settings")
application = get_wsgi_application()
limit_waits()
