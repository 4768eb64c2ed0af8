"""Zip files that hold no time, so that the same members always give the same bytes."""

import io
import zipfile
from collections.abc import Mapping


def zipped(members: Mapping[str, bytes], *, level: int = 3) -> bytes:
    """Unpacked, only its owner can read a member."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o600 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED, compresslevel=level)
    return packed.getvalue()
