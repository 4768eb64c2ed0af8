"""The set-up's last step, as a job: split the table, review the result and, if asked, make the challenge."""

from dataclasses import asdict, replace
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from challenge import audit
from challenge.bundle.contents import Contents, contents_of
from challenge.bundle.reading import Bundle
from challenge.models import SetUp
from riskboard.bundles.importing import save_bundle
from riskboard.wizard import assembly
from riskboard.wizard.findings import findings_of
from riskboard.wizard.plan import CHECK, Plan, UnfinishedError
from riskboard.wizard.split import SplitForm
from scoring.errors import InputError
from scoring.preparation.release import Release
from scoring.preparation.splitting import TRAINING
from scoring.progress import Progress
from submissions import jobs, leases
from submissions.models import Job

KIND = "set-up"
TITLES = {"check": "The check", "draft": "Saving the draft", "open": "Opening the challenge"}


def last_job(owner: User, set_up_id: int) -> Job | None:
    """The one that makes the challenge outlives its set-up, whose id a restored site may use again."""
    if set_up := owner.set_ups.filter(pk=set_up_id).first():
        return set_up.jobs.first()
    return Job.objects.filter(kind=KIND, requested_by=owner, arguments__of=set_up_id).first()


def request(plan: Plan, action: str, decisions: assembly.Decisions | None = None) -> Job:
    set_up = plan.set_up
    if decisions:
        plan.remember(CHECK, asdict(decisions))
    cancel(set_up)
    return jobs.start(KIND, set_up, TITLES[action], set_up.owner, action=action, of=set_up.pk)


def stop_notice(set_up: SetUp) -> str:
    """What to tell an organiser whose change is about to cancel the making of their challenge, if it is."""
    job = set_up.jobs.filter(status__in=Job.PENDING).exclude(arguments__action="check").first()
    if job is None:
        return ""
    return (
        f"{job.title} was stopped, because you changed the set-up meanwhile. "
        "No challenge has been made yet. Ask again on the last step, Check."
    )


def cancel(set_up: SetUp) -> None:
    """Call it with every change. A job that has lost its row saves nothing, so none acts on old answers."""
    set_up.jobs.all().delete()


def run(job: Job, progress: Progress) -> None:
    set_up = SetUp.objects.filter(pk=job.arguments["of"]).first()
    if set_up is None:
        raise leases.LeaseLostError
    plan, action = Plan(set_up), job.arguments["action"]
    decisions = assembly.Decisions(**set_up.answers.get(CHECK, {}))
    found: dict[str, Any] = {"decisions": asdict(decisions), "is_held_back": action != "check"}
    try:
        progress("Reading the table", 0)
        plan.require_before(CHECK)
        found["columns"] = assembly.withholdable(plan)
        progress("Writing the participants' files", 0.1)
        release = assembly.release_of(plan, decisions)
        progress("Checking the sets and downloads", 0.5)
        contents = contents_of(assembly.bundle_of(plan, release, decisions))
        review = contents.review()
        if (action == "open" and review.can_open) or (action == "draft" and not review.faults):
            # An answer to a question that no longer arises must not answer a later one.
            asked = {question.key for question in review.questions}
            decisions = replace(decisions, acknowledged=sorted(asked.intersection(decisions.acknowledged)))
            bundle = assembly.bundle_of(plan, release, decisions, draft=action == "draft")
            _make_challenge(job, plan, bundle, contents)
            return
        found |= findings_of(review, found["columns"], release.downloads) | _offer(release, contents)
    except UnfinishedError as unfinished:
        found["unfinished"] = unfinished.step
    except InputError as error:
        found["error"] = {"problems": error.problems, "source": error.source}
    leases.finish(job, result=found)


def _make_challenge(job: Job, plan: Plan, bundle: Bundle, contents: Contents) -> None:
    owner, split = plan.set_up.owner, plan.answer(SplitForm).account()
    with transaction.atomic():
        SetUp.objects.select_for_update().filter(pk=plan.set_up.pk).first()  # Before the job, as pages do.
        leases.finish(job, set_up=None)
        challenge = save_bundle(bundle, contents, owner, owner)
        Job.objects.filter(pk=job.pk).update(challenge=challenge)
        audit.record(challenge, owner, "Split the patients", split)
        plan.set_up.delete()


def _offer(release: Release, contents: Contents) -> dict[str, Any]:
    """What participants would get."""
    training = release.outcomes.get(TRAINING)
    return {
        "is_survival": contents.settings.type == "survival",
        "downloads": [
            {"name": each.name, "description": each.description, "size": len(each.data)}
            for each in contents.downloads
        ],
        "notices": list(release.notices),
        "phases": [phase.model_dump(mode="json") for phase in contents.manifest.phase],
        "training": training
        and {
            "rows": len(training),
            "patients": len(set(training.ids if training.patient is None else training.patient)),
            "events": int(training.event.sum()),
        },
    }
