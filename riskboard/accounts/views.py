"""A person's own pages: account, tokens, data and deletion; and the first organiser's sign-up."""

from allauth.account.decorators import reauthentication_required
from allauth.account.forms import SignupForm
from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from challenge.views.lookup import logged_in
from riskboard.accounts import people
from riskboard.models import Token
from scoring.errors import InputError

TokenForm = forms.modelform_factory(Token, fields=["name"])


@login_required
def account(request: HttpRequest) -> HttpResponse:
    registrations = logged_in(request).registrations.filter(challenge__is_draft=False)
    context = {"registrations": registrations.select_related("challenge", "team")}
    return render(request, "accounts/account.html", context)


@login_required
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    user = logged_in(request)
    form, new_token = TokenForm(request.POST or None, label_suffix=""), None
    if form.is_valid():
        try:
            new_token = Token.issue(user, form.cleaned_data["name"])
            form = TokenForm(label_suffix="")
        except InputError as error:
            form.add_error(None, str(error))
    context = {
        "form": form,
        "exports": new_token
        and f"export RISKBOARD_URL={settings.SITE_URL}\nexport RISKBOARD_TOKEN={new_token}",
        "tokens": user.tokens.all(),
    }
    return render(request, "accounts/tokens.html", context)


@login_required
@require_POST
def revoke_token(request: HttpRequest, token: int) -> HttpResponse:
    if logged_in(request).tokens.filter(pk=token).delete()[0]:
        messages.success(request, "The token is revoked.")
    return redirect("tokens")


@login_required
@never_cache
def export(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        people.personal_data(logged_in(request)),
        json_dumps_params={"indent": 2},
        headers={"Content-Disposition": 'attachment; filename="riskboard-account.json"'},
    )


@login_required
@reauthentication_required
def delete(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            people.delete(logged_in(request))
        except InputError as error:
            messages.error(request, str(error))
        else:
            auth.logout(request)
            messages.success(request, "Your account is deleted.")
            return redirect("/")
    return render(request, "accounts/delete.html")


def no_reset_by_mail(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/no_reset_by_mail.html")


@transaction.atomic
def first_run(request: HttpRequest, key: str) -> HttpResponse:
    expected = people.first_run_key()
    if expected is None or not constant_time_compare(key, expected):
        raise Http404
    form = SignupForm(request.POST or None, label_suffix="")
    if form.is_valid():
        given = form.cleaned_data
        try:
            user = people.create(given["username"], given["password1"], email=given["email"], admin=True)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            auth.login(request, user)
            return redirect("/")
    return render(request, "accounts/first_run.html", {"form": form})
