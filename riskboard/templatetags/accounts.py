"""django-allauth's forms and headings, worded like the rest of the site."""

from django import forms, template

register = template.Library()

LABELS = {
    "login": "User name or e-mail address",
    "username": "User name",
    "email": "E-mail address",
    "remember": "Keep me logged in",
}
PHRASES = {
    "Activate Authenticator App": "Activate an authenticator app",
    "Add Email": "Add the address",
    "Add Email Address": "Add an address",
    "Authenticator App": "Authenticator app",
    "Change Password": "Change your password",
    "Confirm Access": "Confirm that it is you",
    "Email Addresses": "E-mail addresses",
    "Make Primary": "Make it the main one",
    "Password Reset": "Reset your password",
    "Recovery Codes": "Recovery codes",
    "Reset My Password": "Send me a link",
    "Sign In": "Log in",
    "Sign Out": "Log out",
    "Two-Factor Authentication": "Second factor",
}
NEW_PASSWORD = "At least 8 characters. Not digits alone, a common password or one like your name."


@register.filter
def in_our_words(text: str) -> str:
    return PHRASES.get(text.strip(), text)


@register.filter
def reworded(form: forms.BaseForm) -> forms.BaseForm:
    for field in form:
        optional = "" if field.field.required or field.name != "email" else " (optional)"
        field.label = LABELS.get(field.name, str(field.label).capitalize()) + optional
        field.field.widget.attrs.pop("placeholder", None)
        if field.name == "password1":
            field.help_text = NEW_PASSWORD
    return form
