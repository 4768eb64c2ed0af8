"""Timings beside peers. Run them with `make bench`."""
