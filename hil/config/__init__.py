"""Layers config files, and composes the parts' own settings classes. Start at `load`."""
