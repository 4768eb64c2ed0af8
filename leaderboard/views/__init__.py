"""The public pages of standings and results."""
