"""ePCR's network: a node for each predictor, and a link for each product of two."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reporting.blocks import Spec
from reporting.figures import theme

if TYPE_CHECKING:
    from baselines.survival.epcr import Importance

MOST_TERMS = 30
RADIUS = 140
LONGEST_LABEL = 150
GOLDEN = (math.sqrt(5) - 1) / 2
HIGHER, LOWER, NEITHER = "Raises the hazard", "Lowers the hazard", "In products only"


def network(importances: Sequence["Importance"]) -> Spec:
    """The most important terms, on a circle. A node's area and a link's width grow with importance."""
    terms = sorted(importances, key=lambda term: -term.importance)[:MOST_TERMS]
    largest = terms[0].importance
    mains = {term.columns[0]: term for term in importances if len(term.columns) == 1}
    names = list(dict.fromkeys(name for term in terms for name in term.columns))
    # Names that follow each other are often linked: set them far apart, so that their link shows.
    around = [names[at] for at in sorted(range(len(names)), key=lambda at: at * GOLDEN % 1)]
    angles = {name: 2 * math.pi * (at + 0.5) / len(names) for at, name in enumerate(around)}
    # Level labels read best, but on a crowded circle only spokes keep clear of each other.
    spokes = len(names) > 12

    def place(name: str, radius: float = RADIUS) -> Spec:
        return {
            "left": RADIUS + radius * math.sin(angles[name]),
            "top": RADIUS - radius * math.cos(angles[name]),
        }

    def direction(term: "Importance | None") -> str:
        return NEITHER if term is None else HIGHER if term.coefficient > 0 else LOWER

    links = [
        place(term.columns[0])
        | {f"{key}2": value for key, value in place(term.columns[1]).items()}
        | {"direction": direction(term), "size": 0.8 + 9 * term.importance / largest}
        for term in terms
        if len(term.columns) == 2
    ]
    nodes = [
        place(name)
        | {
            "direction": direction(mains.get(name)),
            "size": 30 + (520 * mains[name].importance / largest if name in mains else 0),
        }
        for name in names
    ]
    position = {"x": theme.pixels("left"), "y": theme.pixels("top")}
    colour = theme.colour("direction", [HIGHER, LOWER, NEITHER], [theme.VERMILION, theme.BLUE, theme.GREY])
    colour["legend"] |= {
        "orient": "bottom",
        "offset": 40 + spokes * min(7 * max(map(len, names)), LONGEST_LABEL),
    }
    style = position | {"color": colour, "size": theme.along("size") | {"scale": None}}
    layers = [
        theme.layer("rule", links, style | {"x2": {"field": "left2"}, "y2": {"field": "top2"}}, opacity=0.6),
        theme.layer("circle", nodes, style, opacity=1, stroke="white", strokeWidth=1),
    ]
    for name, angle in angles.items():
        on_right = angle <= math.pi
        turn = (math.degrees(angle) + (270 if on_right else 90)) % 360 if spokes else 0
        label = place(name, RADIUS + 18) | {"text": name}
        align = "left" if on_right else "right"
        encoding = position | {"text": {"field": "text"}}
        layers.append(theme.layer("text", [label], encoding, align=align, angle=turn, limit=LONGEST_LABEL))
    return theme.plot(layers, 2 * RADIUS, 2 * RADIUS)
