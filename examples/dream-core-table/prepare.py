"""Turn the DREAM challenge's core table into a bundle. See README.md."""

from pathlib import Path

import click

from riskboard.demo.tables import shipped
from scoring.errors import InputError
from scoring.inputs.table import read_table_file
from scoring.preparation.release import prepare
from scoring.preparation.splitting import Split
from scoring.settings import Columns, Settings

COLUMNS = Columns(id="RPT", time="LKADT_P", event="DEATH", cohort="STUDYID")
AFTER_BASELINE = ("DISCONT", "ENDTRS_C", "ENTRT_PC", "PER_REF", "LKADT_REF", "LKADT_PER")


@click.command()
@click.argument("core_table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--hide", metavar="STUDYID", required=True, help="The trial to hide.")
@click.option("--withhold", metavar="COLUMN", multiple=True, help="Another column to keep from participants.")
def main(core_table: Path, folder: Path, hide: str, withhold: tuple[str, ...]) -> None:
    """Write a bundle into FOLDER. A third of the hidden trial is for the leaderboard, the rest final."""
    try:
        table = read_table_file(core_table, expect=[COLUMNS.id])
        withheld = [*withhold, *(name for name in AFTER_BASELINE if name in table)]
        split = Split(by="cohort", hidden_cohorts=(hide,))
        release = prepare(table, COLUMNS, Settings(), split, withheld=withheld)
    except InputError as error:
        raise click.UsageError(str(error)) from error
    files = {
        "challenge.toml": Path(__file__).with_name("challenge.toml").read_bytes(),
        "halabi-2014.toml": shipped("models/halabi-2014.toml"),
        **release.downloads,
        **{f"hidden/{name}.csv": data for name, data in release.outcome_files.items()},
    }
    (folder / "hidden").mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, data in files.items():
        (folder / path).write_bytes(data)
    click.echo(", ".join(f"{name}: {len(rows):,} patients" for name, rows in release.outcomes.items()))
    click.echo(f"Withheld: {', '.join(withheld) or 'nothing'}. Next: riskboard challenge import {folder}")


if __name__ == "__main__":
    main()
