"""Standard manoeuvres and predictions, with no autopilot. Start at `study`."""
