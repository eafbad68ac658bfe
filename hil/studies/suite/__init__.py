"""Many trials as one, held to a baseline. Start at `study`."""
