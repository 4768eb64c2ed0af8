"""The review's findings as the check page asks them: one choice a column, however many sets it is in."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from django.http import QueryDict

from challenge.review import Review
from riskboard.wizard.assembly import Decisions
from scoring.inputs.header import name_key
from scoring.inputs.problems import quoted

KEEP, WITHHOLD, NEUTRAL = "keep", "withhold", "neutral"


@dataclass
class Topic:
    title: str
    keep_label: str
    cure: tuple[str, str] | None = None
    """The value and label of the choice that removes the cause, where the set-up has one."""
    texts: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    is_refused: bool = False
    is_answered: bool = True

    @property
    def keep_value(self) -> str:
        return "\t".join([KEEP, *self.keys])


def topics_of(review: Review, withholdable: Collection[str] = (), made: Collection[str] = ()) -> list[Topic]:
    """Only a column of the files in `made`, which the set-up writes itself, can be withheld."""
    spelling = {name_key(name): name for name in withholdable}
    topics: dict[str, Topic] = {}

    def about_column(source: str, column: str) -> Topic:
        name = spelling.get(name_key(column)) if source in made else None
        cure = (f"{WITHHOLD}\t{name}", "Withhold this column") if name else None
        topic = Topic(f"Column {quoted(column)}", "Release it: it was known at baseline", cure)
        return topics.setdefault(f"{name_key(column)} {bool(name)}", topic)

    for leak in review.leaks:
        topic = about_column(leak.source, leak.column)
        topic.texts.append(leak.message)
        topic.is_refused = True
    for question in review.questions:
        if question.column:
            topic = about_column(question.source, question.column)
        elif question.about_ids:
            cure = (NEUTRAL, "Replace the ids with neutral ones") if made else None
            topic = topics.setdefault("ids", Topic("The patients' ids", "Keep the ids", cure))
        elif question.thin_set:
            topic = Topic(f"Few events in the set {question.thin_set}", "Open it all the same")
            topics[question.key] = topic
        else:
            topic = topics[question.key] = Topic(question.source or "A download", "Release it as it is")
        topic.texts.append(question.text)
        topic.keys.append(question.key)
        topic.is_answered &= question.key in review.answered
    return list(topics.values())


def decisions_in(sent: QueryDict) -> Decisions:
    chosen: Mapping[str, list[str]] = {KEEP: [], WITHHOLD: sent.getlist("withheld"), NEUTRAL: []}
    is_neutral = "neutral_ids" in sent
    for name in sent:
        kind, *values = str(sent[name]).replace("\0", "").split("\t")
        if name.startswith("answer-") and kind in chosen:
            chosen[kind].extend(values)
            is_neutral |= kind == NEUTRAL
    return Decisions([name for name in chosen[WITHHOLD] if "\0" not in name], is_neutral, chosen[KEEP])
