"""Gathers a file's problems, so that one message can name them all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray

from scoring.errors import InputError

SHOWN = 5
LONGEST = 40


def quoted(text: str) -> str:
    """A user's text, short and without control characters."""
    return f'"{printable(text if len(text) <= LONGEST else text[:LONGEST] + "…")}"'


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def listed(
    items: Sequence[Any] | NDArray[Any], show: Callable[[Any], str] = quoted, most: int = SHOWN
) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(show(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


class Problems:
    def __init__(self, source: str = "") -> None:
        self.source = source
        self.found: list[str] = []

    def add(self, problem: str) -> None:
        self.found.append(problem)

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Note an InputError from the block, and carry on after it."""
        try:
            yield
        except InputError as error:
            self.found.extend(error.problems)

    def raise_any(self) -> None:
        if self.found:
            raise InputError(*self.found, source=self.source)
