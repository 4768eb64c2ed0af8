"""An open challenge on real cohorts: learn from Rotterdam, and predict the German trial."""

from functools import cache, partial

import numpy as np
from django.contrib.auth.models import User

from challenge.bundle.reading import Bundle
from challenge.models import Challenge
from riskboard.demo import steps
from riskboard.demo.bundling import bundle_of, workbench
from riskboard.demo.names import BREAST_CANCER, SAMPLE
from riskboard.demo.tables import shipped
from riskboard.demo.teams import Method, Workbench, draw_names
from scoring.inputs.outcomes import id_order, outcomes_from
from scoring.inputs.table import read_table
from scoring.preparation.release import Release, prepare_separate
from scoring.preparation.splitting import FINAL, LEADERBOARD, TRAINING, Split, assign_sets
from scoring.progress import Progress
from scoring.settings import Columns, Settings

VARIABLES = ("nodes", "pgr", "size", "grade", "age", "hormon", "er", "meno")
METHODS = (
    Method("cox", VARIABLES, "splines"),
    Method("cox", ("grade", "size")),
    Method("trees", VARIABLES, "logs"),
    Method("cox", ("nodes", "pgr", "age", "hormon"), "splines"),
    Method("neighbours", VARIABLES, share=0.25),
    Method("cox", ("nodes", "pgr", "grade"), "logs"),
    Method("least-squares", ("er", "age", "meno")),
    Method("cox", VARIABLES, "logs", pairs=True),
    Method("cox", ("nodes", "size")),
    Method("least-squares", VARIABLES, "splines"),
    Method("trees", ("size", "grade", "hormon", "er"), share=0.5),
    Method("least-squares", ("nodes", "size", "grade", "age"), share=0.5),
)
"""From careful models to ones that overlook the lymph nodes."""
TEAMS = dict(zip(draw_names(len(METHODS), np.random.default_rng(1)), METHODS, strict=True))
SAMPLE_METHOD = Method("cox", VARIABLES, "logs")
CREDIT = (
    "The Rotterdam tumour bank and the German Breast Cancer Study Group, from the R package survival 3.5-3 "
    "(Terry Therneau and others), under the GNU Lesser General Public License, version 2 or later."
)
DESCRIPTION = f"""\
Predict which women with node-positive breast cancer have a recurrence or die, and how soon. Learn from 1,546
patients in Rotterdam. You are scored on 686 patients of a German trial: 229 for the leaderboard, and 457 for
the final ranking. The score is the iAUC from 12 to 60 months.

**This challenge is for practice.** The patients are real, but their outcomes are public, so anyone could look
them up. The teams marked as simulated are models that riskboard fitted on the training data.

To try it, download `{SAMPLE}` from the Data tab, and upload it under Submit.

| Column | Meaning |
|---|---|
| `age`, `meno` | Age in years; 1 after the menopause |
| `size`, `grade`, `nodes` | Tumour size in mm, its grade, and the number of positive lymph nodes |
| `pgr`, `er` | Progesterone and oestrogen receptors, in fmol/L |
| `hormon` | 1 after hormonal treatment |
| `era` | The years of surgery (training data only) |
| `time`, `event` | Days of follow-up; 1 if it ended in recurrence or death |
"""


@cache
def release() -> Release:
    columns, settings = Columns(), Settings(months="12:60")
    rotterdam, gbsg = (read_table(shipped(f"data/{name}"), name) for name in ("rotterdam.csv", "gbsg.csv"))
    gbsg = gbsg.take(id_order(gbsg.column("id").cells))
    # A third of the patients, drawn evenly from those with and without an event.
    on_board = assign_sets(outcomes_from(gbsg, columns, settings), Split(hidden_share=1 / 3)) != TRAINING
    tables = {TRAINING: rotterdam, LEADERBOARD: gbsg.take(on_board), FINAL: gbsg.take(~on_board)}
    return prepare_separate(tables, columns, settings)


def predict(bench: Workbench, method: Method, target: str) -> bytes:
    training = bench.training
    return bench.survival(method, training["time"].to_numpy(float), np.array(training["event"] == 1), target)


def bundle() -> Bundle:
    bench = workbench(release())
    first, second = (predict(bench, SAMPLE_METHOD, name) for name in (LEADERBOARD, FINAL))
    values = {
        "slug": BREAST_CANCER,
        "title": "Recurrence-free survival in breast cancer",
        "summary": "Real cohorts, open for entries. Their outcomes are public, so this is for practice.",
        "credit": CREDIT,
        "phase": [
            {"slug": LEADERBOARD, "title": "Open round", "validation": LEADERBOARD},
            {"slug": FINAL, "title": "Final phase", "kind": "final", "validation": FINAL},
        ],
        "baseline": [
            {"name": "Cox model", "file": "models/breast-cox.toml", "reference": True, "calculator": True}
        ],
    }
    return bundle_of(release(), DESCRIPTION, values, {SAMPLE: first + second.partition(b"\n")[2]})


def load(organiser: User, progress: Progress) -> Challenge:
    challenge = steps.begin(bundle(), organiser, progress)
    steps.finish_jobs(challenge, progress)
    members, bench = steps.enrol(challenge, TEAMS), workbench(release())

    def entry(target: str, maturity: float, team: str) -> bytes:
        return predict(bench, TEAMS[team].draft(maturity), target)

    board, final = (challenge.phases.get(slug=slug) for slug in (LEADERBOARD, FINAL))
    for attempt, maturity in enumerate((0.25, 0.5, 1), 1):
        steps.enter(board, members, partial(entry, LEADERBOARD, maturity), progress, attempt)
    steps.enter(final, members, partial(entry, FINAL, 1), progress)
    return challenge
