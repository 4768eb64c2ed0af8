"""Stored files in an S3 bucket, which fails the way a folder does: promptly, and with OSError."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.base import ContentFile
from storages.backends.s3 import S3Storage


class PrivateBucket(S3Storage):
    file_overwrite = True  # The same name means the same bytes.
    transfer_config = TransferConfig(use_threads=False, num_download_attempts=1)
    client_config = Config(
        connect_timeout=3,
        read_timeout=8,
        retries={"mode": "standard", "total_max_attempts": 2},
        request_checksum_calculation="when_required",  # Not every S3 server knows the newer ones.
        response_checksum_validation="when_required",
    )

    def url(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("Stored files have no URL.")

    def _open(self, name: str, mode: str = "rb") -> "ContentFile[bytes]":
        with _as_os_error(), super()._open(name, mode) as file:
            return ContentFile(file.read())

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
        raise OSError(f"The S3 server refused: {error.response['Error'].get('Code')}.") from error
    except (Boto3Error, BotoCoreError) as error:
        raise OSError(f"The S3 server does not answer: {type(error).__name__}.") from error
