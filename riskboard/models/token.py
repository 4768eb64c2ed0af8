"""API tokens. Only a hash is kept, so a copy of the database gives nobody's access away."""

import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from challenge.errors import NotAllowedError
from challenge.prepared import Prepared, Slot

MAX_TOKENS = 50


class Token(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80, help_text="Where you will use it, such as “laptop”.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        """Make a token and return its text, which cannot be shown again."""
        if user.tokens.count() >= MAX_TOKENS:
            raise NotAllowedError(f"You have {MAX_TOKENS} tokens. Revoke one first.")
        text = f"rb_{secrets.token_hex(24)}"
        cls.objects.create(user=user, name=name, digest=_digest(text))
        return text

    @classmethod
    def find(cls, text: str) -> "Token | None":
        return _usable.first(_digest(text))


@Prepared
def _usable(digest: Slot) -> models.QuerySet[Token]:
    return Token.objects.select_related("user").filter(digest=digest, user__is_active=True)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
