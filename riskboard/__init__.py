"""Wiring, and whatever spans the apps. Importing it loads neither Django nor Celery."""
