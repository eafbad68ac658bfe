"""NMEA 0183. The codec is the project's own, because it runs on every tick."""
