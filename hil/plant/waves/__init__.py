"""A sea as a sum of regular waves, and what it does to one ship. Start at `history`."""
