"""A challenge as a folder or zip: `challenge.toml` beside its files."""
