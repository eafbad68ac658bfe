"""NMEA 2000, on the packages nmea2000 and python-can. Only `settings` loads without them."""
