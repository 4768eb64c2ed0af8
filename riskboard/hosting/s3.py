"""Stored files in an S3 bucket, which fails the way a folder does: promptly, and with OSError."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.base import File
from storages.backends.s3 import S3Storage


class Arriving(File):  # type: ignore[type-arg]
    def read(self, size: int | None = None) -> bytes:
        with _as_os_error():
            return self.file.read(size)  # type: ignore[union-attr, arg-type]


class PrivateBucket(S3Storage):
    file_overwrite = True  # The same name means the same bytes.
    transfer_config = TransferConfig(use_threads=False)
    client_config = Config(
        connect_timeout=3,
        read_timeout=8,
        retries={"mode": "standard", "total_max_attempts": 2},
        request_checksum_calculation="when_required",  # Not every S3 server knows the newer ones.
        response_checksum_validation="when_required",
    )

    def url(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("Stored files have no URL.")

    def _open(self, name: str, mode: str = "rb") -> "Arriving":
        """The base class would fetch all of it before the first byte could be read."""
        with _as_os_error():
            found = self.bucket.Object(name).get()
        file = Arriving(found["Body"], name)
        file.size = found["ContentLength"]
        return file

    def _save(self, name: str, content: Any) -> str:
        with _as_os_error():
            return super()._save(name, content)

    def exists(self, name: str) -> bool:
        with _as_os_error():
            return bool(super().exists(name))

    def delete(self, name: str) -> None:
        with _as_os_error():
            super().delete(name)


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error.response["Error"].get("Code") == "NoSuchKey":
            raise FileNotFoundError("The bucket has no such file.") from error
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        raise OSError(f"The S3 server refused: {status}.") from error
    except (Boto3Error, BotoCoreError) as error:
        raise OSError(f"The S3 server does not answer: {type(error).__name__}.") from error
