"""The one tick, with its events and faults. It has no clock and no I/O."""
