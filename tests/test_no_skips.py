import os
import subprocess
import sys

import pytest

SKIPS = {
    "a test": "import pytest\ndef test_it(): pytest.skip('absent')",
    "a module": "import pytest\npytest.skip('absent', allow_module_level=True)",
}


@pytest.mark.parametrize("source", SKIPS.values(), ids=SKIPS)
@pytest.mark.parametrize(("setting", "status"), [("", 0), ("1", 1)])
def test_no_skips_turns_a_skip_into_a_failure(tmp_path, pytestconfig, source, setting, status):
    (tmp_path / "test_skips.py").write_text(source)
    (tmp_path / "test_passes.py").write_text("def test_it(): pass")
    (tmp_path / "conftest.py").write_text((pytestconfig.rootpath / "tests/conftest.py").read_text())
    environment = {**os.environ, "NO_SKIPS": setting, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (done.returncode, b"1 passed, 1 skipped" in done.stdout) == (status, True)
