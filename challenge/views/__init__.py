"""Pages for reading about a challenge, joining it and forming a team."""
