"""Where riskboard's log-in differs from django-allauth's."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage


class VerifyAddressIfAny(EmailVerificationStage):
    """An account that an administrator made, or that predates the mail server, may have no address."""

    def handle(self) -> Any:
        return super().handle() if self.login.user.email else (None, True)


class AccountAdapter(DefaultAccountAdapter):
    def get_login_stages(self) -> list[str]:
        ours = {"allauth.account.stages.EmailVerificationStage": f"{__name__}.VerifyAddressIfAny"}
        return [ours.get(stage, stage) for stage in super().get_login_stages()]
