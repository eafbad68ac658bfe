"""The clocks, and the one loop that drives the tick through a link."""
