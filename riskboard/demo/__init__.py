"""The demo challenges and their data."""
