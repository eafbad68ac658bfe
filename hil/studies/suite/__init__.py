"""Many trials as one: plan them, run them, and hold them to a baseline."""
