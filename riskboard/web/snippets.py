"""Ready-made commands that send a file to one phase."""

from challenge.models import Phase


def snippets(site: str, phase: Phase) -> dict[str, str]:
    """Each reads the token from the environment, so that none is pasted into a shared script."""
    challenge = phase.challenge.slug
    url = f"{site}/api/v1/challenges/{challenge}/phases/{phase.slug}/submissions"
    return {
        "riskboard submit": f"""\
export RISKBOARD_URL={site}
riskboard submit predictions.csv --challenge {challenge} --phase {phase.slug}""",
        "curl": f"""\
curl -H "Authorization: Bearer $RISKBOARD_TOKEN" -F file=@predictions.csv \\
  {url}""",
        "Python": f"""\
import os
import requests

with open("predictions.csv", "rb") as file:
    response = requests.post(
        "{url}",
        headers={{"Authorization": "Bearer " + os.environ["RISKBOARD_TOKEN"]}},
        files={{"file": file}},
    )
print(response.status_code, response.json())""",
        "R": f"""\
library(httr2)

request("{url}") |>
  req_auth_bearer_token(Sys.getenv("RISKBOARD_TOKEN")) |>
  req_body_multipart(file = curl::form_file("predictions.csv")) |>
  req_error(is_error = \\(response) FALSE) |>
  req_perform() |>
  resp_body_json()""",
    }
