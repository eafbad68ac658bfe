"""Gains for a ship and gear. Start at `search`."""
