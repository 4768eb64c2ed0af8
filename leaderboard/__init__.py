"""What the public sees: standings, publication and results."""
