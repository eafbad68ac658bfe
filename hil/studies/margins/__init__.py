"""Stability margins of an autopilot, from probed trials. Start at `study`."""
