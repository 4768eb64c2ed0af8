"""A review as the check pages show it. A worker makes it, and it is kept with its job."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from challenge.review import Review
from riskboard.wizard.topics import topics_of
from scoring.metrics import METRICS


def findings_of(
    review: Review, withholdable: Collection[str] = (), made: Collection[str] = ()
) -> dict[str, Any]:
    in_topics = {leak.message for leak in review.leaks}
    topics = topics_of(review, withholdable, made)
    return {
        "is_reviewed": True,
        "can_open": review.can_open,
        "faults": [fault for fault in review.faults if fault not in in_topics],
        "topics": [{**asdict(topic), "keep_value": topic.keep_value} for topic in topics],
        "sets": [
            {
                **asdict(each.readiness),
                "name": each.name,
                "window": list(each.settings.month_grid) if each.settings.type == "survival" else None,
                "metric_label": METRICS[each.settings.metric_name].label,
                "unusable_percent": 100 * each.readiness.unusable_share,
            }
            for each in review.sets
        ],
    }
