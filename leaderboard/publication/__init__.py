"""From the database to a published, unchanging report."""
