"""Routes: their settings, the planned track of legs and arcs, and guidance along it."""
