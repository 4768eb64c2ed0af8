"""A published three-class challenge on the simulated biopsy cohorts."""

from functools import cache, partial

from django.contrib.auth.models import User

from challenge.bundle.reading import Bundle
from challenge.models import Challenge
from leaderboard.publication.options import Options
from riskboard.demo import steps
from riskboard.demo.biopsies import CLASSES, NOTICE, simulate_biopsies
from riskboard.demo.bundling import bundle_of, workbench
from riskboard.demo.names import BIOPSIES
from riskboard.demo.tables import as_table
from riskboard.demo.teams import draw_teams
from scoring.preparation.release import Release, prepare
from scoring.preparation.splitting import FINAL, LEADERBOARD, Split
from scoring.progress import Progress
from scoring.settings import Columns, Settings

LABELS = {
    "psa": "Prostate-specific antigen (ng/mL)",
    "age": "Age (years)",
    "volume": "Prostate volume (cm³)",
    "dre": "Abnormal rectal examination (1 is yes)",
    "prior_biopsy": "Earlier negative biopsy (1 is yes)",
    "family": "Family history (1 is yes)",
    "african": "African ancestry (1 is yes)",
}
POPULARITY = dict(zip(LABELS, (3, 0.9, 0.6, 0.6, 0.4, 0.3, 0.3), strict=True))
TEAMS = draw_teams(6, POPULARITY, ("logistic", "logistic", "trees"), seed=3)
DESCRIPTION = f"""\
**{NOTICE}** The teams are simulated too.

Predict the result of a prostate biopsy: no cancer, low-grade cancer or high-grade cancer. The 18,400 biopsies
come from five cohorts between 1994 and 2010. Some men had two, grading drifts over the years, and some
cohorts never collected some predictors. Half of the men are hidden, with all their biopsies. The score is the
AUC for high-grade cancer.

The reference is the Prostate Cancer Prevention Trial Risk Calculator 2.0. Recalibrated to the training data,
it is also a baseline, which you can try under Calculator.
"""


@cache
def release() -> Release:
    # With thousands of biopsies, 2,000 resamples give steady intervals, and the demo starts sooner.
    settings = Settings(type="categories", classes=CLASSES, bootstraps=2000, permutations=2000)
    split = Split(hidden_share=0.5, leaderboard_share=0.2)
    return prepare(as_table(simulate_biopsies(), "biopsies.csv"), Columns(), settings, split)


def bundle() -> Bundle:
    values = {
        "slug": BIOPSIES,
        "title": "The result of a prostate biopsy",
        "summary": "Three classes in five simulated cohorts, judged by cohort and by year.",
        "simulated": True,
        "phase": [
            {"slug": LEADERBOARD, "title": "Open round", "validation": LEADERBOARD},
            {"slug": FINAL, "title": "Final phase", "kind": "final", "validation": FINAL},
        ],
        "baseline": [
            {"name": "PCPTRC 2.0", "file": "models/pcptrc-2.toml", "reference": True},
            {
                "name": "PCPTRC 2.0, recalibrated",
                "file": "models/biopsy-recalibrated.toml",
                "calculator": True,
            },
        ],
    }
    return bundle_of(release(), DESCRIPTION, values)


def load(organiser: User, progress: Progress) -> Challenge:
    challenge = steps.begin(bundle(), organiser, progress)
    members, bench = steps.enrol(challenge, TEAMS), workbench(release())
    label = bench.training["outcome"].map(CLASSES.index).to_numpy()

    def entry(target: str, team: str) -> bytes:
        return bench.categories(TEAMS[team], label, CLASSES, target)

    for name in (LEADERBOARD, FINAL):
        steps.enter(challenge.phases.get(slug=name), members, partial(entry, name), progress)
    steps.request_version(challenge, 1, progress, options=Options(variables=tuple(LABELS), labels=LABELS))
    return challenge
