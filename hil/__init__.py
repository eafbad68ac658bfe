"""A hardware-in-the-loop bench for ship autopilots."""
