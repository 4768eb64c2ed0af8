"""Each snippet on the upload page, copied from the page and run as it stands."""

import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live import LiveSite, write_bundle
from tests.simulated import predictions_file

pytestmark = pytest.mark.live
RUNNERS = {"riskboard submit": ["sh"], "curl": ["sh"], "Python": [sys.executable], "R": ["Rscript"]}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("snippets")
    with LiveSite(folder / "site") as site:
        site.run("challenge", "import", write_bundle(folder / "bundle"))
        site.token = site.add_member("ada", "Owls")
        site.serve()
        yield site


def snippets_of(site):
    with site.client() as client:
        page = client.get("/challenges/trial/submit/open/").text
    found = re.findall(r'class="snippet"><summary>(.*?)</summary>.*?<code>(.*?)</code>', page, re.DOTALL)
    return {language: html.unescape(code) for language, code in found}


def has_httr2():
    return shutil.which("Rscript") and not subprocess.run(["Rscript", "-e", "library(httr2)"]).returncode


def test_each_snippet_enters_the_file(site, tmp_path):
    snippets = snippets_of(site)
    assert snippets.keys() == RUNNERS.keys()
    if not has_httr2():  # The suite must not need R.
        del snippets["R"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**site.environment, "RISKBOARD_TOKEN": site.token, "PATH": path, "no_proxy": "127.0.0.1"}
    for number, (language, code) in enumerate(snippets.items(), start=1):
        data = predictions_file(seed=number)
        (tmp_path / "predictions.csv").write_bytes(data)
        (tmp_path / "snippet").write_text(code + "\n")
        done = subprocess.run(
            [*RUNNERS[language], "snippet"], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{language}: {done.stderr}"
        assert "ccepted" in done.stdout or "iAUC" in done.stdout, language
        with site.client(site.token) as client:
            entries = client.get("/api/v1/challenges/trial/phases/open/submissions").json()["submissions"]
            assert len(entries) == number, language
            assert client.get(f"/api/v1/submissions/{entries[0]['id']}/file").content == data, language
