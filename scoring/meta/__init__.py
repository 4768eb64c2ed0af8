"""What the models say when they are taken together."""
