from challenge.models.challenge import Announcement, AuditEvent, Challenge, DataFile, Page, Terms
from challenge.models.people import Acceptance, Registration, Team
from challenge.models.phase import Phase
from challenge.models.setup import SetUp, SetUpFile
from challenge.models.validation import ValidationSet

__all__ = [
    "Acceptance",
    "Announcement",
    "AuditEvent",
    "Challenge",
    "DataFile",
    "Page",
    "Phase",
    "Registration",
    "SetUp",
    "SetUpFile",
    "Team",
    "Terms",
    "ValidationSet",
]
