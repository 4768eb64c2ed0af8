"""The organisers' admin panel. Importing a module registers its pages."""

from riskboard.admin import (  # noqa: F401
    audit_log,
    baselines,
    challenges,
    downloads,
    entries,
    likeness,
    participants,
    phases,
    queue,
    teams,
    texts,
    users,
    validation_sets,
)
