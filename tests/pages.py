"""Helpers for tests of pages."""

import html
import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

HOSTILE = '=1+1 <img src=x onerror="go()">'


def browse(user=None, **options):
    client = Client(**options)
    if user:
        client.force_login(user)
    return client


def body(response):
    """Streamed or not."""
    return response.getvalue().decode()


def text(response):
    """What a reader sees."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body(response))).split())


def after_work(response):
    """The page that a reader ends on, once the workers have done what this one waits for."""
    from tests import site

    while "notice pending" in response.text:
        site.work()
        path = response.request["PATH_INFO"]
        assert response.client.get(path, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
        response = response.client.get(path, follow=True)
    return response


def hidden_fields(response):
    fields = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in fields}


def polled(response):
    """The address that the page polls, if any."""
    found = re.search(r'hx-get="([^"]*)"', response.text)
    return found and html.unescape(found[1])


def post_file(client, data, phase="open", name="scores.csv", **fields):
    file = SimpleUploadedFile(name, data)
    return client.post(f"/challenges/trial/submit/{phase}/", {"file": file, **fields}, follow=True)


def made_up_rows(count, first_id=10_000):
    """Standings of simulated teams, in tie groups of seven."""
    return [
        {
            "rank": i + 1,
            "team": f"Team {i + 1}",
            "team_id": first_id + i,
            "score": (score := round(0.8 - 0.3 * i / count, 3)),
            "ci": [round(score - 0.05, 3), round(score + 0.05, 3)],
            "tie_group": i // 7 + 1,
            "verdict": None if i == count // 2 else "ahead" if i < count // 2 else "behind",
            "is_reference": i == count // 2,
            "is_baseline": False,
            "is_simulated": True,
            "submitted_at": "2027-01-01T00:00:00+00:00",
        }
        for i in range(count)
    ]
