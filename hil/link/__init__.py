"""The link to the autopilot: ports move bytes, and protocols give them meaning."""
