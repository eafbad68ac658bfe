"""Data only: layers, the parts' own settings classes, and checks. Start at `layers`."""
