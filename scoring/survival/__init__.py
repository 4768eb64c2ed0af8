"""Descriptive statistics of time-to-event outcomes."""
