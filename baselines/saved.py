"""The base of everything that a saved model holds."""

from pydantic import ConfigDict

from scoring.settings import Strict


class Saved(Strict):
    model_config = ConfigDict(allow_inf_nan=False)
