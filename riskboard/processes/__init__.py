"""The processes of a running site."""

SWITCH_SECONDS = 0.0005
"""A thread that holds a database lock waits this long after each query, if another is computing."""
