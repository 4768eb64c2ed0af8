"""Turns users' files into arrays."""
