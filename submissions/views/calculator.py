"""A fitted model as a risk calculator. What is typed into it is neither stored nor logged."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from challenge.views.lookup import find_challenge
from scoring.errors import InputError
from submissions import baselines
from submissions.pictograph import pictograph

if TYPE_CHECKING:
    from baselines.calculator import CalculatorFactor, Risk
    from baselines.fitted import Fitted


class FactorsForm(forms.Form):
    """It only carries the entries: the model says which it refuses."""

    def __init__(self, factors: Sequence["CalculatorFactor"], data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.factors = factors
        for factor in factors:
            self.fields[factor.name] = _field(factor)

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        titles = {True: "Needed", False: "Optional: leave out what is not known"}
        return [
            (title, fields)
            for mandatory, title in titles.items()
            if (fields := [self[each.name] for each in self.factors if each.mandatory == mandatory])
        ]


def _field(factor: "CalculatorFactor") -> forms.Field:
    from baselines.features import span_text

    attributes = {"aria-required": "true"} if factor.mandatory else {}
    widget: forms.Widget = forms.TextInput({**attributes, "inputmode": "decimal"})
    if factor.levels:
        blank = ("", "Choose" if factor.mandatory else "Not known")
        widget = forms.Select(attributes, [blank, *((level, level) for level in factor.levels)])
    return forms.CharField(
        label=f"{factor.label} ({factor.unit})" if factor.unit else factor.label,
        help_text=span_text(factor.range, "") if factor.range and not factor.levels else "",
        required=False,
        widget=widget,
    )


# It changes nothing and keeps nothing, so it needs no token, and sets no cookie for one.
@csrf_exempt
@sensitive_post_parameters()
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def calculator(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    from baselines.calculator import FactorError

    challenge = find_challenge(request, slug)
    baseline = get_object_or_404(challenge.calculators.select_related("team__write_up"), slug=name)
    fitted = baselines.fitted(baseline)
    form = FactorsForm(fitted.factors, request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {"challenge": challenge, "baseline": baseline, "form": form}
    if form.is_valid():
        try:
            context |= _result(fitted, fitted.risk(form.cleaned_data))
            context["left_out"] = _left_out(fitted, form.cleaned_data)
        except FactorError as error:
            for factor, message in error.by_factor.items():
                form.add_error(factor, message)
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "submissions/calculator.html", context, status=422 if form.errors else 200)


def _left_out(fitted: "Fitted", values: dict[str, str]) -> list[str]:
    fills = {name: factor.fill for name, factor in fitted.model.factors.items() if factor.fill is not None}
    return [
        f"{factor.label} (taken as {fills[factor.name]})" if factor.name in fills else factor.label
        for factor in fitted.factors
        if not values[factor.name]
    ]


def _result(fitted: "Fitted", risks: Sequence["Risk"]) -> dict[str, Any]:
    labels, shares = [risk.label for risk in risks], [risk.probability for risk in risks]
    if fitted.model.kind == "categories":
        # The gravest class comes first, and the mildest is left unfilled.
        figure = pictograph(labels[::-1], list(accumulate(shares[:0:-1])))
    elif fitted.model.kind == "survival":
        later = [f"{label}, but not sooner" for label in labels[1:]]
        figure = pictograph([labels[0], *later, "Not within that time"], shares)
    else:
        figure = pictograph([labels[0], "The others"], shares)
    return {"risks": [(risk.label, _percent(risk.probability)) for risk in risks], "pictograph": figure}


def _percent(share: float) -> str:
    return "under 0.1%" if share < 0.001 else "over 99.9%" if share > 0.999 else f"{share:.1%}"
