"""Bundles into and out of the database. They span the apps, since references are entries."""
