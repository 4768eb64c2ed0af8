"""Errors that a user can put right. Their text is shown as it stands."""


class InputError(ValueError):
    """Bad input. `source` names the file, and each problem is a sentence with row and cause."""

    def __init__(self, *problems: str, source: str = "") -> None:
        super().__init__(*problems)
        self.problems = problems
        self.source = source

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return f"{self.source}: {self.problems[0]}" if self.source else self.problems[0]
        heading = f"{self.source or 'The input'} has {len(self.problems)} problems:"
        return "\n- ".join([heading, *self.problems])


class TooLargeError(InputError):
    """Input past a stated limit."""


class AmbiguousColumnError(InputError):
    """Several columns could be the score; `candidates` lets a person choose."""

    def __init__(self, *problems: str, source: str = "", candidates: tuple[str, ...] = ()) -> None:
        super().__init__(*problems, source=source)
        self.candidates = candidates
