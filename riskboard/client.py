"""The API client behind `riskboard submit`."""

import time
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from scoring.errors import InputError

PATIENCE_SECONDS = 30


class UnreachableError(Exception):
    """The site did not answer, however often it was asked."""


class Client(httpx.Client):
    def __init__(self, url: str, token: str) -> None:
        url, token = url.strip().rstrip("/"), token.strip()
        if not url.startswith(("http://", "https://")):
            raise InputError(f"The site's address must start with https:// or http://, unlike {url}.")
        if not (token.isascii() and token.isprintable()):
            raise InputError("The token holds characters that no token has. Copy it again.")
        try:
            super().__init__(
                base_url=f"{url}/api/v1",
                headers={"Authorization": f"Bearer {token}"},
                timeout=httpx.Timeout(120, connect=10),
            )
        except httpx.InvalidURL as error:
            raise InputError(f"{url} is not an address: {error}.") from error

    def upload(self, file: Path, challenge: str, phase: str, score_column: str, *, check_only: bool) -> Any:
        place = f"/challenges/{quote(challenge, safe='')}/phases/{quote(phase, safe='')}"
        with file.open("rb") as content:
            return self._ask(
                "POST",
                f"{place}/{'checks' if check_only else 'submissions'}",
                files={"file": (file.name, content)},
                data={"score_column": score_column},
                headers={"Idempotency-Key": str(uuid.uuid4())},  # So that asking again costs no quota.
            )

    def result(self, submission: str) -> Any:
        pause = 0.05
        while (answer := self._ask("GET", f"/submissions/{submission}"))["status"] in ("queued", "scoring"):
            time.sleep(pause)
            pause = min(pause * 1.3, 2)
        return answer

    def _ask(self, method: str, path: str, **options: Any) -> Any:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                response = self.request(method, path, **options)
                if response.status_code < 500 and "Retry-After" not in response.headers:
                    return _content(response)
                trouble = f"status {response.status_code}"
            except httpx.TransportError as error:
                trouble = str(error) or type(error).__name__
            if time.monotonic() > deadline:
                raise UnreachableError(
                    f"{self.base_url} does not answer ({trouble}). "
                    "Look at your team's history before you send the file again."
                )
            time.sleep(1)


def _content(response: httpx.Response) -> Any:
    if not response.headers.get("Content-Type", "").startswith("application/json"):
        moved = f" It points to {response.headers['Location']}." if response.has_redirect_location else ""
        raise InputError(
            f"{response.url} answered {response.status_code}, not as riskboard's API does.{moved}"
        )
    if response.is_error:
        raise InputError(str(response.json().get("detail", response.reason_phrase)))
    return response.json()
