"""Many runs of one config, with some of its numbers varied. Start at `study`."""
