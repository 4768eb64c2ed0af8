"""How long computations tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the stage's name and the share of it that is done, from 0 to 1."""


def silent(stage: str, share: float) -> None:
    """The default: tell nobody."""
