"""Makes requests as each person, undoes them, and notes all that is wrong with what came back."""

import html
import io
import json
import re
import zipfile
from collections import defaultdict
from copy import copy

from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client, TestCase
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from tests import simulated
from tests.access import hostile
from tests.access.canaries import canaries_of
from tests.access.routes import ANYONE
from tests.pages import browse

CHANGE = re.compile(r'\s*(?:INSERT(?: OR IGNORE)? INTO|UPDATE|DELETE FROM) "(\w+)"')
BOOKKEEPING = {"django_session", "riskboard_cache"}
TEXT = hostile.hostile("posted")
FIELDS = {
    **dict.fromkeys(["name", "team_name", "title", "text", "reason", "note"], TEXT),
    **dict.fromkeys(["address", "email"], "friend@example.org"),
    **dict.fromkeys(["terms", "terms_version"], 1),
    "invite_code": "unknown",
    "action": "close",
    "phase": "open",
    "sure": "on",
}
"""One body for all forms and routes. Many accept it, as `Walker.changed` shows."""


def parts_of(name, data):
    """Names and texts: of a file, or of every file inside it."""
    if not data.startswith(b"PK\x03\x04"):
        yield name, data.decode(errors="replace")
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        yield "names", "\n".join(archive.namelist())
        for member in archive.namelist():
            yield from parts_of(member, archive.read(member))


class Walker:
    def __init__(self, world):
        self.world, self.canaries = world, canaries_of(world)
        self.cookies = {person: browse(world.people.get(person)).cookies for person in ANYONE}
        self.client = Client(raise_request_exception=False)
        self.faults = []
        self.seen = defaultdict(set)
        """For each canary, who saw it."""
        self.changed = set()
        """The people and addresses whose requests changed something."""
        self.labels = set()
        """Of the hostile texts that arrived whole, as text."""
        self._found = {}

    def ask(self, person, method, address):
        """The response, and the tables that it changed."""
        tables = set()

        def watch(execute, sql, *rest):
            result = execute(sql, *rest)
            if (change := CHANGE.match(sql)) and (rest[-1]["cursor"].rowcount or sql.startswith("INSERT")):
                tables.add(change[1])
            return result

        self.client.cookies = copy(self.cookies[person])
        with transaction.atomic():
            with connection.execute_wrapper(watch), TestCase.captureOnCommitCallbacks(execute=True):
                response = self._request(person, method, address)
            self._search(person, f"{method} {address}", response)
            if changes := tables - BOOKKEEPING:
                self.changed.add((person, address))
                if response.status_code == 302:
                    self._search(person, f"after {method} {address}", self.client.get(response.url))
            transaction.set_rollback(True)
        return response, changes

    def read_mail(self):
        assert mail.outbox
        people = {user.email: person for person, user in self.world.people.items()}
        for message in mail.outbox:
            sent = message.message()
            if sent.get_content_type() != "text/plain" or len(message.recipients()) != 1:
                self.faults.append(f"The e-mail {message.subject!r} is not plain text for one person")
            reader, text = people.get(message.to[0], "visitor"), f"{message.subject}\n{message.body}"
            # An invitation that a member chose to send counts as if its reader had followed it.
            link = re.search(r"/invitations/\S+", text) if reader == "visitor" else None
            self.search_text(reader, f"the e-mail {link[0] if link else repr(message.subject)}", "mail", text)

    def search_text(self, person, where, name, text):
        if (name, text) not in self._found:
            labels = [label for label, canary in self.canaries.items() if canary.is_in(text)]
            self._found[name, text] = labels, list(hostile.faults_in(name, text))
            if name.endswith(("html", "svg", "xml")) and hostile.MARK in text:
                self.labels.update(hostile.labels_in(html.unescape(text)))
        labels, faults = self._found[name, text]
        for label in labels:
            # Whoever follows an invitation knows its code already, and is told what it is to.
            if not (self.canaries[label].is_in(where) or (label == "the title" and "/invitations/" in where)):
                self.seen[label].add(person)
                if person not in self.canaries[label].seen_by:
                    self.faults.append(f"{person} sees {label} in {where} ({name})")
        self.faults += [f"In {where} ({name}), {fault}" for fault in faults]

    def _request(self, person, method, address):
        is_api, token = address.startswith("/api/"), self.world.tokens.get(person)
        headers = {"Authorization": f"Bearer {token}"} if is_api and token else {}
        if method == "GET":
            return self.client.get(address, headers=headers)
        if is_api and not address.endswith(("/submissions", "/checks")):
            return self.client.generic(
                method, address, json.dumps(FIELDS), "application/json", headers=headers
            )
        fields = dict(FIELDS)
        if address.endswith("/registration/"):
            fields |= {"action": "decline_chosen", "_selected_action": self.world.registrations}
        if phase := re.search(r"/(?:submit|phases)/(\w+)/", address):
            validation = self.world.challenge.phases.get(slug=phase[1]).validation
            data = simulated.predictions_file(validation.name, size=validation.rows)
            fields["file"] = SimpleUploadedFile("scores.csv", data)
        body = encode_multipart(BOUNDARY, fields)
        return self.client.generic(method, address, body, MULTIPART_CONTENT, headers=headers)

    def _search(self, person, where, response):
        if response.status_code >= 500:
            self.faults.append(f"{where} answers {person} with {response.status_code}: {response.exc_info}")
        self.search_text(person, where, "headers", response.serialize_headers().decode("latin-1"))
        kind = response.get("Content-Type", "").partition(";")[0]
        for name, text in parts_of(kind, response.getvalue()):
            # What an organiser exports holds the files as they were sent, so that their hashes match.
            is_verbatim = "/archive.zip" in where or "export" in where
            self.search_text(person, where, "as sent" if is_verbatim and name.endswith("csv") else name, text)
