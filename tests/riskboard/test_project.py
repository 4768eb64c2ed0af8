import subprocess
import sys

from django.core.management import call_command


def test_no_migration_is_missing(db):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)


def test_help_loads_no_heavy_library():
    program = "import sys, riskboard.cli as c; c.main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert {"django", "celery", "numpy", "pandas", "pydantic"}.isdisjoint(loaded.split())
