"""Descriptive statistics of binary outcomes and categories."""
