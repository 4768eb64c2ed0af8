import json
from pathlib import Path

import click


@click.command("submit")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--challenge", required=True, metavar="SLUG")
@click.option("--phase", required=True, metavar="PHASE")
@click.option("--url", envvar="RISKBOARD_URL", show_envvar=True, required=True, help="The site's address.")
@click.option("--token", envvar="RISKBOARD_TOKEN", show_envvar=True, required=True, help="Your API token.")
@click.option("--score-column", default="", help="The column to score, where the file has several.")
@click.option("--check", is_flag=True, help="Only check the file. This uses no quota.")
@click.option("--json", "as_json", is_flag=True, help="Print the API's answer.")
def command(
    file: Path,
    challenge: str,
    phase: str,
    url: str,
    token: str,
    score_column: str,
    check: bool,
    as_json: bool,
) -> None:
    """Upload predictions and wait for the result."""
    from riskboard.client import Client, UnreachableError

    try:
        with Client(url, token) as client:
            answer = client.upload(file, challenge, phase, score_column, check_only=check)
            for notice in answer["notices"]:
                click.echo(notice, err=True)
            if not check:
                click.echo(f"Accepted as {answer['id']}.", err=True)
                answer = client.result(answer["id"])
    except UnreachableError as error:
        raise click.ClickException(str(error)) from error
    if as_json:
        click.echo(json.dumps(answer, indent=2))
    elif check:
        click.echo(f"{file.name} is sound: it predicts all {answer['rows']:,} rows.")
    else:
        if answer["score"] is not None:
            low, high = answer["ci"]
            click.echo(
                f"{answer['metric_label']} {answer['score']:.3f} (95% interval {low:.3f} to {high:.3f})"
            )
        click.echo(answer["message"])
    if answer.get("status") == "failed":
        raise SystemExit(1)
