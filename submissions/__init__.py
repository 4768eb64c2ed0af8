"""An entry's life: checks, quota, scoring, the ladder, and who may see its numbers."""
