"""Which device is at the far end of a link, and whether it restarted."""
