"""Who may reach each route. A route that is not here fails the walk, and so does one here that is gone."""

from dataclasses import dataclass, field
from itertools import product

from django.apps import apps
from django.urls import URLResolver, get_resolver, reverse

from leaderboard.publication import editions
from reporting.blocks import Figure
from riskboard.admin.site import site as admin_site
from riskboard.api.routes import api

NOBODY = frozenset()
ADMINISTRATOR = frozenset({"administrator"})
ORGANISER = ADMINISTRATOR | {"organiser"}
STAFF = ORGANISER | {"other-organiser"}
TEAMS = frozenset({"owner", "rival"})
OWNER = frozenset({"owner"})
NEWCOMERS = frozenset({"outsider", "other-organiser"})
USERS = STAFF | TEAMS | NEWCOMERS
ANYONE = USERS | {"visitor"}


@dataclass(frozen=True)
class Rule:
    read: frozenset
    """Who gets an answer to GET. All others are refused, whatever the method, unless they may write."""
    write: frozenset = NOBODY
    """Whose requests may change anything."""
    values: dict = field(default_factory=dict)
    """What to put in the address, where the usual values do not fit."""


def readers(world):
    """Those for whom the challenge exists."""
    return {"draft": ORGANISER, "invitation-only": ORGANISER | TEAMS}.get(world.stage, ANYONE)


def table(world):
    """Names, separated by spaces, and the rule or rules for each."""
    see, challenge = readers(world), world.challenge
    teams, joiners = see & TEAMS, see & (TEAMS | NEWCOMERS)
    invited, entrants = (
        (NOBODY, NOBODY) if world.stage == "draft" else (ANYONE - ORGANISER, TEAMS | NEWCOMERS)
    )
    entries = {
        "owner": [entry.pk for entry in world.entries.values() if entry.team == world.teams["owner"]],
        "rival": [world.entries["rival counting"].pk],
    }
    set_up, maker = {"pk": [world.set_up.pk], "name": ["data", "columns", "check"]}, frozenset({"organiser"})
    return {
        "home healthz api:openapi-json api:openapi-view api:list_challenges": Rule(ANYONE),
        "challenge page terms data submit standings leaderboard leaderboard-table leaderboard-csv": Rule(see),
        "api:get_challenge api:get_leaderboard": Rule(see),
        "calculator": Rule(see, values={"name": [world.baseline.slug]}),
        "join": Rule(see - ORGANISER, joiners),
        "api:join_challenge": Rule(NOBODY, joiners),
        "invitation": Rule(invited, entrants, {"code": [challenge.invite_code]}),
        "team-invitation": Rule(invited, entrants, {"code": [world.teams["owner"].invite_code]}),
        "download": Rule(teams | ORGANISER, values={"pk": [world.download.pk]}),
        "api:download_file": Rule(teams | ORGANISER, values={"name": ["training.csv"]}),
        "team upload": Rule(see, teams),
        "write-up": Rule(teams, teams),
        "history api:get_team api:get_write_up api:get_quota api:list_submissions": Rule(teams),
        "team-invite team-renew team-leave api:invite_by_email api:renew_invite_code": Rule(NOBODY, teams),
        "api:create_team api:join_team api:leave_team api:save_write_up api:submit api:check": Rule(
            NOBODY, teams
        ),
        "submission submission-result submission-file api:get_submission api:download_submission": [
            Rule(see & {name} | ORGANISER, values={"pk": keys, "id": keys}) for name, keys in entries.items()
        ],
        **_results(world),
        "setup setup-import": Rule(STAFF, STAFF),
        "setup-step setup-discard": Rule(maker, maker, set_up),
        "entry-figures": Rule(maker, values={"job_id": [world.figures.pk]}),
        "opening-check publish": Rule(ORGANISER, ORGANISER),
        "manage publish-progress": Rule(ORGANISER),
        "account account-export": Rule(USERS),
        "tokens account-delete": Rule(USERS, USERS),
        "revoke-token": Rule(USERS, OWNER, {"token": [world.people["owner"].tokens.get().pk]}),
        "first-run metrics api:api-root": Rule(NOBODY, values={"key": ["0" * 32]}),
        **_admin(world),
    }


ACCOUNT_PAGES = """
    no-reset-by-mail account_login account_logout account_inactive account_signup account_reauthenticate
    account_request_reauthentication_code account_confirm_reauthentication_code account_email
    account_email_verification_sent account_change_password account_set_password account_reset_password
    account_confirm_login_code account_confirm_email account_reset_password_from_key_done
    account_reset_password_from_key account_reset_password_done mfa_index mfa_authenticate mfa_reauthenticate
    mfa_activate_totp mfa_deactivate_totp mfa_view_recovery_codes mfa_generate_recovery_codes
    mfa_download_recovery_codes
"""
"""django-allauth decides who reaches these. They know no challenge, so the walk only searches them."""


def _results(world):
    see = readers(world)
    previewers = ORGANISER if world.is_published or world.stage == "closed" else NOBODY
    public = see if world.is_published else NOBODY
    exact = see if world.stage == "released" else public & ORGANISER
    forms = {"preview": previewers, "preview-public": previewers, "v1": public, "v1-exact": exact}
    files = [
        *((who, edition, "results.json") for edition, who in forms.items()),
        (public, "v1", "report.html"),
        (exact, "v1-exact", "report.html"),
        (exact, "v1-exact", "outcomes.zip"),
        (NOBODY, "v1", "outcomes.zip"),
        (public & ORGANISER, "v1", "archive.zip"),
        (public & ORGANISER, "v1-exact", "archive.zip"),
        (see if world.stage == "released" else NOBODY, "v1", "predictions.zip"),
    ]
    return {
        "results api:get_results": Rule(public),
        "results-edition results-page": [
            Rule(who, values={"edition": [edition], "key": ["model-1", "downloads"]})
            for edition, who in forms.items()
        ],
        "results-file": [
            Rule(who, values={"edition": [edition], "name": [name]}) for who, edition, name in files
        ],
    }


def exhibits(world, edition):
    """The addresses of every page of a report, and of every figure and table on them."""
    reading = editions.find(world.people["organiser"], world.challenge, edition)
    report = reading.report
    for key in [*dict(report.menu), *dict(report.models), "pairs", "compare-1-2"]:
        yield reading.page_url(key)
        for block in report.page(key).exhibits():
            yield reading.file_url(f"{block.key}.{'svg' if isinstance(block, Figure) else 'csv'}")


PANELS = {
    "challenge_announcement": "changelist add change delete",
    "challenge_auditevent": "changelist csv change",
    "challenge_challenge": "change invite renew appoint dismiss export delete",
    "challenge_datafile": "changelist add change replace delete",
    "challenge_page": "changelist add change delete",
    "challenge_phase": "changelist add change close delete",
    "challenge_registration": "changelist csv change approve decline",
    "challenge_team": "changelist csv change reinstate disqualify",
    "challenge_terms": "changelist add change",
    "challenge_validationset": (
        "changelist change reference baseline outcomes download correct rescore window"
    ),
    "submissions_baseline": "changelist add change retry withdraw",
    "submissions_job": "changelist change retry",
    "submissions_likeness": "changelist add change",
    "submissions_submission": "changelist csv change figures retry restore exclude_entry",
}
"""The admin panel's pages that belong to a challenge. A panel without `add` lets nobody add."""


def _admin(world):
    in_challenge = Rule(ORGANISER, ORGANISER, {"?": f"?challenge={world.challenge.slug}"})
    account = Rule(ADMINISTRATOR, ADMINISTRATOR, {"object_id": [world.people["owner"].pk]})
    rows = {
        "admin:index admin:login admin:challenge_challenge_changelist admin:challenge_challenge_add": Rule(
            STAFF
        ),
        "admin:auth_user_changelist admin:auth_user_change": account,
        "admin:auth_user_reset admin:auth_user_delete": account,
        "admin:auth_user_add": Rule(NOBODY),
    }
    for panel, views in PANELS.items():
        model = apps.get_model(*panel.split("_"))
        path = "pk" if model is type(world.challenge) else admin_site.get_model_admin(model).challenge_path
        own = model.objects.filter(**{path: world.challenge.pk})
        chosen = world.entries["not standing"] if panel == "submissions_submission" else own.latest("pk")
        for view in views.split():
            if view in ("changelist", "csv"):  # Without a challenge, each organiser gets their own.
                rules = [in_challenge, Rule(STAFF, ORGANISER)]
            else:
                rules = (
                    in_challenge if view == "add" else Rule(ORGANISER, ORGANISER, {"object_id": [chosen.pk]})
                )
            rows[f"admin:{panel}_{view}"] = rules
        rows.setdefault(f"admin:{panel}_add", Rule(NOBODY, values=in_challenge.values))
    del rows["admin:challenge_challenge_add"]
    rows["admin:submissions_submission_change"] = Rule(
        ORGANISER, values={"object_id": [entry.pk for entry in world.entries.values()]}
    )
    return rows


@dataclass(frozen=True)
class Route:
    name: str
    parameters: tuple
    methods: tuple
    """Routes of the API share addresses, and each has its own method."""


def all_routes():
    methods = {
        f"api:{operation.view_func.__name__}": tuple(operation.methods)
        for _, router in api._routers
        for view in router.path_operations.values()
        for operation in view.operations
    }

    def within(patterns, parameters, namespace):
        for each in patterns:
            named = (*parameters, *each.pattern.regex.groupindex)
            if isinstance(each, URLResolver):
                yield from within(
                    each.url_patterns, named, f"{each.namespace}:" if each.namespace else namespace
                )
            else:
                name = namespace + (each.name or f"(no name) {each.pattern}")
                yield Route(name, named, methods.get(name, ("GET", "POST", "PUT", "PATCH", "DELETE")))

    return {route.name: route for route in within(get_resolver().url_patterns, (), "")}


def rules_of(world):
    rules = {}
    for names, given in table(world).items():
        for name in names.split():
            assert name not in rules, f"{name} has two rows"
            rules[name] = given if isinstance(given, list) else [given]
    return rules


def addresses(world, route, values):
    usual = {
        "slug": [world.challenge.slug],
        "phase": [phase.slug for phase in world.challenge.phases.all()],
        "page": ["rules"],
        "key": ["unknown"],
        "uidb36": ["1"],
    }
    choices = [(usual | values)[name] for name in route.parameters]
    for chosen in product(*choices):
        yield reverse(route.name, kwargs=dict(zip(route.parameters, chosen, strict=True))) + values.get(
            "?", ""
        )
