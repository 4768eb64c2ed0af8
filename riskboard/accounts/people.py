"""Making, recovering, exporting and deleting accounts."""

from typing import Any

from allauth.account.forms import default_token_generator
from allauth.account.models import EmailAddress
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.crypto import salted_hmac

from challenge.errors import ConflictError, NotAllowedError
from challenge.models import Team
from scoring.errors import InputError


@transaction.atomic
def create(
    name: str, password: str, *, email: str = "", organiser: bool = False, admin: bool = False
) -> User:
    """An account that an administrator vouches for, so its address counts as verified."""
    if User.objects.filter(username__iexact=name).exists():
        raise ConflictError(f"There is already a user called {name}.")
    if email and EmailAddress.objects.filter(email=email.lower()).exists():
        raise ConflictError(f"Another user has the address {email}.")
    user = User(username=name, email=email.lower(), is_staff=organiser or admin, is_superuser=admin)
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(*error.messages) from error
    user.save()
    if email:
        EmailAddress.objects.create(user=user, email=user.email, verified=True, primary=True)
    return user


def named(name: str) -> User:
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        raise InputError(f"There is no user called {name}.")
    return user


def first_run_key() -> str | None:
    """Until a site has an organiser, whoever can read its console may become its administrator."""
    if User.objects.filter(is_staff=True).exists():
        return None
    return salted_hmac("first-run", "", algorithm="sha256").hexdigest()[:32]


def first_run_invitation() -> str | None:
    key = first_run_key()
    return (
        key and f"Make the first organiser's account at {settings.SITE_URL}{reverse('first-run', args=[key])}"
    )


def reset_link(user: User, *, without_second_factor: bool = False) -> str:
    """The link that a mail server would have sent. It works once, for three days."""
    if without_second_factor:
        Authenticator.objects.filter(user=user).delete()
    keys = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return settings.KNOWN_SITE_URL + reverse("account_reset_password_from_key", kwargs=keys)


def personal_data(user: User) -> dict[str, Any]:
    """All that the site holds about a person. Scores belong to teams, and stay behind the gate."""
    return {
        "name": user.username,
        "joined": user.date_joined,
        "last_log_in": user.last_login,
        "addresses": list(EmailAddress.objects.filter(user=user).values("email", "verified")),
        "tokens": list(user.tokens.values("name", "created_at")),
        "organises": list(user.organised.values_list("slug", flat=True)),
        "challenges": [
            {
                "challenge": registration.challenge.slug,
                "status": registration.status,
                "registered_at": registration.created_at,
                "team": registration.team and registration.team.name,
                "accepted_terms": list(registration.acceptances.values("terms__version", "at")),
                "write_up": Team.objects.filter(members=registration, write_up__isnull=False)
                .values("write_up__text", "write_up__code_url", "write_up__variables")
                .first(),
            }
            for registration in user.registrations.select_related("challenge", "team")
        ],
        "submissions": list(
            user.submissions.values("id", "team__name", "phase__slug", "created_at", "file_name", "file_hash")
        ),
    }


def is_only_administrator(user: User) -> bool:
    """One who is suspended cannot take over."""
    others = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk)
    return user.is_superuser and not others.exists()


@transaction.atomic
def delete(user: User) -> None:
    """Remove a person. Their teams' entries and published results stay, without them."""
    alone = [challenge.title for challenge in user.organised.all() if challenge.organisers.count() == 1]
    if alone:
        raise NotAllowedError(f"You are the only organiser of {', '.join(alone)}. Add another one first.")
    if is_only_administrator(user):
        raise NotAllowedError("You are this site's only administrator. Appoint another one first.")
    teams = list(Team.objects.filter(members__user=user).values_list("pk", flat=True))
    user.delete()
    Team.objects.filter(pk__in=teams, members=None, submissions=None).delete()
