"""A ship from an FMI co-simulation unit, which runs in a process of its own."""
