"""What changed between two trials. Start at `changes`."""
