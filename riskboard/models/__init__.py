from riskboard.models.token import Token

__all__ = ["Token"]
