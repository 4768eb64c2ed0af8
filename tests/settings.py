"""The real settings, in a throw-away folder. Tasks are sent nowhere: `tests.site.work` runs them."""

import atexit
import os
import shutil
import tempfile

# A developer's own site must never be touched by a test run.
for name in [name for name in os.environ if name.startswith("RISKBOARD_") or name.endswith("_URL_FILE")]:
    del os.environ[name]
for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL"):
    os.environ[name] = os.environ.get(f"TEST_{name}", "")
os.environ["RISKBOARD_LOGS"] = "text"
os.environ["RISKBOARD_DATA"] = tempfile.mkdtemp(prefix="riskboard-tests-")
atexit.register(shutil.rmtree, os.environ["RISKBOARD_DATA"], ignore_errors=True)

from riskboard.settings import *  # noqa: E402, F403
from riskboard.settings import DATA_FOLDER, DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that threads contend for it as they do on a real site.
    DATABASES["default"]["TEST"] = {"NAME": DATA_FOLDER / "test.sqlite3"}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
