"""K and T from logged rudder and heading: arrays in, result objects out. Radians throughout."""
