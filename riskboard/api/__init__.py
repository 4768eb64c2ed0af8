"""The HTTP API: all that a participant can do."""
