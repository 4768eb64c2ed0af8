"""Types that several routes share."""

from typing import Annotated

from ninja import Field, Path

# PostgreSQL cannot compare a NUL character.
WITHOUT_NUL = r"^[^\x00]*$"
Name = Annotated[str, Path(pattern=WITHOUT_NUL, max_length=200)]
Text = Annotated[str, Field(pattern=WITHOUT_NUL)]
