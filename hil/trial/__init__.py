"""Builds the parts, owns the processes, and returns a result. Start at `run`."""
