"""What a report is made of. All text here is plain text, but for `Prose`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

Spec = dict[str, Any]
"""A Vega-Lite specification, or a part of one."""


@dataclass(frozen=True)
class Link:
    """Text that leads to another page of the report, or to a web address."""

    text: str
    page: str = ""
    url: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Notice:
    """What could not be computed, or what a reader must not miss."""

    text: str


@dataclass(frozen=True)
class Prose:
    markdown: str


@dataclass(frozen=True)
class Figure:
    key: str
    """Unique in its report, and the stem of its files' names."""
    title: str
    caption: str
    draw: Callable[[], Spec]
    stamp: str = ""
    """A few words printed in the figure itself, such as that its data are simulated."""


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Link]]
    caption: str = ""
    every_row: Callable[[], Iterable[Sequence[str | Link]]] | None = None
    """For the CSV file, where `rows` are only the ones that a page has room for."""


Block = Link | Paragraph | Notice | Prose | Figure | Table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    key: str
    title: str
    sections: Sequence[Section]
    in_menu: bool = True
    on_request: bool = False
    """One of very many: its figures are drawn when someone looks at them."""

    def exhibits(self) -> Iterator[Figure | Table]:
        for section in self.sections:
            yield from (block for block in section.blocks if isinstance(block, Figure | Table))
