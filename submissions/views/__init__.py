"""Pages for a team's files and write-up."""
