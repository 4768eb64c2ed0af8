"""Results in, pages out. Both forms of the results pass through the same code."""
