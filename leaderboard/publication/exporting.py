"""A challenge's report as a folder, for the command line."""

from pathlib import Path

from challenge import audit, storage
from challenge.models import Challenge
from leaderboard.publication.building import preview_results
from leaderboard.publication.options import Options
from leaderboard.publication.publishing import read_for_preview
from reporting.public import public_form
from reporting.report import write_report
from reporting.results_file import read_results
from scoring.errors import InputError
from scoring.progress import Progress

ARCHIVE = "archive.zip"


def export_report(
    challenge: Challenge, folder: Path, progress: Progress, *, public: bool, version: int | None
) -> str:
    """Write the newest version, or `version`, or else a preview. Returns which it was."""
    publication = challenge.publications.filter(**{"version": version} if version else {}).first()
    if version and publication is None:
        raise InputError(f"{challenge.slug} has no version {version}.")
    if public and (folder / ARCHIVE).exists():
        raise InputError(f"{folder} holds {ARCHIVE}, which is not for the public. Choose another folder.")
    if publication:
        results = read_results(storage.load(publication.public_hash if public else publication.results_hash))
    else:
        results = preview_results(read_for_preview(challenge, Options()), progress)
    which = f"version {publication.version}" if publication else "a preview"
    if not (public and publication):
        audit.record(challenge, None, "Exported hidden results", which.capitalize())
    folder.mkdir(mode=0o777 if public else 0o700, parents=True, exist_ok=True)
    write_report(public_form(results) if public else results, folder, progress)
    if publication and not public:
        (folder / ARCHIVE).write_bytes(storage.load(publication.archive_hash))
    return which
