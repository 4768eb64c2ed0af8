"""Each secret of the world, how to recognise it, and who may see it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.access import world as planted
from tests.access.routes import ANYONE, ORGANISER, TEAMS, readers

LONG_DECIMAL = re.compile(r"(?<!\d)0\.\d{4,}")


@dataclass(frozen=True)
class Canary:
    is_in: Callable[[str], object]
    seen_by: frozenset


def words(*texts):
    return lambda text: any(str(each) in text for each in texts)


def at_any_rounding(score):
    thousands, rest = divmod(int(score), 1000)
    pattern = re.compile(rf"(?<![\d.]){thousands},?{rest}\.\d")
    return lambda text: f"{rest}." in text and pattern.search(text)


def beyond_three_decimals(scores):
    def is_in(text):
        return any(
            abs(float(number) - score) < 10.0 ** (2 - min(len(number), 14))
            for number in set(LONG_DECIMAL.findall(text))
            for score in scores
        )

    return is_in


def canaries_of(world):
    reading = readers(world)
    if_published = reading if world.is_published else ORGANISER
    if_released = reading if world.stage == "released" else ORGANISER
    found = {
        "a hidden time": (words(planted.TIME_ENDING), if_released),
        "a hidden patient's id": (words("FINAL-000", "OPEN-000"), if_released | TEAMS),
        "the final set's seed": (words(planted.SEEDS["final"]), if_published),
        "another set's seed": (words(planted.SEEDS["open"], planted.SEEDS["more"]), ORGANISER),
        "a score that does not stand": (at_any_rounding(planted.NOT_STANDING), ORGANISER),
        "a superseded final score": (
            at_any_rounding(planted.SUPERSEDED),
            ORGANISER | ({"owner"} if world.is_published else set()),
        ),
        "an exact score": (beyond_three_decimals(world.scores), if_released),
        "why an entry failed": (words(planted.FAILURE.split("'")[0]), ORGANISER),
        "the challenge's invitation": (words(world.challenge.invite_code), ORGANISER),
        "a download": (words(planted.DOWNLOAD), ORGANISER | TEAMS),
    }
    if not world.is_published or world.stage == "afterwards":
        found["a sealed score"] = (at_any_rounding(planted.SEALED), ORGANISER)
    if reading != ANYONE:
        found["the title"] = (words("1 title"), reading)
    for name, team in world.teams.items():
        own = ORGANISER | {name}
        found |= {
            f"the {name}'s file": (
                words(planted.FILE_MARKS[name]),
                own | (if_released if name == "rival" else own),
            ),
            f"the {name}'s file name": (words(f"{name}-file"), own),
            f"the {name}'s write-up": (re.compile(rf"The {name}\S+s method").search, own | if_published),
            f"the {name}'s invitation": (words(team.invite_code), own),
            f"the {name}'s address": (words(f"{name}@example.org"), own),
        }
    return {label: Canary(is_in, frozenset(who)) for label, (is_in, who) in found.items()}
