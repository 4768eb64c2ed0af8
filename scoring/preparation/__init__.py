"""Turns an organiser's table into the files of a challenge, and checks those for leaks."""
